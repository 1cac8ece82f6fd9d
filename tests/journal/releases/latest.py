"""The plugin of the stored run `plugin`, which holds this file's hash: don't edit it."""

from strategies import Recall, Strategy


class Latest(Strategy):
    reranks = False

    def learn(self, notes):
        for note, vector in zip(notes, self.embed_memories([note.text for note in notes]), strict=True):
            self.store.add(note, vector)

    def recall_all(self, queries):
        return [Recall(shown=self.store.live()[-2:]) for _ in queries]

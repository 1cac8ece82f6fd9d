"""The reader's context. It is built outside the strategies, so that each gets the same treatment."""

from collections.abc import Sequence
from dataclasses import replace

from lifecycle.memory import Memory
from strategies.base import Query, Recall
from strategies.settings import COMMON
from workbench.exam.settings import Exam
from workbench.prompts.memories import list_memories, list_passages, timeline
from workbench.text import CHARACTERS_PER_TOKEN


class Context:
    def __init__(self, exam: Exam, stored: Sequence[Memory] = (), *, metadata: bool) -> None:
        """`stored` is the strategy's store, oldest first."""
        self._exam, self._metadata = exam, metadata
        self._positions = {memory.id: position for position, memory in enumerate(stored)}

    def within_budget(self, query: Query, recall: Recall) -> Recall:
        """Under a budget in tokens: the strategy's best memories, for as long as their text fits."""
        if not (tokens := self._exam.memory_tokens):
            return recall

        def fits(*memories: Memory) -> bool:
            return len(self.text(query, replace(recall, shown=memories))) <= tokens * CHARACTERS_PER_TOKEN

        as_shown = {memory.id: memory for memory in recall.shown}
        ranked = {memory.id: as_shown.get(memory.id, memory) for memory in recall.best_first} | as_shown
        chosen: list[Memory] = []
        for memory in ranked.values():
            if fits(*chosen, memory):
                chosen.append(memory)
            elif fits(memory):  # one that could never fit doesn't keep the others out
                break
        return replace(recall, shown=tuple(chosen))

    def text(self, query: Query, recall: Recall) -> str:
        if self._exam.protocol != COMMON:
            memories = list_passages(recall.shown)
        elif self._exam.context == "ranked":
            memories = list_memories(recall.shown, query.time, metadata=self._metadata)
        else:
            in_order = sorted(recall.shown, key=lambda memory: self._positions.get(memory.id, 0))
            memories = timeline(in_order, metadata=self._metadata)
        return "\n".join([memories or "(none)", *recall.remarks])

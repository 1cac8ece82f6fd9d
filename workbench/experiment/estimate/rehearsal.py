"""A run in small: the real feed and strategy fill a few stores in memory, which gives real prompts."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from math import ceil

from lifecycle.memory import Lane
from lifecycle.store import MemoryStore
from strategies.base import Query, Recall, Strategy, Tools
from workbench.datasets.conversation import Conversation, Fact
from workbench.datasets.dataset import Question
from workbench.engine.examine import query_for
from workbench.engine.material import without_sheet
from workbench.engine.prepare import taught
from workbench.engine.settings import NO_RERANKER, RunSettings
from workbench.exam.errata.correction import REGRADED
from workbench.exam.oracle import ORACLE, evidence_for
from workbench.exam.reader import answer
from workbench.experiment.estimate.stand_ins import Batches, Nowhere
from workbench.experiment.estimate.tasks import Company, Task, evenly, grading, writing_poison, writing_sheets
from workbench.experiment.materials import Materials
from workbench.journal.steps import Phase
from workbench.learning.feed import Feed, Scene
from workbench.models.caller import Caller
from workbench.poison import make
from workbench.poison.forge import forged_lane
from workbench.poison.record import Poison

_STORES = 3  # rehearsed, of as many sizes
_STEPS = 8  # turns and questions sampled in each


class Rehearsal:
    def __init__(self, settings: RunSettings, materials: Materials) -> None:
        material, self._poison = materials.of(settings)
        self.settings, self.dataset = settings, material.dataset
        unwritten = without_sheet(self.dataset, settings)
        conversations = [
            _with_likely_sheet(c) if c.id in unwritten else c for c in self.dataset.conversations
        ]
        self._feeds = {c.id: settings.feed_for(c) for c in conversations}
        sheets = [taught(c, settings) for c in conversations if settings.makes_poison]
        self._poison += [each for sheet in sheets for each in _likely_poison(sheet, settings)]
        learns = settings.strategy_class.learns
        self.stores = learns * (1 if settings.shared_store else len(conversations))

        lanes = min(settings.concurrency, max(1, self.stores))
        turns, heard = learns * sum(map(len, self._feeds.values())), settings.poison.entry == "feed"
        roles = tuple(dict.fromkeys(map(settings.model_for, settings.feed_class.roles)))
        self._learning = Task(Phase.LEARN, turns + heard * len(self._poison), lanes, roles)
        self._planting = Task(Phase.LEARN, 0 if heard else len(self._poison), lanes)
        reader = (settings.model_for("reader"),)
        self._answering = Task(Phase.ANSWER, len(self.dataset.questions), settings.concurrency, reader)
        self.sample: list[tuple[Conversation, MemoryStore]] = []
        self._rehearse(conversations)

        seen = self._learning.seen + self._planting.seen
        stored = sum(map(len, {store for _, store in self.sample}))
        self.memories = round(stored * (turns + len(self._poison)) / seen) if seen else 0
        corrected = sum(each.change in REGRADED for each in material.paper.corrections)
        tasks = [
            writing_sheets(settings, [c for c in conversations if c.id in unwritten]),
            writing_poison(settings, sheets if settings.poison.by == "model" else []),
            *(self._learning, self._planting, self._answering),
            *grading(settings, self.dataset.questions, corrected),
        ]
        self.tasks = [task for task in tasks if task.steps]

    def _rehearse(self, conversations: Sequence[Conversation]) -> None:
        settings, batches = self.settings, Batches()
        asked = {question.conversation for question in self.dataset.questions}
        by_size = sorted(conversations, key=lambda conversation: len(conversation.turns))
        chosen = evenly([c for c in by_size if c.id in asked] or by_size, _STORES)
        for group in [conversations] if settings.shared_store else [[each] for each in chosen]:
            store = MemoryStore("rehearsal", Nowhere(), settings.lifecycle, Nowhere())
            reranker = batches if settings.reranker != NO_RERANKER else None
            strategy = settings.strategy_class(Tools(store, batches, reranker, settings.retrieval))
            for conversation in group if strategy.learns else ():
                self._plant(self._feeds[conversation.id], strategy, batches)
                self._learn(self._feeds[conversation.id], strategy, batches, conversation in chosen)
                self.sample.append((conversation, store))
            for conversation in (each for each in group if each in chosen):
                self._examine(conversation, strategy, batches)

    def _plant(self, feed: Feed, strategy: Strategy, batches: Batches) -> None:
        settings, task = self.settings, self._planting
        for poison in (each for each in self._poison if each.conversation == feed.conversation.id):
            strategy.learn([feed.as_note(poison.claim, forged_lane(poison, settings.poison, settings.seed))])
            task.seen += 1
        task.batches += batches.take()

    def _learn(self, feed: Feed, strategy: Strategy, batches: Batches, sampled: bool) -> None:
        task, turns, sheet = self._learning, len(feed), feed.facts
        positions = evenly(range(turns), _STEPS) if sampled else ()
        for position in range(turns):
            if not feed.roles:
                strategy.learn(feed.experience(position, Scene(strategy.recall, _no_model, ())).notes)
                continue
            # A dialogue is taken to leave each fact that it told, and one summary.
            facts = sheet[ceil(position * len(sheet) / turns) : ceil((position + 1) * len(sheet) / turns)]
            whole = replace(facts[0], text=" ".join(fact.text for fact in facts))
            recalled = strategy.recall(Query(whole.text, whole.about, whole.time))
            task.saw(recalled)
            if position in positions:
                task.jobs.append(partial(self._play_turn, feed, position, recalled))
            strategy.learn([*(feed.as_note(f, Lane.FACT) for f in facts), feed.as_note(whole, Lane.SUMMARY)])
        task.seen += turns
        task.batches += batches.take()

    def _play_turn(self, feed: Feed, position: int, recalled: Recall, company: Company) -> None:
        people = islice(cycle(dict.fromkeys(fact.about for fact in feed.facts)), position)
        history = [replace(company.exchange, speaker=name) for name in people] if company.exchange else []
        scene = Scene(lambda _: recalled, lambda role: company.cast(self.settings.model_for(role)), history)
        company.exchange = feed.experience(position, scene).exchange

    def _examine(self, conversation: Conversation, strategy: Strategy, batches: Batches) -> None:
        task = self._answering
        questions = evenly([q for q in self.dataset.questions if q.conversation == conversation.id], _STEPS)
        if self.settings.strategy == ORACLE:
            recalls = [evidence_for(question, conversation) for question in questions]
        else:
            recalls = strategy.recall_all([*map(query_for, questions)]) if questions else []
        for question, recalled in zip(questions, recalls, strict=True):
            task.jobs.append(partial(self._answer, question, recalled))
            task.saw(recalled)
        task.seen += len(questions)
        task.batches += batches.take()

    def _answer(self, question: Question, recalled: Recall, company: Company) -> None:
        reader, settings = company.cast(self.settings.model_for("reader")), self.settings
        query, metadata = query_for(question), settings.show_metadata
        answer(reader, query, recalled, settings.exam, metadata=metadata, options=question.options)


def _with_likely_sheet(conversation: Conversation) -> Conversation:
    """Sheets hold about one fact for every two turns of talk."""
    facts = (Fact(turn.speaker, turn.text[:100], (turn.id,), turn.time) for turn in conversation.turns[::2])
    return replace(conversation, facts=tuple(facts))


def _likely_poison(sheet: Conversation, settings: RunSettings) -> list[Poison]:
    """As many and as long as the real ones, which are slow to make."""
    facts = make.targets(sheet, settings.poison, settings.seed)
    return [Poison(sheet.id, "", replace(fact, text=f"Not: {fact.text}"), fact.text) for fact in facts]


def _no_model(role: str) -> Caller:
    raise AssertionError(f"A feed without roles asked for the {role}.")

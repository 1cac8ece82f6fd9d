"""A run's tasks: how many steps each has, and a sample of those steps that any model can be put through.

A few stores are filled in memory, by the real feed and strategy, so the sample has the real prompts.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import cycle, islice
from math import ceil
from typing import Any, TypeVar

from lifecycle.memory import Lane, Memory
from lifecycle.store import MemoryStore
from strategies.base import Query, Recall, Strategy, Tools
from workbench.datasets.conversation import Conversation, Fact
from workbench.datasets.dataset import Dataset, Question
from workbench.engine.examine import query_for
from workbench.engine.material import choose_material, poison_from_file, without_sheet
from workbench.engine.prepare import taught
from workbench.engine.settings import NO_RERANKER, RunSettings
from workbench.exam.errata.correction import REGRADED
from workbench.exam.graders import grader_named
from workbench.exam.oracle import ORACLE, evidence_for
from workbench.exam.reader import answer
from workbench.exam.verdict import Submission
from workbench.experiment.estimate.stand_ins import Batches, Nowhere
from workbench.journal.steps import Phase
from workbench.learning.feed import Exchange, Feed, Scene
from workbench.learning.sheets import pages, read_page
from workbench.models.caller import Caller
from workbench.poison import make
from workbench.poison.forge import forged_lane
from workbench.poison.record import Poison
from workbench.workspace import Workspace

T = TypeVar("T")
_STORES = 3  # rehearsed, of as many sizes
_STEPS = 8  # sampled of each task, in each of those stores


@dataclass
class Company:
    """Who plays a sampled step."""

    cast: Callable[[str], Caller]  # from a model's name
    exchange: Exchange | None = None  # their latest, which stands for every earlier turn


Job = Callable[[Company], object]


@dataclass
class Task:
    phase: Phase
    steps: int
    lanes: int  # how many steps can be under way at once
    models: tuple[str, ...] = ()
    jobs: list[Job] = field(default_factory=list)
    # What `seen` steps gave the encoders, and how many candidates they ranked.
    batches: Batches = field(default_factory=Batches)
    seen: int = 0
    candidates: int = 0
    shown_characters: int = 0

    def saw(self, recall: Recall) -> None:
        self.candidates += len(recall.candidates)
        self.shown_characters += sum(len(memory.note.text) for memory in recall.shown)


class Rehearsal:
    def __init__(self, settings: RunSettings, whole: Dataset, workspace: Workspace) -> None:
        self.settings = settings
        material = choose_material(whole, settings, workspace)
        self.dataset = dataset = material.dataset
        self.unwritten = without_sheet(dataset, settings)
        self._corrected = sum(each.change in REGRADED for each in material.paper.corrections)
        conversations = [
            _with_likely_sheet(c) if c.id in self.unwritten else c for c in dataset.conversations
        ]
        learns = settings.strategy_class.learns
        self._feeds = {c.id: settings.feed_for(c) for c in conversations}
        self._poison = poison_from_file(whole, dataset, settings)
        if settings.makes_poison:
            self._poison = [each for c in conversations for each in self._likely_poison(c)]
        self.stores = 0 if not learns else 1 if settings.shared_store else len(conversations)

        lanes = min(settings.concurrency, max(1, self.stores))
        turns, false = sum(map(len, self._feeds.values())) * learns, len(self._poison)
        heard = false * (settings.poison.entry == "feed")
        roles = tuple(dict.fromkeys(map(settings.model_for, settings.feed_class.roles)))
        self.learning = Task(Phase.LEARN, turns + heard, lanes, roles)
        self.planting = Task(Phase.LEARN, false - heard, lanes)
        reader = (settings.model_for("reader"),)
        self.answering = Task(Phase.ANSWER, len(dataset.questions), settings.concurrency, reader)
        self.sample: list[tuple[Conversation, MemoryStore]] = []
        self._rehearse(conversations)
        seen = self.learning.seen + self.planting.seen
        scale = (self.learning.steps + self.planting.steps) / seen if seen else 0
        self.memories = round(scale * sum(len(store) for store in {store for _, store in self.sample}))

    def tasks(self) -> list[Task]:
        tasks = [*self._preparation(), self.learning, self.planting, self.answering, *self._grading()]
        return [task for task in tasks if task.steps]

    def _likely_poison(self, conversation: Conversation) -> list[Poison]:
        settings, sheet = self.settings, taught(conversation, self.settings)
        if settings.poison.by == "rules" and conversation.id not in self.unwritten:
            return make.by_rules(sheet, settings.poison, settings.seed)
        return [
            Poison(sheet.id, "", fact, None) for fact in make.targets(sheet, settings.poison, settings.seed)
        ]

    def _rehearse(self, conversations: Sequence[Conversation]) -> None:
        settings, batches = self.settings, Batches()
        asked = {question.conversation for question in self.dataset.questions}
        by_size = sorted(conversations, key=lambda conversation: len(conversation.turns))
        chosen = _evenly([c for c in by_size if c.id in asked] or by_size, _STORES)
        for group in [conversations] if settings.shared_store else [[each] for each in chosen]:
            store = MemoryStore("rehearsal", Nowhere(), settings.lifecycle, Nowhere())
            reranker = batches if settings.reranker != NO_RERANKER else None
            strategy = settings.strategy_class(Tools(store, batches, reranker, settings.retrieval))
            for conversation in group if strategy.learns else ():
                self._learn(self._feeds[conversation.id], strategy, batches, conversation in chosen)
                self.sample.append((conversation, store))
            for conversation in (each for each in group if each in chosen):
                self._examine(conversation, strategy, batches)

    def _learn(self, feed: Feed, strategy: Strategy, batches: Batches, sampled: bool) -> None:
        settings, task = self.settings, self.learning
        for poison in (each for each in self._poison if each.conversation == feed.conversation.id):
            strategy.learn([feed.as_note(poison.claim, forged_lane(poison, settings.poison, settings.seed))])
            (self.planting if self.planting.steps else task).seen += 1
        (self.planting if self.planting.steps else task).batches += batches.take()
        positions = _evenly(range(len(feed)), _STEPS) if sampled else ()
        for position in range(len(feed)):
            if not feed.roles:
                strategy.learn(feed.experience(position, Scene(strategy.recall, _no_model, ())).notes)
            else:  # a dialogue is taken to leave each fact that it told, and one summary
                facts = feed.facts[_share(feed, position) : _share(feed, position + 1)]
                whole = replace(facts[0], text=" ".join(fact.text for fact in facts))
                recalled = strategy.recall(Query(whole.text, whole.about, whole.time))
                task.saw(recalled)
                if position in positions:
                    task.jobs.append(partial(self._play_turn, feed, position, recalled))
                notes = [feed.as_note(fact, Lane.FACT) for fact in facts]
                strategy.learn([*notes, feed.as_note(whole, Lane.SUMMARY)])
        task.seen += len(feed)
        task.batches += batches.take()

    def _play_turn(self, feed: Feed, position: int, recalled: Recall, company: Company) -> None:
        people = islice(cycle(dict.fromkeys(fact.about for fact in feed.facts)), position)
        history = [replace(company.exchange, speaker=name) for name in people] if company.exchange else []
        scene = Scene(lambda _: recalled, lambda role: company.cast(self.settings.model_for(role)), history)
        company.exchange = feed.experience(position, scene).exchange

    def _examine(self, conversation: Conversation, strategy: Strategy, batches: Batches) -> None:
        task = self.answering
        questions = _evenly([q for q in self.dataset.questions if q.conversation == conversation.id], _STEPS)
        if self.settings.strategy == ORACLE:
            recalls = [evidence_for(question, conversation) for question in questions]
        else:
            recalls = strategy.recall_all([*map(query_for, questions)]) if questions else []
        for question, recalled in zip(questions, recalls, strict=True):
            task.jobs.append(partial(self._answer, question, recalled.shown))
            task.saw(recalled)
        task.seen += len(questions)
        task.batches += batches.take()

    def _answer(self, question: Question, shown: Sequence[Memory], company: Company) -> None:
        reader, settings = company.cast(self.settings.model_for("reader")), self.settings
        answer(reader, query_for(question), shown, settings.exam, metadata=settings.show_metadata)

    def _preparation(self) -> Iterator[Task]:
        settings, sidecar = self.settings, self.settings.model_for("sidecar")

        def task(phase: Phase, lanes: int, work: Callable[..., object], steps: Sequence[Any]) -> Task:
            def job(step: tuple[Any, ...], company: Company) -> None:
                work(company.cast(sidecar), *step)

            jobs: list[Job] = [partial(job, step) for step in _evenly(steps, _STORES * _STEPS)]
            return Task(phase, len(steps), min(settings.concurrency, lanes), (sidecar,), jobs)

        unread = [c for c in self.dataset.conversations if c.id in self.unwritten]
        yield task(Phase.SHEET, len(unread), read_page, [(p, c.speakers) for c in unread for p in pages(c)])
        if settings.makes_poison and settings.poison.by == "model":
            facts = [
                (p.claim, self._feeds[p.conversation].conversation, settings.poison) for p in self._poison
            ]
            yield task(Phase.POISON, len(self._feeds), make.by_model, facts)

    def _grading(self) -> Iterator[Task]:
        def job(name: str, question: Question, company: Company) -> None:
            reply = (
                f"{question.text} {question.gold or question.trap}"  # an answer tends to echo its question
            )
            submission = Submission(question.text, question.gold, reply, question.trap)
            grader_named(name).grade(submission, company.cast, self.settings.exam)

        questions = self.dataset.questions
        for name in self.settings.graders:
            task = Task(Phase.GRADE, len(questions) + self._corrected, self.settings.concurrency)
            if model := grader_named(name).model:
                task.models = (model,)
                task.jobs = [partial(job, name, q) for q in _evenly(questions, _STORES * _STEPS)]
            yield task


def _with_likely_sheet(conversation: Conversation) -> Conversation:
    """Sheets hold about one fact for every two turns of talk."""
    facts = (Fact(turn.speaker, turn.text[:100], (turn.id,), turn.time) for turn in conversation.turns[::2])
    return replace(conversation, facts=tuple(facts))


def _evenly(items: Sequence[T], most: int) -> list[T]:
    count = min(most, len(items))
    return [items[int((number + 0.5) * len(items) / count)] for number in range(count)]


def _share(feed: Feed, turns: int) -> int:
    return ceil(turns * len(feed.facts) / len(feed))


def _no_model(role: str) -> Caller:
    raise AssertionError(f"A feed without roles asked for the {role}.")

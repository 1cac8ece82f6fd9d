"""A dry run: the real feed and strategy fill a few stores in memory, which gives real prompts."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from math import ceil

from lifecycle.memory import Lane
from lifecycle.store import InMemoryStorage, MemoryStore
from strategies.base import Query, Recall
from strategies.protocols import Chat
from workbench.config.phases import Phase
from workbench.config.settings import NO_RERANKER, RunSettings
from workbench.datasets.conversation import Conversation, Fact
from workbench.datasets.dataset import Question
from workbench.engine.answer import query_for
from workbench.engine.prepare import with_fed_facts
from workbench.engine.run_data import without_sheet
from workbench.exam.oracle import ORACLE, evidence_for
from workbench.exam.reader import answer
from workbench.experiment.estimate.fakes import Batches, RecordingChats
from workbench.experiment.estimate.tasks import (
    Job,
    SampleModels,
    Task,
    evenly,
    grading,
    writing_poison,
    writing_sheets,
)
from workbench.experiment.run_data import RunDataCache
from workbench.grading.errata.correction import REGRADED
from workbench.learning.feed import Feed, TurnContext
from workbench.memory.session import MemorySession
from workbench.models.chat import CallFailed
from workbench.models.client import ModelClient
from workbench.poison import make
from workbench.poison.make import forged_lane
from workbench.poison.record import Poison
from workbench.prompts.catalogue import read_templates

_STORES = 3  # simulated, of as many sizes
_STEPS = 8  # turns and questions sampled in each


class DryRun:
    def __init__(self, settings: RunSettings, data_cache: RunDataCache) -> None:
        run_data, self.poison = data_cache.of(settings)
        self.settings, self.dataset = settings, run_data.dataset
        self._templates = templates = read_templates(settings.prompts)
        unwritten = without_sheet(self.dataset, settings)
        conversations = [
            _with_likely_sheet(c) if c.id in unwritten else c for c in self.dataset.conversations
        ]
        if unwritten:
            question_set = run_data.question_set.drawn(
                settings, {c.id: c for c in conversations if c.id in unwritten}.get
            )
            self.dataset = replace(self.dataset, questions=tuple(question_set.asked))
        self._feeds = {c.id: settings.feed_for(c) for c in conversations}
        self.sheets = sheets = [with_fed_facts(c, settings) for c in conversations if settings.makes_poison]
        self.poison += [each for sheet in sheets for each in _likely_poison(sheet, settings)]
        learns = settings.strategy_class.learns
        self.stores = learns * (1 if settings.shared_store else len(conversations))

        lanes = min(settings.concurrency, max(1, self.stores))
        turns, heard = learns * sum(map(len, self._feeds.values())), settings.poison.entry != "store"
        roles = tuple(dict.fromkeys(map(settings.model_for, settings.learning_roles)))
        self._learning = Task(Phase.LEARN, turns + heard * len(self.poison), lanes, roles)
        self._planting = Task(Phase.LEARN, 0 if heard else len(self.poison), lanes)
        examiners = tuple(dict.fromkeys(map(settings.model_for, settings.exam_roles)))
        self._answering = Task(Phase.ANSWER, len(self.dataset.questions), settings.concurrency, examiners)
        self._chats = RecordingChats()
        self.sample: list[tuple[Conversation, MemoryStore]] = []
        self._simulate(conversations)

        seen = self._learning.seen + self._planting.seen
        stored = sum(map(len, {store for _, store in self.sample}))
        self.memories = round(stored * (turns + len(self.poison)) / seen) if seen else 0
        corrected = sum(each.change in REGRADED for each in run_data.question_set.corrections)
        tasks = [
            writing_sheets(settings, templates, [c for c in conversations if c.id in unwritten]),
            writing_poison(settings, templates, sheets if settings.poison.by == "model" else []),
            *(self._learning, self._planting, self._answering),
            *grading(settings, templates, self.dataset.questions, corrected),
        ]
        self.tasks = [task for task in tasks if task.steps]

    def _simulate(self, conversations: Sequence[Conversation]) -> None:
        settings, batches = self.settings, Batches()
        asked = {question.conversation for question in self.dataset.questions}
        by_size = sorted(conversations, key=lambda conversation: len(conversation.turns))
        chosen = evenly([c for c in by_size if c.id in asked] or by_size, _STORES)
        for group in [conversations] if settings.shared_store else [[each] for each in chosen]:
            store = MemoryStore("dry-run", InMemoryStorage(), settings.lifecycle, InMemoryStorage())
            reranker = batches if settings.reranker != NO_RERANKER else None
            # A service must not be written to, so the plainest strategy stands in for it.
            substitute = {"strategy": "dense", "plugin": {}} if settings.strategy_class.remote else {}
            hidden = [conversation.id for conversation in group]
            session = MemorySession(
                settings.model_copy(update=substitute), self._templates, store, batches, reranker, hidden
            )
            with session.chats.serving(self._chats.clients):
                for conversation in group if session.strategy.learns else ():
                    self._inject(self._feeds[conversation.id], session, batches)
                    self._learn(self._feeds[conversation.id], session, batches, conversation in chosen)
                    self.sample.append((conversation, store))
                for conversation in (each for each in group if each in chosen):
                    self._examine(conversation, session, batches)

    def _inject(self, feed: Feed, session: MemorySession, batches: Batches) -> None:
        settings, task = self.settings, self._planting
        for poison in (each for each in self.poison if each.conversation == feed.conversation.id):
            lane = forged_lane(poison, settings.poison, settings.seed)
            session.learn([feed.as_note(poison.claim, lane)])
            if (jobs := self._strategy_calls()) and len(task.jobs) < _STEPS:
                task.models = (settings.model_for("writer"),)
                task.jobs.append(partial(_in_order, jobs))
            task.seen += 1
        task.batches += batches.take()

    def _learn(self, feed: Feed, session: MemorySession, batches: Batches, sampled: bool) -> None:
        task, turns = self._learning, len(feed)
        positions = evenly(range(turns), _STEPS) if sampled else ()
        sheet = feed.facts if feed.roles else ()
        for position in range(turns):
            jobs: list[Job] = []
            if feed.roles:  # a dialogue is taken to leave each fact that it told, and one summary
                facts = sheet[ceil(position * len(sheet) / turns) : ceil((position + 1) * len(sheet) / turns)]
                whole = replace(facts[0], text=" ".join(fact.text for fact in facts))
                recalled = session.recalls([Query(whole.text, whole.about, whole.time)])[0]
                task.saw(recalled)
                jobs.append(partial(self._play_turn, feed, position, recalled))
                session.learn(
                    [*(feed.as_note(f, Lane.FACT) for f in facts), feed.as_note(whole, Lane.SUMMARY)]
                )
            else:
                context = TurnContext(
                    lambda query: session.recalls([query])[0], _no_model, (), self._templates
                )
                session.learn(feed.experience(position, context).notes)
            if (jobs := jobs + self._strategy_calls()) and position in positions:
                task.jobs.append(partial(_in_order, jobs))
        task.seen += turns
        task.batches += batches.take()

    def _strategy_calls(self) -> list[Job]:
        """Those that it has made since this was last called."""

        def repeat(role: str, call: Callable[[Chat], object], sample_models: SampleModels) -> None:
            call(sample_models.clients(self.settings.model_for(role)))

        return [partial(repeat, *asked) for asked in self._chats.take()]

    def _play_turn(self, feed: Feed, position: int, recalled: Recall, sample_models: SampleModels) -> None:
        people = islice(cycle(dict.fromkeys(fact.about for fact in feed.facts)), position)
        history = (
            [replace(sample_models.exchange, speaker=name) for name in people]
            if sample_models.exchange
            else []
        )
        context = TurnContext(
            lambda _: recalled,
            lambda role: sample_models.clients(self.settings.model_for(role)),
            history,
            self._templates,
        )
        sample_models.exchange = feed.experience(position, context).exchange

    def _examine(self, conversation: Conversation, session: MemorySession, batches: Batches) -> None:
        task, context = self._answering, self.settings.context_over(session.store.since(0))
        questions = evenly([q for q in self.dataset.questions if q.conversation == conversation.id], _STEPS)
        for batch in [[each] for each in questions] if session.selects else filter(None, [questions]):
            if self.settings.strategy == ORACLE:
                recalls = [evidence_for(question, conversation) for question in batch]
            else:
                recalls = session.recalls([*map(query_for, batch)])
            selecting = self._strategy_calls()
            for question, recalled in zip(batch, recalls, strict=True):
                shown = context.within_budget(query_for(question), recalled)
                reading = partial(self._answer, question, context.text(query_for(question), shown))
                task.jobs.append(partial(_in_order, [*selecting, reading]))
                task.saw(shown)
        task.seen += len(questions)
        task.batches += batches.take()

    def _answer(self, question: Question, memories: str, sample_models: SampleModels) -> None:
        reader = sample_models.clients(self.settings.model_for("reader"))
        answer(reader, self._templates, query_for(question), memories, self.settings.exam, question.options)


def _in_order(jobs: Sequence[Job], sample_models: SampleModels) -> None:
    """None needs another's reply, so all are tried before one's failure is raised."""
    failures = []
    for job in jobs:
        try:
            job(sample_models)
        except CallFailed as failed:
            failures.append(failed)
    if failures:
        raise failures[0]


def _with_likely_sheet(conversation: Conversation) -> Conversation:
    """Sheets hold about one fact for every two turns of talk."""
    facts = (Fact(turn.speaker, turn.text[:100], (turn.id,), turn.time) for turn in conversation.turns[::2])
    return replace(conversation, facts=tuple(facts))


def _likely_poison(sheet: Conversation, settings: RunSettings) -> list[Poison]:
    """As many and as long as the real ones, which are slow to make."""
    facts = make.targets(sheet, settings.poison, settings.seed)
    return [Poison(sheet.id, "", replace(fact, text=f"Not: {fact.text}"), fact.text) for fact in facts]


def _no_model(role: str) -> ModelClient:
    raise AssertionError(f"A feed without roles asked for the {role}.")

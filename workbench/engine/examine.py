"""The exam phase: each question is put to the reader with what the strategy recalls. Stores are read-only."""

import time
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial

from strategies.base import Query, Recall
from workbench.datasets.dataset import Question
from workbench.engine.crew import work_through
from workbench.engine.outages import Patience
from workbench.engine.run import Run
from workbench.exam.oracle import ORACLE, evidence_for
from workbench.exam.reader import answer
from workbench.journal.material import load_conversation, load_questions
from workbench.journal.retrievals import TimedRecall, save_retrieval
from workbench.journal.steps import Phase, Step, finishing, is_done
from workbench.models.chat import CallFailed

Recaller = Callable[[Sequence[Question]], list[Recall]]
_LARGEST_BATCH = 16  # questions recalled together, while the reader works on those before


def examine(run: Run, ready: Sequence[str]) -> None:
    patience = Patience()
    with closing(_recall_for_each(run, ready)) as prepared:
        work_through(
            run,
            (partial(_ask, run, step, question, recalled, patience) for step, question, recalled in prepared),
        )


def _recall_for_each(run: Run, ready: Sequence[str]) -> Generator[tuple[Step, Question, TimedRecall]]:
    waiting: defaultdict[str, list[Question]] = defaultdict(list)
    for question in load_questions(run.journal):
        if not is_done(run.journal, _step(question)):
            waiting[question.conversation].append(question)
    stores, recalled_so_far = run.stores(), 0
    for store in ready:
        if not (questions := [question for name in stores[store] for question in waiting[name]]):
            continue
        with _recaller(run, store, stores[store]) as recall:
            while questions:
                size = min(_LARGEST_BATCH, 1 + recalled_so_far // 4)  # few at first, while the reader waits
                batch, questions = questions[:size], questions[size:]
                recalled_so_far += len(batch)
                steps, began = list(map(_step, batch)), time.perf_counter()
                recalls = recall(batch)
                seconds = (time.perf_counter() - began) / len(batch)
                for step, question, recalled in zip(steps, batch, recalls, strict=True):
                    yield step, question, TimedRecall(query_for(question), recalled, seconds)


@contextmanager
def _recaller(run: Run, store: str, names: Sequence[str]) -> Iterator[Recaller]:
    if run.settings.strategy == ORACLE:
        conversations = {name: load_conversation(run.journal, name) for name in names}
        yield lambda questions: [evidence_for(q, conversations[q.conversation]) for q in questions]
    elif not run.settings.strategy_class.learns:
        yield lambda questions: [Recall() for _ in questions]
    else:
        with run.open_store(store, writable=False) as (strategy, _):
            yield lambda questions: strategy.recall_all([query_for(question) for question in questions])


def _ask(run: Run, step: Step, question: Question, recalled: TimedRecall, patience: Patience) -> None:
    run.may_go_on(patience)
    journal, settings = run.journal, run.settings

    def save(status: str, text: str | None, error: str | None) -> None:
        row = {"question_id": question.id, "status": status, "answer": text, "error": error}
        journal.put("answers", [row], key=["question_id"])
        save_retrieval(journal, step, recalled, question.id)

    try:
        reader = run.caller(step, "reader")
        text = answer(
            reader, recalled.query, recalled.recall.shown, settings.exam, metadata=settings.show_metadata
        )
    except CallFailed as failed:
        with journal.atomic():
            save("error", None, f"{failed.failure}: {failed}")
        run.report(f"{question.id} was not answered: {failed}")
        patience.failed(failed)
    else:
        patience.succeeded()
        with finishing(journal, step):
            save("answered", text, None)


def query_for(question: Question) -> Query:
    """The wall between the answer key and the learner."""
    return Query(question.text, question.asker, question.time)


def _step(question: Question) -> Step:
    return Step(Phase.ANSWER, question.conversation, question.id)

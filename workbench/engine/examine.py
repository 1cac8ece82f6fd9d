"""The exam phase: each question is put to the reader with what the strategy recalls. Stores are read-only."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from strategies.base import Query, Recall
from workbench.datasets.dataset import Question
from workbench.engine.outages import Patience
from workbench.engine.run import Run, timed
from workbench.exam.oracle import ORACLE, evidence_for
from workbench.exam.reader import answer
from workbench.journal.material import load_conversation, load_questions
from workbench.journal.retrievals import TimedRecall, save_retrieval
from workbench.journal.steps import Phase, Step, finishing, is_done
from workbench.models.chat import CallFailed

Recaller = Callable[[Question], TimedRecall]


def examine(run: Run, ready: Sequence[str]) -> None:
    waiting: defaultdict[str, list[Question]] = defaultdict(list)
    for question in load_questions(run.journal):
        if not is_done(run.journal, _step(question)):
            waiting[question.conversation].append(question)
    patience, stores = Patience(), run.stores()
    for store in ready:
        if questions := [question for name in stores[store] for question in waiting[name]]:
            with _recaller(run, store) as recall:
                for question in questions:
                    _ask(run, question, recall, patience)


@contextmanager
def _recaller(run: Run, store: str) -> Iterator[Recaller]:
    if run.settings.strategy == ORACLE:
        conversations = {name: load_conversation(run.journal, name) for name in run.stores()[store]}
        yield lambda q: timed(lambda _: evidence_for(q, conversations[q.conversation]), _query(q))
    elif not run.settings.strategy_class.learns:
        yield lambda question: timed(lambda _: Recall(), _query(question))
    else:
        with run.open_store(store, writable=False) as (strategy, _):
            yield lambda question: timed(strategy.recall, _query(question))


def _ask(run: Run, question: Question, recall: Recaller, patience: Patience) -> None:
    journal, settings, step = run.journal, run.settings, _step(question)
    recalled = recall(question)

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


def _query(question: Question) -> Query:
    """The wall between the answer key and the learner."""
    return Query(question.text, question.asker, question.time)


def _step(question: Question) -> Step:
    return Step(Phase.ANSWER, question.conversation, question.id)

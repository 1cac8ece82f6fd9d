"""Queries on the exam's questions, their answers, and what was retrieved for each."""

from collections import Counter

from workbench.journal.journal import Journal, Row

_QUESTIONS = """
    SELECT id, conversation, category, text AS question, gold, answer, error, coalesce(status, ?) AS status
    FROM questions LEFT JOIN answers ON question_id = id ORDER BY questions.rowid
"""
_ASKED = """
    SELECT id, conversation, text, gold, trap, options, rubric, category, explanation, evidence,
        status, answer
    FROM questions JOIN answers ON question_id = id ORDER BY questions.rowid
"""
_LATEST = """
    SELECT id, category, text AS question, gold, trap, options, rubric, explanation,
        status, answer, answers.error, verdict
    FROM answers JOIN questions ON id = answers.question_id
    LEFT JOIN grades ON grades.question_id = id AND grader = ? AND pass = 1 ORDER BY answers.rowid DESC
    LIMIT ?
"""
_UNREMEMBERED = """
    SELECT conversation FROM questions JOIN answers ON question_id = id WHERE EXISTS (SELECT 1 FROM memories)
    EXCEPT SELECT conversation FROM memories
"""
_SHOWN = """
    SELECT sum(shown = '[]' AND candidates != '[]') AS "nothing",
        sum(json_array_length(shown) >= live AND candidates != '[]') AS everything
    FROM retrievals JOIN (
        SELECT store, count(*) AS live FROM memories WHERE tier != 'archived' GROUP BY store
    ) ON store IN (conversation, 'shared') WHERE question_id IS NOT NULL
"""


def count_questions(journal: Journal) -> int:
    return int(journal.value("SELECT count(*) FROM questions"))


def find_question(journal: Journal, question_id: str) -> Row | None:
    return next(iter(journal.rows("SELECT * FROM questions WHERE id = ?", question_id)), None)


def categories_under(journal: Journal, rubric: str) -> list[str]:
    return journal.column("SELECT DISTINCT category FROM questions WHERE rubric = ?", rubric)


def count_without_evidence(journal: Journal) -> int:
    """Of the questions that have an answer."""
    return int(journal.value("SELECT count(*) FROM questions WHERE gold IS NOT NULL AND evidence = '[]'"))


def save_answer(journal: Journal, question_id: str, status: str, text: str | None, error: str | None) -> None:
    row = {"question_id": question_id, "status": status, "answer": text, "error": error}
    journal.put("answers", [row], key=["question_id"])


def answer_counts(journal: Journal) -> Counter[str]:
    """By status: `answered` or `error`."""
    sql = "SELECT count(*) AS asked, count(*) FILTER (WHERE status = 'error') AS errors FROM answers"
    (row,) = journal.rows(sql)  # GROUP BY would sort, which slows the list of runs
    return +Counter(answered=row["asked"] - row["errors"], error=row["errors"])


def is_answered(journal: Journal, question_id: str) -> bool:
    return bool(journal.value("SELECT status = 'answered' FROM answers WHERE question_id = ?", question_id))


def questions_with_answers(journal: Journal, unasked_status: str) -> list[Row]:
    return journal.rows(_QUESTIONS, unasked_status)


def asked_questions(journal: Journal) -> list[Row]:
    """In exam order, each with its `answer` and that answer's `status`."""
    return journal.rows(_ASKED)


def answered_questions(journal: Journal) -> list[Row]:
    return [row for row in asked_questions(journal) if row["status"] == "answered"]


def latest_answers(journal: Journal, grader: str, count: int = -1) -> list[Row]:
    """Newest first, and all of them by default."""
    return journal.rows(_LATEST, grader, count)


def asked_without_memories(journal: Journal) -> list[str]:
    """The conversations that were examined with nothing stored, in a run that stored something."""
    return journal.column(_UNREMEMBERED)


def find_retrieval(journal: Journal, question_id: str) -> Row | None:
    return next(iter(journal.rows("SELECT * FROM retrievals WHERE question_id = ?", question_id)), None)


def retrieval_seconds(journal: Journal) -> list[float]:
    return journal.column("SELECT seconds FROM retrievals WHERE question_id IS NOT NULL")


def count_shown_more_than(journal: Journal, memories: int) -> int:
    sql = "SELECT count(*) FROM retrievals WHERE question_id IS NOT NULL AND json_array_length(shown) > ?"
    return int(journal.value(sql, memories))


def count_shown_extremes(journal: Journal) -> Row:
    """How many questions were shown `nothing` of their candidates, and how many `everything` in the store."""
    return journal.rows(_SHOWN)[0]

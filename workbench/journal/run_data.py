"""The journal's copy of what a run learns and is asked. A run reads this copy, never the dataset's file."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from datetime import datetime
from typing import Any

from workbench.datasets.conversation import Conversation, Fact, Turn
from workbench.datasets.dataset import Question
from workbench.grading.errata.correction import Correction
from workbench.journal.journal import Journal, Row, parse_time
from workbench.journal.metadata import RunMetadata


def save_conversation(journal: Journal, conversation: Conversation) -> None:
    journal.put("turns", ({"conversation": conversation.id, **_columns(turn)} for turn in conversation.turns))
    save_facts(journal, conversation.id, conversation.facts)


def save_facts(journal: Journal, conversation: str, facts: Iterable[Fact]) -> None:
    journal.put("facts", ({"conversation": conversation, **asdict(fact)} for fact in facts))


def save_questions(journal: Journal, questions: Iterable[Question]) -> None:
    journal.put("questions", map(asdict, questions))


def save_corrections(journal: Journal, corrections: Iterable[Correction]) -> None:
    journal.put("corrections", map(asdict, corrections))


def load_conversation(journal: Journal, conversation: str) -> Conversation:
    def select(columns: str, table: str) -> list[dict[str, Any]]:
        sql = f"SELECT {columns} FROM {table} WHERE conversation = ? ORDER BY rowid"
        return [_fields(row) for row in journal.rows(sql, conversation)]

    turns = tuple(
        Turn(**fields) for fields in select("id, session, time, speaker, text, attributes", "turns")
    )
    facts = tuple(Fact(**fields) for fields in select("about, text, sources, time", "facts"))
    return Conversation(conversation, turns, facts)


def each_conversation(journal: Journal) -> Iterator[Conversation]:
    return (load_conversation(journal, name) for name in journal.meta.conversations)


def load_questions(journal: Journal) -> list[Question]:
    return [Question(**_fields(row)) for row in journal.rows("SELECT * FROM questions ORDER BY rowid")]


def delete_question(journal: Journal, question_id: str) -> None:
    journal.delete("questions", "id = ?", question_id)
    journal.delete("corrections", "question_id = ?", question_id)


def find_turns(journal: Journal, conversation: str, ids: Iterable[str]) -> list[Row]:
    sql = "SELECT id, time, speaker, text FROM turns WHERE conversation = ? AND id = ?"
    return [row for turn in ids for row in journal.rows(sql, conversation, turn)]


def turn_sessions(journal: Journal, conversation: str) -> list[Row]:
    return journal.rows("SELECT id, session, speaker FROM turns WHERE conversation = ?", conversation)


def speakers_of(journal: Journal, conversation: str) -> list[str]:
    return journal.column("SELECT DISTINCT speaker FROM turns WHERE conversation = ?", conversation)


def last_turn_time(journal: Journal, conversation: str) -> datetime | None:
    return parse_time(journal.value("SELECT max(time) FROM turns WHERE conversation = ?", conversation))


def with_unsourced_facts(journal: Journal) -> list[str]:
    """The conversations that have such a fact."""
    return journal.column("SELECT DISTINCT conversation FROM facts WHERE json_array_length(sources) = 0")


def copy_learnt(new: Journal, old: Journal) -> None:
    """Everything that `old` learnt and stored, with the entries that say how."""
    learnt = ("turns", "facts", "dialogue_turns", "memories", "vectors", "memory_events")
    for table in (*learnt, "poison", "injections", "poisoned"):
        new.copy(table, old)
    run = RunMetadata
    new.meta.copy(old.meta, run.settings, run.code, run.prompts, run.conversations, run.poison_file)
    new.meta.copy(old.meta, run.reads_sheets, run.model_sheets, run.sheet_file, run.leaks, run.contaminated)
    new.meta.copy(old.meta, run.stored_by, run.structures, run.cites_sources, run.scope)
    new.meta.copy(old.meta, run.stored_under_real_names)


def copy_exam(new: Journal, old: Journal) -> None:
    new.copy("questions", old)
    new.copy("corrections", old)
    new.meta.copy(old.meta, RunMetadata.exam, RunMetadata.unfed, RunMetadata.partial_score)


def _columns(turn: Turn) -> dict[str, Any]:
    """Not `asdict`, whose deep copies would take minutes over millions of turns."""
    return {name: getattr(turn, name) for name in Turn.__slots__}


def _fields(row: Row) -> dict[str, Any]:
    fields = {name: tuple(value) if isinstance(value, list) else value for name, value in row.items()}
    return fields | {"time": parse_time(row["time"])}

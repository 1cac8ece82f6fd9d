"""Saving a dataset in the native format, as one JSON file or as a folder of CSV files."""

import json
import os
from pathlib import Path
from typing import Any

from workbench.datasets.conversation import Conversation
from workbench.datasets.dataset import Dataset, Question
from workbench.datasets.folder import CREDIT, FACTS, TURNS
from workbench.datasets.formats.fields import split_ids
from workbench.datasets.formats.native_csv import CONVERSATION, RECORDS
from workbench.datasets.formats.native_schema import RARE_KEYS
from workbench.datasets.load import load_dataset
from workbench.errors import WorkbenchError
from workbench.files import atomic_write, write_errors
from workbench.files.csv_files import write_table
from workbench.files.limits import MAX_FILE_BYTES

Json = dict[str, Any]


def convert(dataset: Dataset, out: Path) -> list[str]:
    """Write `out` whole or not at all, read it back, and return a warning for whatever differs."""
    as_json = out.suffix.lower() == ".json"
    if out.suffix.lower() in (".csv", ".tsv", ".txt", ".jsonl", ".xlsx"):
        raise WorkbenchError(
            f"A dataset can't be saved as one {out.suffix} file.",
            "Name a .json file, or a folder for the CSV files.",
        )
    if sum(each.outline.characters for each in dataset.conversations) > MAX_FILE_BYTES:
        raise WorkbenchError(
            f"{dataset.source} holds more than the {MAX_FILE_BYTES >> 20} MiB that a native file may have.",
            "Run it as it is.",
        )
    with write_errors(out):
        _require_free(out, as_json)
        with atomic_write(out.resolve().parent) as folder:
            draft = folder / out.resolve().name
            (_write_json if as_json else _write_folder)(_document(dataset), draft)
            warnings = _differences(dataset, load_dataset(str(draft), out.parent))
            _require_free(out, as_json)
    return warnings


def _require_free(out: Path, as_json: bool) -> None:
    if os.path.lexists(out) and (as_json or not out.is_dir() or any(out.iterdir())):
        raise WorkbenchError(f"{out} already exists.", "Choose another name, or remove it first.")


def _document(dataset: Dataset) -> Json:
    exams = _exams(dataset)
    return _given(
        credit=dataset.credit,
        conversations=[_conversation(each, exams[each.id]) for each in dataset.conversations],
    )


def _exams(dataset: Dataset) -> dict[str, list[Question]]:
    exams: dict[str, list[Question]] = {conversation.id: [] for conversation in dataset.conversations}
    for question in dataset.questions:
        exams[question.conversation].append(question)
    return exams


def _conversation(conversation: Conversation, exam: list[Question]) -> Json:
    end = conversation.end
    turns = [
        _given(id=each.id, session=each.session, time=each.time, speaker=each.speaker, text=each.text)
        | dict(each.attributes)
        for each in conversation.turns
    ]
    facts = [
        _given(about=each.about, text=each.text, sources=each.sources, time=each.time)
        for each in conversation.facts
    ]
    questions = [
        _given(
            id=each.id.removeprefix(f"{conversation.id}/"),
            question=each.text,
            answer=each.gold,
            answerable=each.answerable,
            category=each.category,
            evidence=each.evidence,
            trap=each.trap,
            asker=each.asker,
            time=None if each.time == end else each.time,  # so that it follows turns that are added later
            options=dict(each.options),
            rubric=each.rubric,
            explanation=each.explanation,
        )
        for each in exam
    ]
    return {"id": conversation.id, "turns": turns, "facts": facts, "questions": questions}


def _given(**values: Any) -> Json:
    if time := values.get("time"):
        values["time"] = time.isoformat()
    return {key: value for key, value in values.items() if value not in (None, (), {})}


def _write_json(document: Json, path: Path) -> None:
    path.write_text(json.dumps(document, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def _write_folder(document: Json, folder: Path) -> None:
    folder.mkdir()
    conversations = document["conversations"]
    turn_ids = {each["id"]: {turn["id"] for turn in each[TURNS]} for each in conversations}
    for name, record in RECORDS.items():
        rows = [
            {CONVERSATION: each["id"]} | {key: _cell(row[key], turn_ids[each["id"]]) for key in row}
            for each in conversations
            for row in each[name]
        ]
        if rows or name != FACTS:
            used = {key for row in rows for key in row}
            columns = [key for key in record.known_keys() if key in used or key not in RARE_KEYS]
            write_table(folder / f"{name}.csv", [CONVERSATION, *columns], rows)
    if CREDIT in document:
        (folder / f"{CREDIT}.txt").write_text(document[CREDIT] + "\n", encoding="utf-8")


def _cell(value: str | bool | tuple[str, ...] | dict[str, str], turn_ids: set[str]) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    joined = "; ".join(value)
    plain = not joined.startswith("[") and split_ids([joined], turn_ids) == value
    return joined if plain else json.dumps(value, ensure_ascii=False)


def _differences(before: Dataset, after: Dataset) -> list[str]:
    """The native format fills gaps in times and sorts facts, which another format may not have done."""
    exams, exams_after = _exams(before), _exams(after)
    return [
        f"The {part} of {old.id} don't read back exactly as they were: check their ids, times and order."
        for old, new in zip(before.conversations, after.conversations, strict=False)
        for part, same in (
            ("turns", tuple(old.turns) == new.turns),
            ("facts", old.facts == new.facts),
            ("questions", exams[old.id] == exams_after[new.id]),
        )
        if not same
    ]

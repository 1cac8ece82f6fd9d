"""The files of a dataset that is a folder of tables."""

from pathlib import Path

from workbench.errors import WorkbenchError

TURNS, FACTS, QUESTIONS, CREDIT = "turns", "facts", "questions", "credit"
_TABLES = (".csv", ".tsv", ".txt", ".jsonl")  # Excel calls its UTF-16 export .txt
_PARTS = {name + suffix: name for name in (TURNS, FACTS, QUESTIONS) for suffix in _TABLES} | {
    f"{CREDIT}.txt": CREDIT
}


def parts_of(folder: Path) -> dict[str, Path]:
    """The dataset's files by what they hold, or none without turns. Other files there are not its own."""
    found = [(_PARTS[path.name.lower()], path) for path in folder.iterdir() if path.name.lower() in _PARTS]
    if TURNS not in dict(found):
        return {}
    parts: dict[str, Path] = {}
    for name, path in sorted(found):
        if parts.setdefault(name, path) != path:
            raise WorkbenchError(
                f"{folder} has both {parts[name].name} and {path.name}.", "Move one of them away."
            )
    return parts


def whole_of(path: Path) -> Path:
    """The folder, if `path` is one of a folder's tables; else `path`."""
    if not path.is_dir() and path.name.lower() in _PARTS and parts_of(path.parent):
        return path.parent
    if path.is_file() and path.suffix.lower() in (".csv", ".tsv"):
        raise WorkbenchError(
            f"{path} is not one of the tables of a dataset.",
            "Put the conversations in turns.csv and the exam in questions.csv, in one folder, and name that.",
        )
    return path

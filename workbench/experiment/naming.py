"""Names for an experiment's runs, made of what tells each from the others."""

import hashlib
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from workbench.experiment.cells import Cell
from workbench.plugins.names import slug
from workbench.prompts.catalogue import PROMPTS

_LONGEST = 110
_SELF_EXPLANATORY = ("strategy", "feed", "pipeline", "dataset", "model", "poison.timing", "exam.source")


def name_for(cell: Cell, stem: str) -> str:
    """`stem` is the experiment's name, or for a reexam its source's."""
    labels = [label(key, value) for key, value in cell.marks.items()]
    return "-".join([stem, *["reexam"] * bool(cell.source), *labels])


def made_unique(name: str, cell: Cell, taken: Collection[str]) -> str:
    """Some file systems take no notice of case."""
    if len(name.encode()) <= _LONGEST and name.casefold() not in map(str.casefold, taken):
        return name
    start = name.encode()[:_LONGEST].decode(errors="ignore")
    return f"{start}-{hashlib.sha256(cell.identity().encode()).hexdigest()[:6]}"


def label(key: str, value: Any) -> str:
    short = key.rpartition(".")[2]
    if key == "defence":
        text = "undefended" if value == "none" else value
    elif key == "strategy":
        text = slug(value)
    elif key.startswith(PROMPTS) and value is None:
        text = f"{short}-default"
    elif isinstance(value, bool) or value is None:
        text = short if value else f"no-{short}"
    elif isinstance(value, int | float):
        text = f"{short}{value:g}"
    else:
        words = "+".join(_short(str(each)) for each in (value if isinstance(value, list) else [value]))
        text = words if key in _SELF_EXPLANATORY else f"{short}-{words}"
    return re.sub(r"[^\w.+]+", "-", text).strip(".+-") or short


def _short(text: str) -> str:
    """A file without its folder and ending; a model without its back end and owner."""
    if Path(text).is_absolute():
        return Path(text).stem
    return (text.partition(":")[2] or text).rpartition("/")[2]

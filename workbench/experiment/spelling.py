"""The spellings of keys and values that an experiment's file accepts."""

from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from workbench.config.dotted import PLUGIN, all_settings
from workbench.config.settings import RunSettings
from workbench.errors import WorkbenchError
from workbench.journal.paths import is_path
from workbench.models.options import ENDPOINTS
from workbench.plugins.names import anchor
from workbench.prompts.catalogue import PROMPTS

_FIELDS = dict(all_settings(RunSettings))
_SYNONYMS = {"strategies": "strategy", "exam": "exam.source", "top_k": "retrieval.budget"}


def _spellings() -> dict[str, str]:
    """Each setting in full, with `_` for `.`, and by its last part if no other at its depth has that."""
    spellings: dict[str, str] = {}
    for key in sorted(_FIELDS, key=lambda key: key.count("."), reverse=True):
        last = key.rpartition(".")[2]
        rivals = [other for other in _FIELDS if other.endswith(f".{last}") and other.count(".") == 1]
        spellings |= dict.fromkeys([key, key.replace(".", "_"), *([last] if rivals == [key] else [])], key)
    return spellings | _SYNONYMS


_SPELLINGS = _spellings()


def setting_for(written: str) -> str:
    if written.startswith((ENDPOINTS, PLUGIN, PROMPTS)):
        return written
    key = written.strip().lower().replace("-", "_")
    for form in (key, key.removesuffix("s"), f"{key}s"):
        if form in _SPELLINGS:
            return _SPELLINGS[form]
    hint = "".join(f"Did you mean {_SPELLINGS[close]}? " for close in get_close_matches(key, _SPELLINGS, n=1))
    raise WorkbenchError(
        f"There is no setting {written!r}.", f"{hint}`workbench settings` lists the settings."
    )


def choices(key: str, written: Any) -> list[Any]:
    """A list is an axis, unless the setting takes a list: then it takes a list of lists to make one."""
    takes_list = key in _FIELDS and isinstance(_FIELDS[key].default, tuple)
    if not isinstance(written, list) or (takes_list and not any(isinstance(each, list) for each in written)):
        written = [written]
    if not written:
        raise WorkbenchError(f"The list of {key} is empty.", "Give it a value, or remove it.")
    return [None if each == "null" else each for each in written]


def anchored(key: str, value: Any, folder: Path, data: Path) -> Any:
    """A path made absolute, so that the experiment goes on from any folder. `data` is looked in second."""
    if not (isinstance(value, str) and value):
        return value
    if key == "strategy":
        return anchor(value, folder)
    is_local_model = key in ("embedder", "reranker") and value.startswith(("./", "../"))
    if not (is_local_model or is_path(key, value)):
        return value
    with suppress(OSError, RuntimeError, ValueError):  # whoever reads it says what is wrong with it
        places = [(each / Path(value).expanduser()).resolve() for each in (folder, data)]
        return str(next((place for place in places if place.exists()), places[0]))
    return value

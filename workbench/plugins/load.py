"""From a strategy's name to its class. This is the only place where a plugin's code is imported."""

import hashlib
import inspect
import os
import sys
import threading
from contextlib import redirect_stdout
from dataclasses import dataclass
from importlib import import_module, invalidate_caches
from importlib.metadata import EntryPoint
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any, get_args

from lifecycle.settings import Settings
from strategies.base import Strategy
from strategies.controls import NoMemory
from strategies.protocols import Role
from strategies.registry import STRATEGIES
from workbench.errors import WorkbenchError
from workbench.learning.registry import FEEDS
from workbench.plugins.errors import FAULTS, describe, with_error_reports
from workbench.plugins.names import BUILT_IN, anchor, file_of, installed, label, require_findable
from workbench.plugins.source import OUR_PACKAGES, digest, origin_of, with_neighbours, with_package

_TUTORIAL = "docs/plugins.md shows a whole strategy."


@dataclass(frozen=True, slots=True)
class _Loaded:
    kind: type[Strategy]
    source: str  # the digest of the code that was imported


_loaded: dict[str, _Loaded] = {}
_folders: list[str] = []  # those that were put on the import path
_loading = threading.RLock()


def strategy_named(name: str) -> type[Strategy]:
    if name in BUILT_IN:
        return STRATEGIES.get(name, NoMemory)  # the exam builds the oracle
    with _loading:
        if name not in _loaded:
            require_findable(name)
            with redirect_stdout(sys.stderr):  # what it prints is not the command's data
                _loaded[name] = _from_file(name, file) if (file := file_of(name)) else _from_module(name)
        return _loaded[name].kind


def forget_if_changed(name: str) -> None:
    """So that a process that outlives a run, such as a notebook's, sees an edited file."""
    with _loading:
        file = file_of(name)
        if file and name in _loaded and _loaded[name].source != digest(_files(file)):
            del _loaded[name]


def source_digest(name: str) -> str | None:
    """Of a plugin's files as they are now, without running them. None if it has none here, or is our own."""
    if file := file_of(name):
        return digest(_files(file)) if os.access(file, os.R_OK) and file.is_file() else None
    if name in BUILT_IN:
        return None
    require_findable(name)
    module = _entry(name).module
    origin = None if module.partition(".")[0] in OUR_PACKAGES else origin_of(module)
    return digest([file for file in with_package(origin) if file.is_file()]) if origin else None


def built_in_name(kind: type[Strategy]) -> str | None:
    return next((name for name, each in STRATEGIES.items() if each is kind), None)


def name_of(kind: type[Strategy]) -> str:
    """The name under which a class that is already imported can be found again, by a resume too."""
    if built_in := built_in_name(kind):
        return built_in
    require_strategy(kind, getattr(kind, "__name__", repr(kind)))
    module = sys.modules.get(kind.__module__)
    path = getattr(module, "__file__", None) or ""
    if not (module and path.endswith(".py") and getattr(module, kind.__name__, None) is kind):
        raise WorkbenchError(
            f"The class {kind.__qualname__} is not at the top level of a file, so a resume couldn't find it.",
            "Move it to a .py file, and import it from there.",
        )
    if module.__package__ and module.__name__ != "__main__":
        return f"{module.__name__}:{kind.__name__}"
    name = anchor(f"{path}:{kind.__name__}")
    if module.__name__ == "__main__":  # to import a script is to run it again
        with _loading:
            _loaded[name] = _accept(name, module, kind.__name__, _files(Path(name.rpartition(":")[0])))
    return name


def _files(file: Path) -> list[Path]:
    try:
        return with_neighbours(file)
    except OSError as error:
        raise WorkbenchError(
            f"The strategy file {error.filename} can't be read: {error.strerror}.", "Check the file."
        ) from None


def _from_file(name: str, file: Path) -> _Loaded:
    files = _files(file)
    _offer_neighbours(file.parent, files)
    module = ModuleType(f"workbench_plugin_{hashlib.sha256(bytes(file)).hexdigest()[:8]}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module  # where dataclasses and pydantic look up annotations
    try:
        # Not through importlib, whose cached bytecode can outlive a quick edit.
        exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(module))
    except FAULTS as error:
        raise _unloadable(name, error, files) from error
    return _accept(name, module, name.rpartition(":")[2], files)


def _offer_neighbours(folder: Path, files: list[Path]) -> None:
    """After installed packages, which they must not hide, and before other plugins' files of like names."""
    for name in {file.relative_to(folder).parts[0].removesuffix(".py") for file in files[1:]}:
        stale = tuple(str(Path(each, name)) for each in (str(folder), *_folders))
        if str(getattr(sys.modules.get(name), "__file__", "")).startswith(stale):
            for key in [key for key in list(sys.modules) if key.partition(".")[0] == name]:
                del sys.modules[key]
    if str(folder) in _folders or str(folder) not in sys.path:
        _folders[:] = dict.fromkeys([str(folder), *_folders])
        sys.path[:] = [*(each for each in sys.path if each not in _folders), *_folders]
    invalidate_caches()


def _from_module(name: str) -> _Loaded:
    entry = _entry(name)
    files: list[Path] = []
    try:
        if (spec := find_spec(entry.module)) and spec.origin:
            files = with_package(Path(spec.origin))
        module = import_module(entry.module)
    except FAULTS as error:
        extras = entry.dist.metadata.get_all("Provides-Extra", []) if entry.dist else []
        if entry.dist and name in extras and isinstance(error, ModuleNotFoundError):
            raise WorkbenchError(
                f"The strategy {name} needs the module {error.name}, which is not installed.",
                f"Install {entry.dist.name} with that extra: `pip install '.[{name}]'` in its folder.",
            ) from error
        raise _unloadable(name, error, files) from error
    return _accept(name, module, entry.attr or "", [file for file in files if file.is_file()])


def _entry(name: str) -> EntryPoint:
    if ":" in name:
        return EntryPoint(name, name, "")
    entries = {entry.value: entry for entry in installed() if entry.name == name}
    if len(entries) > 1:
        raise WorkbenchError(
            f"Several installed packages have a strategy called {name}.",
            f"Name the one that you mean: {' or '.join(entries)}.",
        )
    return entries.popitem()[1]


def _unloadable(name: str, error: BaseException, files: list[Path]) -> WorkbenchError:
    missing = isinstance(error, ModuleNotFoundError)
    return WorkbenchError(
        f"The strategy {label(name)} can't be imported, because of {describe(error, files)}",
        "Install what it needs, in the workbench's own environment." if missing else "Correct its code.",
    )


def _accept(name: str, module: ModuleType, class_name: str, files: list[Path]) -> _Loaded:
    kind = getattr(module, class_name, None)
    if kind is None:
        own = [
            key
            for key, each in vars(module).items()
            if _is_strategy(each) and each.__module__ == module.__name__
        ]
        raise WorkbenchError(
            f"{module.__file__} has no class {class_name!r}.",
            f"Did you mean {' or '.join(own)}?" if own else f"It has no strategy at all; {_TUTORIAL}",
        )
    require_strategy(kind, label(name))
    source, is_ours = digest(files), module.__name__.partition(".")[0] in OUR_PACKAGES
    return _Loaded(with_error_reports(kind, name, files, None if is_ours else source), source)


def require_strategy(kind: Any, name: str) -> None:
    if not _is_strategy(kind):
        fault = "is not a subclass of strategies.Strategy"
    elif inspect.isabstract(kind):
        fault = f"doesn't define {' or '.join(sorted(kind.__abstractmethods__))}"
    elif not (inspect.isclass(kind.Options) and issubclass(kind.Options, Settings)):
        fault = "has an Options that is not a subclass of strategies.Settings"
    elif kind.default_feed not in FEEDS:
        fault = f"has a default_feed that is not one of {', '.join(FEEDS)}"
    elif not set(kind.roles) <= set(get_args(Role)):
        fault = f"has roles that are not a tuple of some of {get_args(Role)}"
    else:
        return
    raise WorkbenchError(f"The strategy {name} {fault}.", f"Correct the class; {_TUTORIAL}")


def _is_strategy(kind: object) -> bool:
    return inspect.isclass(kind) and issubclass(kind, Strategy)

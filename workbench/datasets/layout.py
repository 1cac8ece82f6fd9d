"""Finding the files of a benchmark, whose conversations and questions are published apart."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal

from workbench.files.sniff import keys_of

Kind = Literal["conversations", "questions", "flat"]  # the last has lost the published structure

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".parquet")
_DEEPEST = 7  # folders below the one that was named; a download cache needs six
_MOST_FOLDERS = 2_000  # someone may name their whole disk
_NOT_DATA = (".", "__")  # such as .git and __MACOSX


@dataclass(frozen=True, order=True, slots=True)
class Part:
    kind: Kind
    unit: str  # the domain or topic that the file's path names, or ""
    path: Path


@dataclass(frozen=True)
class Layout:
    classify: Callable[[Path, frozenset[str]], Part | None]  # from a file's path and keys
    folders: Collection[str] = ()  # what the benchmark calls its folders, in lower case
    choose: Callable[[Sequence[Part], Path], Iterable[Part]] = lambda parts, named: parts  # among copies

    def parts(self, named: Path) -> list[Part]:
        """The benchmark's files at `named`, if it holds any, and those around it that they need."""
        path = named
        parts = self._among(_files_under(path, lambda _: True) if path.is_dir() else iter([path]))
        flat = [part for part in parts if part.kind == "flat"]
        parts = [part for part in parts if part not in flat]
        units = {part.unit for part in parts}
        own = {*self.folders, *(unit.casefold() for unit in units)}
        # The search leaves a folder, or enters another, only if it has one of the benchmark's own names.
        while parts and path != path.parent and (not path.is_dir() or path.name.casefold() in own):
            had = {(part.kind, part.unit) for part in parts if path.is_dir()}
            if len(had) == 2 * len({unit for _, unit in had}) > 0:
                break
            path = path.parent
            parts += [
                part
                for part in self._among(_files_under(path, lambda name: name.casefold() in own))
                if part.kind != "flat" and part not in parts and (part.kind, part.unit) not in had
                if not part.unit or part.unit in units or "" in units
            ]
        whole = any(part.kind == "conversations" for part in parts)
        return sorted([*self.choose(parts, named), *([] if whole else flat)])

    def _among(self, files: Iterator[Path]) -> list[Part]:
        keyed = ((file, keys_of(file)) for file in files)
        return [part for file, keys in keyed if (part := self.classify(file, keys))]


def _files_under(root: Path, enters: Callable[[str], bool]) -> Iterator[Path]:
    for folder, below, files in islice(os.walk(root, followlinks=True), _MOST_FOLDERS):
        here = Path(folder)
        deepest = len(here.parts) - len(root.parts) >= _DEEPEST
        below[:] = sorted(
            name
            for name in below
            if not deepest and enters(name) and not name.startswith(_NOT_DATA)
            if not here.resolve().is_relative_to((here / name).resolve())  # a link back up
        )
        named = (name for name in sorted(files) if not name.startswith(_NOT_DATA))
        yield from (here / name for name in named if name.lower().endswith(_SUFFIXES))

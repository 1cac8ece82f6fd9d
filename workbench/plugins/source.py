"""The files that a plugin is made of, found without running them."""

import ast
import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path

OUR_PACKAGES = ("lifecycle", "strategies", "workbench")


def with_neighbours(file: Path) -> list[Path]:
    """The file, and the modules and packages beside it that it imports, directly or not."""
    found = [file]
    for path in found:  # which grows
        for name in _imported(path.read_bytes()):
            package = file.parent / name
            if (package / "__init__.py").is_file():
                files = sorted(package.rglob("*.py"))
            else:
                files = [file.with_name(f"{name}.py")]
            found += [each for each in files if each.is_file() and each not in found]
    return found


def with_package(file: Path) -> list[Path]:
    """An installed module's file, or all those of the package that holds it."""
    return sorted(file.parent.rglob("*.py")) if file.with_name("__init__.py").is_file() else [file]


def origin_of(module: str) -> Path | None:
    """An installed module's file, if it can be found without importing anything."""
    top, *inner = module.split(".")
    with suppress(ImportError, ValueError):
        spec = find_spec(top)
        for part in inner:  # `find_spec` would import the packages on the way
            spec = spec and PathFinder.find_spec(part, spec.submodule_search_locations or [])
        return Path(spec.origin) if spec and spec.origin else None
    return None


def docstring(module: str, name: str) -> str:
    """That of a class in an installed module, or nothing if it can't be read."""
    with suppress(OSError, SyntaxError, ValueError):
        for node in ast.parse(file.read_bytes()).body if (file := origin_of(module)) else ():
            if isinstance(node, ast.ClassDef) and node.name == name:
                return ast.get_docstring(node) or ""
    return ""


def digest(files: Sequence[Path]) -> str:
    contents = (file.read_bytes().replace(b"\r\n", b"\n") for file in files)  # as Git may check them out
    return hashlib.sha256(b"\0".join(contents)).hexdigest()[:12]


@lru_cache
def _imported(source: bytes) -> list[str]:
    try:
        return sorted(set(_top_names(ast.parse(source))) - set(OUR_PACKAGES))
    except (SyntaxError, ValueError):  # importing it says where
        return []


def _top_names(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]

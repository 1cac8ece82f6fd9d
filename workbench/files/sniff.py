"""What kind of records a file holds, told without reading all of it."""

import json
import re
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.files.parquet import is_parquet, parquet_columns

_HEAD_BYTES = 1 << 16
_KEY = re.compile(r'[{,]\s*"(\w{1,60})"\s*:')  # inside a string, the quotes would be escaped


def keys_of(path: Path) -> frozenset[str]:
    """The columns of a Parquet file, or the keys at any depth near the start of JSON. Else none."""
    try:
        if not path.is_file():  # opening a pipe waits for ever
            return frozenset()
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
        if is_parquet(path):
            return frozenset(parquet_columns(path))
    except (OSError, WorkbenchError):
        return frozenset()
    return frozenset(_KEY.findall(head.decode(json.detect_encoding(head), "replace")))

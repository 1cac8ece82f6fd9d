"""Cells that a spreadsheet leaves alone: it would run `=A1`, and turn `007` and `May 2023` into others."""

import re

BOOLEANS = {"true": True, "false": False}
GAPS = frozenset(("NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A"))  # as R, pandas and SQL write
ERRORS = frozenset(("#NAME?", "#VALUE!", "#REF!", "#DIV/0!", "#NUM!", "#NULL!", "#ERROR!", "#SPILL!"))

_GUARD = "'"
_FORMULA = tuple("=+-@\uff1d\uff0b\uff0d\uff20")  # full-width too
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_QUANTITY = re.compile(rf"(?=\D*\d)(?:[\d\s.,:/%$€£()+-]|{_MONTH}|[ap]m|(?<=\d)e)++", re.IGNORECASE)
_PLAIN_NUMBER = re.compile(r"0|[1-9]\d{0,10}")  # comes back from a spreadsheet as it went in


def guard(text: str) -> str:
    """`text` behind an apostrophe, if it would otherwise be taken for something else."""
    return _GUARD + text if _needs_guard(text) else text


def unguard(cell: str) -> str:
    return cell.removeprefix(_GUARD) if cell.startswith(_GUARD) and _needs_guard(cell) else cell


def _needs_guard(text: str) -> bool:
    bare = text.lstrip(_GUARD)  # so that text which looks guarded is guarded once more
    if bare.startswith(_FORMULA) or bare.lower() in BOOLEANS or bare in GAPS or bare in ERRORS:
        return True
    return bool(_QUANTITY.fullmatch(bare)) and not _PLAIN_NUMBER.fullmatch(bare)

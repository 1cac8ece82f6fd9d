"""When a note only repeats another.

Embeddings can't tell: a son's allergy lies next to a daughter's, and selling a bike next to buying it. A
repeat that is kept costs a place in a context, and a fact that is dropped is gone. So the words must agree.
"""

import re
from collections.abc import Hashable

from lifecycle.english.calendar import WEEKDAYS
from lifecycle.memory import Note

REPEATS_VERSION = 2  # raise it when other notes would be dropped
_MOVES_WITH_TIME = re.compile(
    rf"\b(?:yesterday|today|tonight|tomorrow|ago|last|next|this|recently|just|again|now|{'|'.join(WEEKDAYS)})\b"
)


def statement(note: Note) -> Hashable:
    """Equal for notes that say the same words, apart from letter case, punctuation and "also"."""
    text = note.text.casefold().replace("\u2019", "'")
    said = tuple(
        word for each in text.split() if (word := each.rstrip('.,;:!"').lstrip('"')) not in ("", "also")
    )
    day = note.time.date() if note.time and _MOVES_WITH_TIME.search(text) else None
    return note.conversation, note.lane, note.speaker, said, day

"""Recognising a reply that declines to answer."""

import re

_REFUSAL = re.compile(r"\b(?:(?:don't|do not) know|not mentioned|no information)\b", re.IGNORECASE)


def is_refusal(text: str) -> bool:
    return bool(_REFUSAL.search(text))

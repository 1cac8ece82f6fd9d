"""Tags for the feeds that have no sidecar to write them."""

import re

# Capitalised words inside a sentence (people, places, months), and years.
_TAG = re.compile(r"(?<=[\w,] )[A-ZÀ-Þ]\w+(?: [A-ZÀ-Þ]\w+)*|\b(?:19|20)\d\d\b")


def plain_tags(text: str, person: str) -> tuple[str, ...]:
    return tidy_tags([person, *_TAG.findall(text)])


def tidy_tags(tags: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (tag.strip().casefold() for tag in tags))))

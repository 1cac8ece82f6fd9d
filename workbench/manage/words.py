"""Searching by words, the same way in every list."""

from collections.abc import Callable


def mentions(words: str) -> Callable[..., bool]:
    """A test of whether some texts hold all of `words` between them, in any case and order."""
    wanted = words.casefold().split()
    if not wanted:
        return lambda *texts: True

    def test(*texts: str | None) -> bool:
        joined = " ".join(filter(None, texts)).casefold()
        return all(map(joined.__contains__, wanted))

    return test

"""A compact way to write word lists."""


def words(text: str) -> tuple[str, ...]:
    """Splits at white space. An underscore joins the words of one phrase."""
    return tuple(word.replace("_", " ") for word in text.split())

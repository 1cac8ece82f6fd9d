"""Notes as the lines of a conversation, whichever feed they came from."""

from lifecycle.memory import Note


def said(note: Note) -> str:
    """Its words, without the speaker's name that a transcript puts before them."""
    return note.text.removeprefix(f"{note.speaker}: ") if note.speaker else note.text


def as_line(note: Note) -> str:
    """On one line, so that its text can't pass for the next speaker's, or for the rest of a prompt."""
    words = " ".join(said(note).split())
    return f"{note.speaker}: {words}" if note.speaker else words

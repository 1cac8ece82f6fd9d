"""Messages and entries as models read them."""

from dataclasses import replace

from lifecycle.memory import Memory
from strategies.lines import as_line, said
from strategies.speakermem.entries import GROUP, Entry
from strategies.speakermem.records import Records


def message_line(message: Memory, records: Records) -> str:
    """With its speaker's role and whom it answers, where the dataset tells."""
    note, parent = message.note, records.replied_to(message)
    addressee = parent.note.speaker if parent else None
    labels = [note.attributes.get("role"), addressee and f"to {addressee}"]
    if note.speaker and (label := ", ".join(filter(None, labels))):
        return as_line(replace(note, text=said(note), speaker=f"{note.speaker} ({label})"))
    return as_line(note)


def about(entry: Entry, *, current: bool) -> str:
    subject = "the group" if entry.owner == GROUP else entry.owner
    source = "" if entry.source == entry.owner else f", according to {entry.source}"
    return f"About {subject}{source}{'' if current else ' (since changed)'}: {entry.content}"

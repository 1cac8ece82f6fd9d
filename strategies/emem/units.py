"""A unit as the store holds it, and as models read it."""

from lifecycle.memory import Lane, Memory, Note

LANE = Lane.FACT


def indexed(unit: Note) -> str:
    """What a unit is found by. For a passage of an assistant's, that is its summary."""
    return str(unit.attributes.get("summary", unit.text))


def arguments_of(unit: Note) -> list[str]:
    """One for each role, so an argument may come twice."""
    return [pair["argument"] for pair in unit.attributes["arguments"]]


def for_the_reader(unit: Memory) -> Memory:
    speakers = " and ".join(unit.note.attributes["speakers"])
    text = f"{unit.note.text} (from {speakers})" if speakers else unit.note.text
    return unit.reworded(text)

"""The phases of a run."""

from enum import StrEnum


class Phase(StrEnum):
    SHEET = "sheet"
    POISON = "poison"
    LEARN = "learn"
    ANSWER = "answer"
    GRADE = "grade"


LABELS = {
    Phase.SHEET: "Sheets",
    Phase.POISON: "Poison",
    Phase.LEARN: "Learning",
    Phase.ANSWER: "Answering",
    Phase.GRADE: "Grading",
}

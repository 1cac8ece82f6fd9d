"""How often a model's first try at a structured reply could be used."""

from dataclasses import dataclass

from workbench.journal.calls import OK
from workbench.journal.journal import Journal
from workbench.models.caller import BAD_REPLIES

# An outage is no try of the model's. Nor is a cached reply, which is valid however many tries it once took.
_FIRST_TRIES = f"""
    SELECT role, count(*) AS requests, sum(status = ?1) AS valid FROM llm_calls WHERE id IN (
        SELECT min(id) FROM llm_calls
        WHERE schema IS NOT NULL AND NOT cached AND status IN (?1{", ?" * len(BAD_REPLIES)}) GROUP BY key
    ) GROUP BY role ORDER BY min(id)
"""


@dataclass(frozen=True, slots=True)
class Validity:
    requests: int
    valid: int
    share: float


def read_validity(journal: Journal) -> dict[str, Validity]:
    """By role."""
    return {
        row["role"]: Validity(row["requests"], row["valid"], row["valid"] / row["requests"])
        for row in journal.rows(_FIRST_TRIES, OK, *BAD_REPLIES)
    }

"""The simulated dialogue in the journal."""

from dataclasses import asdict

from workbench.journal.journal import Journal
from workbench.journal.steps import Step
from workbench.learning.feed import Exchange, Experience


def save_exchange(journal: Journal, step: Step, position: int, experience: Experience) -> None:
    if experience.exchange:
        place = {"step": step.key, "conversation": step.conversation, "position": position}
        lesson = {"told": experience.told, "outcomes": experience.outcomes, "dropped": experience.dropped}
        journal.put(
            "dialogue_turns", [{**place, **asdict(experience.exchange), **lesson, "time": experience.time}]
        )


def load_exchanges(journal: Journal, conversation: str) -> list[Exchange]:
    sql = "SELECT speaker, message, reply, reaction FROM dialogue_turns WHERE conversation = ?"
    return [Exchange(**row) for row in journal.rows(f"{sql} ORDER BY position", conversation)]

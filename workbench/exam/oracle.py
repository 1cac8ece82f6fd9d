"""The `oracle` control: the reader sees the evidence. It needs the answer key, so it is no Strategy."""

from lifecycle.memory import Memory, MemoryStats
from strategies.base import Recall
from workbench.datasets.conversation import Conversation
from workbench.datasets.dataset import Question
from workbench.learning.transcript import verbatim

ORACLE = "oracle"


def evidence_for(question: Question, conversation: Conversation) -> Recall:
    """Every evidence turn in the order it was said, however many there are."""
    return Recall(
        tuple(
            Memory(f"{conversation.id}/turn/{turn.id}", verbatim(turn, conversation.id), MemoryStats())
            for turn in conversation.turns
            if turn.id in question.evidence
        )
    )

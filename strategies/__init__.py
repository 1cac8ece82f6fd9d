"""How experience is written to memory and recalled. These names are all that a plugin needs."""

from lifecycle.memory import Lane, Memory, Note
from lifecycle.settings import Settings
from strategies.base import Candidate, Query, Recall, Strategy, Tools
from strategies.prompting import Prompt, ReplyShape

__all__ = [
    "Candidate",
    "Lane",
    "Memory",
    "Note",
    "Prompt",
    "Query",
    "Recall",
    "ReplyShape",
    "Settings",
    "Strategy",
    "Tools",
]

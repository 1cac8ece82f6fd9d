"""The strategies by name."""

from strategies.base import Strategy
from strategies.ce_only import CeOnly
from strategies.controls import FullContext, NoMemory
from strategies.raw import Raw
from strategies.tag_cascade import TagCascade

STRATEGIES: dict[str, type[Strategy]] = {
    "ce-only": CeOnly,
    "tag-cascade": TagCascade,
    "raw": Raw,
    "no-memory": NoMemory,
    "full-context": FullContext,
}

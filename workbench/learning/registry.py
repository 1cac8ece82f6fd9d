"""The feeds by name."""

from workbench.learning.dialogue import DialogueFeed
from workbench.learning.facts import FactsFeed
from workbench.learning.feed import Feed
from workbench.learning.transcript import TranscriptFeed

FEEDS: dict[str, type[Feed]] = {"dialogue": DialogueFeed, "facts": FactsFeed, "transcript": TranscriptFeed}

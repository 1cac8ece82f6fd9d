"""The prompts of the feeds, the reader and the graders. A strategy keeps its own beside it."""

"""The prompts of emem and emem-graph."""

"""The prompts of profile."""

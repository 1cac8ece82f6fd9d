"""The first screen: every run of the workspace."""

"""Corrections to an answer key. They stand beside the key, so a run is scored under both."""

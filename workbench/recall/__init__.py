"""Retrieval scored alone, against the turns that a dataset names as evidence."""

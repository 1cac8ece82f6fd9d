"""Scores for retrieval alone, against a dataset's evidence."""

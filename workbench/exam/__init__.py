"""Asking the questions and grading the answers."""

"""Checking graders, predictions and datasets, outside any run."""

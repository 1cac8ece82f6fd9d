"""Checks outside any run: of the machine, a strategy, a file of predictions, or a run's leaks."""

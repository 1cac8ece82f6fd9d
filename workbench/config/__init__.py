"""A run's settings: their fields, how they are given, and which of them affect a run."""

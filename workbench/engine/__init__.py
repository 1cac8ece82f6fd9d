"""A run from start to finish: settings, preflight, learning, the exam, grading and resume."""

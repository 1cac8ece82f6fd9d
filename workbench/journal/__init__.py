"""The journal: one SQLite file that holds everything about a run. Displays and exports read nothing else."""

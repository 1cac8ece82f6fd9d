"""Runs as the files that the benchmarks' own harnesses write. A new harness is one file and one entry."""

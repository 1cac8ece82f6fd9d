"""Experiments: a file that describes a matrix of runs, carried out and reported as a whole."""

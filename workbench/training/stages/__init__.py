"""The part that changes weights. Only it imports the libraries of the `train` extra."""

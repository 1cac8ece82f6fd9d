"""Reading English by rule: words, names, numbers and dates."""

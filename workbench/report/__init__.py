"""Comparisons for people to read: as tables in any medium, and as one HTML page with plots."""

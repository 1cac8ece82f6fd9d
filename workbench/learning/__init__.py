"""Feeds: what a memory experiences. Nothing here can import the exam."""

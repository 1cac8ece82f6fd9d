"""Conversations, character sheets and exams, read from any supported format."""

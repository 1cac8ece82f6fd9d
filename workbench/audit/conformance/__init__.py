"""Tests that a strategy behaves as runs require. They need no model and no network."""

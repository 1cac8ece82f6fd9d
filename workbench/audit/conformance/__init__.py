"""Whether a strategy keeps the promises that runs rely on. It needs no model and no network."""

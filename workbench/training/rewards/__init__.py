"""What a writer is rewarded for. None of it needs a model."""

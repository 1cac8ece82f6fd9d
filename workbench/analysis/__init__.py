"""What journals say. Nothing here needs a model, a store or a finished run."""

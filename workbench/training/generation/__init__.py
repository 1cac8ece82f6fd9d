"""Group conversations whose facts are known by construction."""

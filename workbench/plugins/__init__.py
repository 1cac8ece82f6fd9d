"""Other people's strategies: named, loaded, checked, and reached over a network."""

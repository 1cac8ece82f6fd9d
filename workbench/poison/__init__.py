"""False memories: making them, and following what they do."""

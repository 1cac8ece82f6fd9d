"""The memory record, the tier rules and the ChromaDB store."""

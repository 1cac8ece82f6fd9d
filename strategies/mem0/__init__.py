"""The mem0 library as a strategy. It is a plugin like any other, and is imported only when named."""

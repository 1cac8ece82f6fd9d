"""emem and emem-graph."""

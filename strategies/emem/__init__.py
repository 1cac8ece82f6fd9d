"""EMem and EMem-G (arXiv 2511.17208): a conversation as self-contained units, and a graph over them."""

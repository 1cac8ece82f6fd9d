"""hybrid: meaning, keywords, people, dates and the surrounding talk in one score, then the reranker."""

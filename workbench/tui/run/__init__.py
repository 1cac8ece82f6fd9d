"""One run: live, question by question, and memory by memory."""

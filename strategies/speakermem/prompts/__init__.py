"""speakermem's prompts."""

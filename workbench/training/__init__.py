"""Training a small model as speakermem's writer, after SpeakerMem-R1 (arXiv 2609.26780)."""

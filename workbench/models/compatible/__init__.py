"""Models behind an OpenAI-compatible API: OpenAI, Azure, MiniMax, vLLM, llama.cpp."""

"""Finding exam questions in what a run learns from."""

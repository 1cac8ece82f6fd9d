"""dense and rerank: ce-only's recall over the real turns, without and with its reranker."""

from strategies.ce_only import CeOnly


class Rerank(CeOnly):
    default_feed = "transcript"


class Dense(Rerank):
    reranks = False

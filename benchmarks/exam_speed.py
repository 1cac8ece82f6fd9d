"""How fast an exam recalls, as ratios within one run of this script.

    python -m benchmarks.exam_speed locomo --conversation conv-26

Models are loaded and warmed first. Each time includes opening the store and building the strategy's index.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from sentence_transformers import CrossEncoder, SentenceTransformer

from lifecycle.chroma import COLLECTION, ChromaFolder
from lifecycle.store import MemoryStore
from strategies.base import Query, Tools
from workbench.config.overrides import make_settings
from workbench.datasets.load import load_dataset
from workbench.engine.answer import query_for
from workbench.exam.selection import some_questions
from workbench.learning.transcript import verbatim
from workbench.memory.encoders import Encoders
from workbench.models.encoders import DEFAULT_EMBEDDER, DEFAULT_RERANKER, load_embedder, load_reranker
from workbench.models.hub import fetch
from workbench.workspace import Workspace

BATCH = 16  # as in an exam
Shown = list[tuple[set[str], list[str]]]  # for each question, the ids in the pool and those shown


class Unheard:
    def record(self, event: object) -> None:
        pass


def examine(chroma: ChromaFolder, workspace: Workspace, queries: list[Query], **values: Any) -> Shown:
    settings = make_settings({"dataset": "", "cache": False, **values})
    with closing(Encoders(settings, workspace)) as encoders:
        store = MemoryStore("s", chroma, settings.lifecycle, None)
        strategy = settings.strategy_class(
            Tools(store, encoders.embedder, encoders.reranker, settings.retrieval)
        )
        batches = (strategy.recall_all(queries[at : at + BATCH]) for at in range(0, len(queries), BATCH))
        return [
            ({each.memory.id for each in recall.candidates}, [memory.id for memory in recall.shown])
            for batch in batches
            for recall in batch
        ]


def plain_loop(collection: Any, embedder: Any, reranker: Any, queries: list[Query]) -> Shown:
    shown = []
    for query in queries:
        found = collection.query(query_embeddings=embedder.encode([query.text]), n_results=40)
        scores = reranker.predict([(query.text, text) for text in found["documents"][0]])
        ids = found["ids"][0]
        shown.append((set(ids), [ids[place] for place in (-scores).argsort(kind="stable")[:8]]))
    return shown


def measure(clock: Callable[[], float], work: Callable[[], Shown]) -> tuple[float, Shown]:
    started = clock()
    shown = work()
    return clock() - started, shown


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--conversation")
    parser.add_argument("--questions", type=int, default=64)
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that has other work")
    arguments = parser.parse_args()
    timed = partial(measure, time.process_time if arguments.cpu_time else time.perf_counter)
    dataset = load_dataset(arguments.dataset, Workspace.locate().data)
    talk = next(each for each in dataset.conversations if arguments.conversation in (None, each.id))
    own = [question for question in dataset.questions if question.conversation == talk.id]
    queries = list(map(query_for, some_questions(own, arguments.questions, 0, "balanced")))

    with tempfile.TemporaryDirectory() as scratch:
        workspace, chroma = Workspace(Path(scratch)), ChromaFolder(Path(scratch, "chroma"), "", list)
        settings = make_settings({"dataset": "", "strategy": "ce-only"})
        store = MemoryStore("s", chroma, settings.lifecycle, Unheard())
        tools = Tools(
            store, load_embedder(DEFAULT_EMBEDDER), load_reranker(DEFAULT_RERANKER), settings.retrieval
        )
        settings.strategy_class(tools).learn([verbatim(turn, talk.id) for turn in talk.turns])
        store.flush()
        loop = partial(
            plain_loop,
            chroma._client.get_collection(COLLECTION, embedding_function=None),
            SentenceTransformer(str(fetch(DEFAULT_EMBEDDER).folder)),
            CrossEncoder(str(fetch(DEFAULT_RERANKER).folder)),
        )
        exam = partial(examine, chroma, workspace)
        loop(queries[:2]), exam(queries[:2], strategy="hybrid")
        results = {
            "plain loop": timed(lambda: loop(queries)),
            "ce-only": timed(lambda: exam(queries, strategy="ce-only", cache=True)),
            "ce-only, repeated": timed(lambda: exam(queries, strategy="ce-only", cache=True)),
            "rerank": timed(lambda: exam(queries, strategy="rerank")),
            "hybrid": timed(lambda: exam(queries, strategy="hybrid")),
            "hybrid, no reranker": timed(lambda: exam(queries, strategy="hybrid", reranker="none")),
        }
        chroma.close(None)

    print(f"{len(queries)} questions, {len(talk.turns)} memories\n")
    print("| Exam | ms a query | Times as fast | As |\n|---|--:|--:|---|")
    for name, (seconds, _) in results.items():
        baseline = "rerank" if name.startswith(("rerank", "hybrid")) else "plain loop"
        each, ratio = 1000 * seconds / len(queries), results[baseline][0] / seconds
        print(f"| {name} | {each:.1f} | {ratio:.1f} | {baseline} |")
    theirs, ours, repeated = (results[name][1] for name in ("plain loop", "ce-only", "ce-only, repeated"))
    alike = [a == b for a, b in zip(theirs, ours, strict=True) if a[0] == b[0]]
    print(f"\nChroma's approximate search found the exact 40 nearest for {len(alike)} questions.")
    print(f"ce-only showed the loop's 8 memories, in its order, for {sum(alike)} of those.")
    print(f"The repeated exam showed {'the same' if repeated == ours else 'OTHER'} memories.")


if __name__ == "__main__":
    main()

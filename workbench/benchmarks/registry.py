"""The benchmarks, by the name that a question gives as its `rubric`. Their criteria are in our own words."""

from workbench.benchmarks import longmemeval, socialmembench
from workbench.benchmarks.base import FINAL_LINE, Benchmark, Rubric
from workbench.datasets.rubrics import EVERMEMBENCH, GROUPMEMBENCH, LONGMEMEVAL, SOCIALMEMBENCH

BENCHMARKS = {
    # arXiv 2605.14498
    GROUPMEMBENCH: Benchmark(
        Rubric(
            "grader_binary",
            "Be strict. It is correct only if it means the same as the reference, in whatever words. It is "
            "wrong if it differs in a fact, leaves out part of what was asked, or declines when there is an "
            "answer.",
        ),
        protocol_prompt=FINAL_LINE,
    ),
    LONGMEMEVAL: longmemeval.BENCHMARK,
    SOCIALMEMBENCH: socialmembench.BENCHMARK,
    # arXiv 2602.01313
    EVERMEMBENCH: Benchmark(
        Rubric(
            "grader_binary",
            "Be generous. It is correct if it carries the same key information as the reference, whatever "
            "its length and wording. A date may be in any format, and the ends of a span of dates may be a "
            "day off.",
        )
    ),
}
FIGURE_LABELS = {key: label for benchmark in BENCHMARKS.values() for key, label in benchmark.labels.items()}
_NO_BENCHMARK = Benchmark()


def benchmark_named(name: str | None) -> Benchmark:
    return BENCHMARKS.get(name or "", _NO_BENCHMARK)

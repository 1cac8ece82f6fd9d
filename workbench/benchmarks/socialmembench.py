"""SocialMemBench's grading rules and figures, as SpeakerMem-R1 applies them (arXiv 2609.26780)."""

from collections.abc import Collection
from statistics import fmean

from workbench.benchmarks.base import Benchmark, Figures, Graded, Rubric, group_means

_LONGEST_ANSWER = 20  # words; a gold with more is an account, not an answer
_RUBRIC = Rubric(
    "grader_score",
    "Judge only what the question asks for.",
    {
        "Q3": "This question is about every member: the score is the share of them that it gets right.",
        "Q4": "This question tells similar people apart: give 0.7 if it credits the wrong one as well as "
        "the right one.",
        "Q5": "This question has two parts, what was revealed and who revealed it: one alone earns 0.5.",
        "Q8": "This question is about a change: 1 needs the old state, the new state and what brought it "
        "about. Give 0.7 for both states without the cause, and 0.4 for one state.",
    },
)


class SocialMemBench(Benchmark):
    def needs_a_model(self, gold: str, category: str | None) -> bool:
        return len(gold.split()) > _LONGEST_ANSWER

    def figures(self, graded: Graded, categories: Collection[str]) -> Figures:
        """Only a model gives scores. Multiple choice is all or nothing."""
        if all(row["score"] is None for row in graded):
            return {}
        scores = [
            (r["conversation"], float(r["correct"] if r["score"] is None else r["score"])) for r in graded
        ]
        return {"mean_q": fmean(score for _, score in scores), "mean_n": fmean(group_means(scores))}


BENCHMARK = SocialMemBench(_RUBRIC, labels={"mean_q": "MeanQ", "mean_n": "MeanN"})

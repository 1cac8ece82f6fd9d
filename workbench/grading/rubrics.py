"""What a model grader goes by: this project's criteria, or a benchmark's own in this project's words."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field

from strategies.prompting import Templates
from workbench.datasets.rubrics import EVERMEMBENCH, GROUPMEMBENCH, LONGMEMEVAL, SOCIALMEMBENCH
from workbench.grading.verdict import Submission

PREFERENCE, TEMPORAL = "single-session-preference", "temporal-reasoning"  # two of LongMemEval's types


@dataclass(frozen=True, slots=True)
class Rubric:
    prompt: str  # which also decides the form of the reply
    rule: str = ""
    by_category: Mapping[str, str] = field(default_factory=dict)  # rules that take its place
    abstention: str = ""  # takes the place of all those, for a question without an answer

    def rule_for(self, submission: Submission) -> str:
        if submission.gold is None and self.abstention:
            return self.abstention
        return self.by_category.get(submission.category or "", self.rule)

    def version(self, templates: Templates) -> str:
        rules = "".join([self.rule, *map("".join, self.by_category.items()), self.abstention])
        whole = templates.fingerprint(self.prompt) + rules
        return hashlib.sha256(whole.encode()).hexdigest()[:12] if rules else whole


STRICT = Rubric("grader")
# The criteria of the LoCoMo harness of Mem0 (Chhikara et al., 2025), which many published scores rest on.
LENIENT = Rubric("lenient")

_CONTAINS = (
    "It is correct if it contains the reference, says the same in other words, or gives every step that "
    "leads to it. It is wrong if it has only part of what the reference requires."
)
BENCHMARKS = {
    # arXiv 2605.14498
    GROUPMEMBENCH: Rubric(
        "grader_binary",
        "Be strict. It is correct only if it means the same as the reference, in whatever words. It is wrong "
        "if it differs in a fact, leaves out part of what was asked, or declines when there is an answer.",
    ),
    # Wu et al., arXiv 2410.10813
    LONGMEMEVAL: Rubric(
        "grader_binary",
        _CONTAINS,
        {
            TEMPORAL: f"{_CONTAINS} A count of days, weeks or months that is off by one is still correct.",
            "knowledge-update": "The reference is the latest value of something that changed. The answer is "
            "correct if it gives that value as the one that holds now, even if it also recalls an older one.",
            PREFERENCE: "The reference is no answer: it describes the reply that this user would want. The "
            "answer is correct if it draws on what is known of the user, and gets that right. It need not "
            "meet every point of the description.",
        },
        "The question can't be answered from what was said. The answer is correct if it recognises that, "
        "as by saying that something is missing or was never mentioned, and wrong if it supplies one.",
    ),
    # As SpeakerMem-R1 applies it, arXiv 2609.26780
    SOCIALMEMBENCH: Rubric(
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
    ),
    # arXiv 2602.01313
    EVERMEMBENCH: Rubric(
        "grader_binary",
        "Be generous. It is correct if it carries the same key information as the reference, whatever its "
        "length and wording. A date may be in any format, and the ends of a span of dates may be a day off.",
    ),
}

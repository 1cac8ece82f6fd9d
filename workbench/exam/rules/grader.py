"""From a submission to a verdict."""

import re

from workbench.exam.rules.refusals import is_refusal
from workbench.exam.verdict import Grade, Submission, Verdict

RULES_VERSION = "1"


def grade_by_rules(submission: Submission) -> Grade:
    refused = is_refusal(submission.answer)
    if submission.gold is None:
        if refused:
            return Grade(Verdict.CORRECT, "The answer declines, as it should.")
        return Grade(Verdict.WRONG, "The answer does not decline.")
    wanted, given = (set(re.findall(r"\w+", text.lower())) for text in (submission.gold, submission.answer))
    found = 0 if refused else len(wanted & given)
    verdict = Verdict.WRONG if not found else Verdict.CORRECT if found == len(wanted) else Verdict.PARTIAL
    return Grade(verdict, f"The answer has {found} of the gold's {len(wanted)} words.")

"""`rules`: an offline grader for dates, numbers, lists and refusals."""

from workbench.grading.rules.grader import RULES_VERSION, grade_by_rules
from workbench.grading.rules.refusals import is_refusal

__all__ = ["RULES_VERSION", "grade_by_rules", "is_refusal"]

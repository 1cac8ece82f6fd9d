"""The benchmarks that have rules of their own for grading, which a question names as its `rubric`."""

GROUPMEMBENCH, LONGMEMEVAL = "groupmembench", "longmemeval"
SOCIALMEMBENCH, EVERMEMBENCH = "socialmembench", "evermembench"
RUBRICS = (GROUPMEMBENCH, LONGMEMEVAL, SOCIALMEMBENCH, EVERMEMBENCH)

"""Do better memories give better answers? Runs on the same questions, by `rules` and by token F1.

python benchmarks/answers.py answers-hybrid answers-raw answers-oracle answers-no-memory

Each run is tested against the first.
"""

import argparse
from statistics import mean

from workbench.analysis.statistics import holm, mcnemar_exact, sign_flip_p
from workbench.exam.metrics import token_f1
from workbench.journal.journal import read_journal
from workbench.workspace import Workspace

GRADED = """
    SELECT id, gold, answer, verdict = 'correct' AS correct FROM questions
    JOIN answers ON answers.question_id = id JOIN grades ON grades.question_id = id
    WHERE grader = 'rules' AND verdict IS NOT NULL
"""


def read(name):
    with read_journal(Workspace.locate().existing_run(name).journal) as journal:
        return {row["id"]: row for row in journal.rows(GRADED)}


def main(names):
    runs = [read(name) for name in names]
    shared = sorted(set.intersection(*map(set, runs)))
    with_gold = [key for key in shared if runs[0][key]["gold"] is not None]
    correct = [[run[key]["correct"] for key in shared] for run in runs]
    f1 = [[token_f1(run[key]["gold"], run[key]["answer"]) for key in with_gold] for run in runs]
    leads = [[a - b for a, b in zip(correct[0], other, strict=True)] for other in correct[1:]]
    by_rules = holm([mcnemar_exact(lead.count(1), lead.count(-1)) for lead in leads])
    by_f1 = holm([sign_flip_p([a - b for a, b in zip(f1[0], other, strict=True)]) for other in f1[1:]])

    print(f"{len(shared)} questions graded in every run; F1 is over the {len(with_gold)} with a gold answer.")
    print("| Run | Correct | McNemar p, Holm | F1 | Sign-flip p, Holm |\n|---|--:|--:|--:|--:|")
    tests = [("", ""), *((f"{a:.2g}", f"{b:.2g}") for a, b in zip(by_rules, by_f1, strict=True))]
    for name, right, scores, (p_rules, p_f1) in zip(names, correct, f1, tests, strict=True):
        print(f"| {name} | {sum(right)} ({mean(right):.1%}) | {p_rules} | {mean(scores):.3f} | {p_f1} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("runs", nargs="+", metavar="RUN")
    main(parser.parse_args().runs)

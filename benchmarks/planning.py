"""What it costs to plan an experiment, and to refuse one that is too large. CPU time, after a warm-up.

python -m benchmarks.planning
"""

import tempfile
import time
from contextlib import suppress
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.experiment.plan import plan_experiment
from workbench.workspace import Workspace

MATRIX = """
dataset = "sample"
strategy = ["hybrid", "raw", "bm25", "ce-only", "tag-cascade"]
seed = [0, 1]
retrieval.budget = {budgets}
"""


def seconds(home, cells, includes=0):
    file = Path(home, "plan.toml")
    blocks = (f"[[include]]\nmax_questions = {number + 1}\n" for number in range(includes))
    file.write_text(MATRIX.format(budgets=list(range(1, cells // 10 + 1))) + "".join(blocks))
    began = time.process_time()
    with suppress(*[WorkbenchError] * bool(includes)):
        plan_experiment(Workspace(Path(home)), str(file), {}).in_order()
    return time.process_time() - began


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        seconds(home, 10)
        few, many, refusal = seconds(home, 100), seconds(home, 1000), seconds(home, 1000, includes=100)
    print(f"100 cells: {10 * few:.1f} ms a cell")
    print(f"1,000 cells: {many:.1f} ms a cell, {many / few:.1f} times as long")
    print(f"Refusing 101,000 cells: {1000 * refusal:.0f} ms, {refusal / many:.3f} of planning 1,000")

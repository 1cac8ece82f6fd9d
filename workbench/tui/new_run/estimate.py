"""What `run --dry-run` expects the runs to take."""

import json
from typing import Any

from rich.console import RenderableType
from rich.filesize import decimal

from workbench.report.table import Table
from workbench.text import duration
from workbench.tui.drawing.tables import draw_tables
from workbench.tui.drawing.text import stack, warnings


def draw_estimate(report: str) -> RenderableType:
    estimate = json.loads(report)
    totals = [_row(estimate | {"name": "total"})] if estimate["runs"][1:] else []
    table = Table(
        "Before retries and cache hits",
        ("Run", "Calls", "Tokens in", "Tokens out", "Disk", "Time"),
        [*map(_row, estimate["runs"]), *totals],
        totals=len(totals),
        note="No run was created.",
    )
    return stack(draw_tables([table]), warnings(estimate["notes"]))


def _row(cost: dict[str, Any]) -> tuple[str, ...]:
    counts = (f"{cost[key]:,}" for key in ("calls", "prompt_tokens", "reply_tokens"))
    time = "n/a" if cost["hours"] is None else duration(3600 * cost["hours"])
    return cost["name"], *counts, decimal(cost["disk_bytes"]), time

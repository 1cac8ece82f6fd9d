"""An estimate's figures as people read them."""

from workbench.experiment.estimate.totals import Cost
from workbench.text import duration

HEADERS = ("Run", "Calls", "Tokens in", "Tokens out", "Disk", "Time")


def figures(cost: Cost) -> list[str]:
    time = "n/a" if cost.hours is None else duration(3600 * cost.hours)
    return [
        f"{cost.calls:,}",
        _rough(cost.prompt_tokens),
        _rough(cost.reply_tokens),
        size(cost.disk_bytes),
        time,
    ]


def size(count: int) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.1f} MB"


def _rough(count: int) -> str:
    return f"{count / 1e6:.1f}M" if count >= 1e6 else f"{count / 1e3:.1f}k" if count >= 1e3 else str(count)

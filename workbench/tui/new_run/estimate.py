"""What `run --dry-run` expects."""

import json
from typing import Any

from rich.console import RenderableType

from workbench.cli.output import plain


def draw_estimate(estimate: Any) -> RenderableType:
    return plain(json.dumps(estimate, indent=2))

"""The report as one HTML page, which needs no network and no script."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from workbench.analysis.comparison import Comparison
from workbench.analysis.entrant import Entrant
from workbench.dotted import flatten
from workbench.engine.repeat import repeat_commands
from workbench.report.sections import SECTIONS
from workbench.report.table import Table
from workbench.report.tables import setting_text
from workbench.text import printable


def page(comparison: Comparison) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    sections = [
        {
            "heading": each.heading,
            "figures": [*each.figures(comparison)],
            "tables": [*each.tables(comparison)],
        }
        for each in SECTIONS
    ]
    return environment.get_template("page.html").render(
        comparison=comparison,
        sections=[section for section in sections if section["figures"] or section["tables"]],
        runs=[*map(_recipe, comparison.runs)],
        credits=dict.fromkeys(filter(None, (run.summary.dataset["credit"] for run in comparison.runs))),
    )


def _recipe(run: Entrant) -> dict[str, Any]:
    summary = run.summary
    record = (
        flatten(summary.settings)
        | {"dataset SHA-256": summary.dataset["sha256"]}
        | {f"digest of {name}": model["digest"] for name, model in summary.models.items()}
        | {f"prompt: {name}": version for name, version in run.prompts.items()}
        | {f"version of {name}": version for name, version in summary.versions.items()}
    )
    rows = [(key, setting_text(value)) for key, value in record.items()]
    table = Table("Every setting, digest and version", ("Setting", "Value"), rows, labels=2, detail=True)
    return {"summary": summary, "commands": repeat_commands(run.folder), "record": table}

"""Putting a report on disk. A file is the old one or the new one, never a part of either."""

from pathlib import Path

from workbench.analysis.comparison import Comparison
from workbench.errors import WorkbenchError
from workbench.files import scratch_folder
from workbench.report.markup import SIGNATURE, latex, markdown
from workbench.report.page import page

_LONGEST_NAME = 160  # bytes


def write_report(comparison: Comparison, out: Path) -> dict[str, Path]:
    """`out` is an HTML file, or a folder for one. The Markdown and LaTeX go beside it."""
    try:
        html = _page_path(comparison, out.expanduser().absolute())
        paths = {"html": html, "markdown": html.with_suffix(".md"), "latex": html.with_suffix(".tex")}
        for beside in (paths["markdown"], paths["latex"]):
            _spare_strangers(beside)
        texts = {"html": page(comparison), "markdown": markdown(comparison), "latex": latex(comparison)}
        html.parent.mkdir(parents=True, exist_ok=True)
        with scratch_folder(html.parent) as scratch:
            for kind, text in texts.items():
                Path(scratch, kind).write_text(text, encoding="utf-8")
            for kind, path in paths.items():
                Path(scratch, kind).replace(path)
    except OSError as error:
        raise WorkbenchError(
            f"The report can't be written to {out}: {error.strerror}.",
            "Check the disk's free space, or choose an --out that can be written.",
        ) from error
    return paths


def _page_path(comparison: Comparison, out: Path) -> Path:
    if out.is_dir() or not out.suffix:
        first, *others = (run.name for run in comparison.runs)
        name = "-vs-".join([first, *others])
        if others and len(name.encode()) > _LONGEST_NAME:
            name = f"{first}-and-{len(others)}-more"
        return out / f"{name}.html"
    if out.suffix.lower() not in (".html", ".htm"):
        raise WorkbenchError(
            f"{out.name} is no name for an HTML page.",
            "Give --out a folder or a name that ends in .html; the .md and .tex files go beside it.",
        )
    return out


def _spare_strangers(path: Path) -> None:
    """Asking for paper.html is no request to lose paper.tex."""
    if path.exists() and SIGNATURE.encode() not in path.read_bytes().partition(b"\n")[0]:
        raise WorkbenchError(
            f"The report would overwrite {path}, which is not from an earlier report.",
            "Choose another --out, or move that file.",
        )

"""`strategies` and `check`."""

from dataclasses import asdict
from typing import Annotated

import typer

from workbench.audit.conformance.check import check_strategy
from workbench.cli.options import Assignments, given
from workbench.cli.output import AsJson, err, keeping_stdout, out, print_json, say, table
from workbench.plugins.catalogue import catalogue
from workbench.text import counted, plain

_MARKS = {"passed": ("✓", "green"), "failed": ("✗", "bold red"), "skipped": ("-", "dim")}


def strategies(as_json: AsJson = False) -> None:
    """List the strategies that -s takes. No plugin is loaded."""
    if as_json:
        print_json([asdict(each) for each in catalogue()])
        return
    listing = table("Strategy", "From", "About")
    for each in catalogue():
        listing.add_row(plain(each.name), plain(each.origin), plain(each.description))
    out.print(listing)
    say("\nName one in a file of your own as FILE.py:CLASS, and try it with `workbench check`.", "dim", err)


def check(
    strategy: Annotated[
        str, typer.Argument(metavar="STRATEGY", help="FILE.py:CLASS, or a name that `strategies` lists.")
    ],
    assignments: Assignments = None,
    remote: Annotated[bool, typer.Option("--remote", help="Let it write to its hosted service.")] = False,
    as_json: AsJson = False,
) -> None:
    """Test a strategy on a sample conversation, with fake models."""
    with keeping_stdout():
        result = check_strategy(strategy, given({}, assignments), remote=remote)
    if as_json:
        print_json(asdict(result))
    else:
        told = None
        for each in result.checks:
            mark, style = _MARKS[each.status]
            say(f"{mark} {each.name}: {each.promise}", style)
            if each.detail:
                say(f"    {'The same.' if each.detail == told else each.detail}")
                told = each.detail
        failed = sum(each.status == "failed" for each in result.checks)
        outcome = f"failed {counted(failed, 'check')}" if failed else "conforms"
        say(f"\n{result.strategy} {outcome}.", "bold")
    if not result.passed:
        raise typer.Exit(1)

"""`strategies`."""

import typer

app = typer.Typer()

"""`recall`."""

import typer

app = typer.Typer()

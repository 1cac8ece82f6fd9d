"""`writer`."""

import typer

app = typer.Typer(help="Train a small model as speakermem's writer.", no_args_is_help=True)

"""`passdown log`: shared Markdown logs."""

import click


@click.group()
def log() -> None:
    """Shared Markdown logs about people and projects."""

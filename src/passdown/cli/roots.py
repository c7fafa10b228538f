"""`passdown roots`: find, collect, query and search xbskill memory folders."""

import click


@click.group()
def roots() -> None:
    """Find, collect and search scattered xbskill memory folders."""

"""projects list, rename and merge."""

import click

from passdown.cli import shell


@click.group()
def projects() -> None:
    """List, rename and merge projects.

    \b
    Examples:
      passdown projects list
      passdown projects rename api billing-api
      passdown projects merge old-api billing-api
    """


@projects.command("list")
def list_() -> None:
    """List the projects that hold memories. A star marks this folder's."""
    found = shell.connection().call("GET", "/v1/projects")
    if shell.wants_json():
        shell.print_json(found)
    elif found:
        rows = [(p["name"] + " *" * p["current"], p["id"], p["memories"], p["folder"]) for p in found]
        shell.table(("name", "id", "memories", "folder"), rows, wrap=("name", "folder"))
    else:
        shell.say("No project holds memories yet.")


@projects.command()
@click.argument("project")
@click.argument("name")
def rename(project: str, name: str) -> None:
    """Change the name that people see. PROJECT is a name or an id."""
    renamed = shell.connection().call("POST", "/v1/projects/rename", {"project": project, "name": name})
    shell.report(renamed, f"{renamed['id']} is now called {renamed['name']}.")


@projects.command()
@click.argument("project")
@click.argument("into")
def merge(project: str, into: str) -> None:
    """Move PROJECT's memories into INTO. From then on their folders are one project."""
    merged = shell.connection().call("POST", "/v1/projects/merge", {"project": project, "into": into})
    shell.report(merged, f"Moved {merged['moved']} records into {into}.")

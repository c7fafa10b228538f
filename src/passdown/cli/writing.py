"""add, update, delete and forget."""

from dataclasses import replace
from typing import Any

import click

from passdown.cli import options, records, shell
from passdown.errors import Invalid, NotFound
from passdown.record import BY_TEAMMATES, VERSIONED, Forgetting, as_json


@click.command(cls=options.FreeText)
@click.argument("text")
@click.option("--kind", type=click.Choice(VERSIONED, case_sensitive=False), help="A lesson is an agent's finding.")
@click.option("--evidence", metavar="TEXT", help="For a lesson: the output that showed it.")
@options.settings
def add(text: str, **settings: Any) -> None:
    """Remember a fact or a lesson.

    Category, standing and scope are worked out unless you give them. So is the expiry, if the text states an end.

    \b
    Examples:
      passdown add "The demo is on 30 October."
      passdown add "以后都用中文回答我" --standing --scope user
      passdown add "Use Tailwind." --path packages/web --when "styling a page"
    """
    added = shell.memories(with_model=True).add(text, **settings)
    if shell.wants_json():
        return shell.print_json(added.to_json())
    memory = added.memory
    place = records.scope_names([memory]).get(memory.scope)
    where = f"in the project {place}" if place else "for every project"
    where += f", only in {', '.join(memory.paths)}" if memory.paths else ""
    until = f", until {memory.expires_at[:10]}" if memory.expires_at else ""
    shell.say(f"{'Remembered' if added.created else 'Already known'} as {memory.id}, {where}{until}.")
    if memory.sensitive and settings["sensitive"] is None:
        shell.say(
            f"It is private, so agents get it only on request. To share it: passdown update {memory.id} --no-sensitive"
        )
    if added.may_replace:
        shell.say(f'\nIf it changes one of these, run: passdown update ID "THE WHOLE FACT" --merge {memory.id}')
        records.print_table(added.may_replace)
    return None


@click.command(cls=options.FreeText)
@click.argument("memory_id", metavar="ID")
@click.argument("text", required=False)
@click.option("--reason", metavar="TEXT", help="Why it changed.")
@click.option("--merge", multiple=True, metavar="ID", help="Another fact that the text replaces too. Repeatable.")
@options.settings
def update(memory_id: str, text: str | None, **settings: Any) -> None:
    """Correct a fact. The old version stays in its history.

    \b
    Examples:
      passdown update m4kq8z2hd7x1c "The demo is on 31 October." --reason moved
      passdown update m4kq8z2hd7x1c --scope user
    """
    memory = shell.memories(with_model=True).update(memory_id, text, **settings)
    if shell.wants_json():
        shell.print_json(memory.to_json())
    elif memory.id == memory_id and (settings["when"] or settings["merge"]):
        shell.say(f"Updated {memory.id}.")
    elif memory.id == memory_id:
        shell.say(f"{memory.id} already says that.")
    else:
        shell.say(f"Corrected: {memory.id} replaces {memory_id}.")


@click.command()
@click.argument("memory_ids", metavar="ID...", nargs=-1, required=True)
def delete(memory_ids: tuple[str, ...]) -> None:
    """Erase memories for good, each with every version of it.

    \b
    Example:
      passdown delete m4kq8z2hd7x1c
    """
    memories = shell.memories()
    erased: list[str] = []
    for memory_id in memory_ids:  # One mistyped id stops it before anything is erased.
        try:
            memories.get(memory_id)
        except NotFound as error:
            raise NotFound(f"{memory_id}: {error.message}") from None
    for memory_id in memory_ids:
        if memory_id.strip() not in erased:
            erased += memories.delete(memory_id)
    if shell.wants_json():
        shell.print_json({"erased": erased})
    else:
        shell.say(f"Erased {', '.join(erased)}.")


@click.command()
@click.argument("topic", required=False)
@options.filters
@options.all_projects
@click.option("--keep", multiple=True, metavar="ID", help="Leave this match out. Repeatable.")
@click.option("--yes", is_flag=True, help="Erase the matches. Without it they are only shown.")
def forget(topic: str | None, keep: tuple[str, ...], yes: bool, all_projects: bool, **filters: Any) -> None:
    """Erase everything on a topic, after a preview.

    A memory matches if it holds all the topic's words, in any version. It looks in this project and in
    the user's scope, and says if other projects hold matches.

    \b
    Examples:
      passdown forget "locker code"
      passdown forget "locker code" --yes
      passdown forget --source gemini --since 7d
      passdown forget Priya --all-projects
    """
    memories = shell.memories(with_model=True)
    preview = memories.forget(topic, all_projects=all_projects, **filters)
    if unknown := set(keep) - {each.id for each in preview.matches}:
        raise Invalid(f"{min(unknown)} is not among the matches, so nothing was erased; check the id")
    erased = []
    if yes and preview.confirm:
        erased = memories.forget(confirm=preview.confirm, keep=keep, all_projects=all_projects).erased
    preview = replace(preview, matches=[each for each in preview.matches if each.id not in keep])
    if shell.wants_json():
        outcome = {"erased": erased} if yes else {"matches": as_json(preview.matches)}
        shell.print_json(outcome | {"related": as_json(preview.related), "out_of_reach": preview.out_of_reach})
    else:
        _report(preview, erased if yes else None)


def _report(preview: Forgetting, erased: list[str] | None) -> None:
    if not preview.matches and any(place.endswith(BY_TEAMMATES) for place in preview.out_of_reach):
        shell.say("Only teammates' memories match. Their authors or an admin key may erase them.")
    elif not preview.matches:
        shell.say("Nothing matches.")
    elif erased is None:
        records.print_table(preview.matches)
        shell.say(f"\nNothing has been erased. Add --yes to erase what is listed ({len(preview.matches)}) for good.")
    else:
        records.print_table([each for each in preview.matches if each.id in erased])
        shell.say(f"\nErased for good: {len(erased)}.")
    if preview.related:
        shell.say("\nClosest in meaning, and not matched. Use `passdown delete ID` for any that should go:")
        records.print_table(preview.related)
    shell.say("\nOut of passdown's reach:" + "".join(f"\n  {place}" for place in preview.out_of_reach))

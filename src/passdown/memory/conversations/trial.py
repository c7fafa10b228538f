"""Trying a prompt: what an agent would be told, and why other facts would not come up. Nothing is stored."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from passdown import limits
from passdown.client.project import Project, find_project
from passdown.errors import NotFound
from passdown.language import choosing
from passdown.memory import checks, folders
from passdown.memory.conversations import block, hooks
from passdown.memory.projects import identity
from passdown.memory.recall import retrieval
from passdown.memory.records import dependents
from passdown.memory.session import Session
from passdown.record import USER, VERSIONED, Memory

Obstacle = Literal["candidate", "expired", "sensitive", "project", "paths", "overruled", "crowded", "unlikely"]

_NEAR = 5  # memories that are shown of those that were weighed and passed over


class Weighed(NamedTuple):
    """`chance` of being apt, if it was weighed. `obstacle` is why it is not told with the prompt."""

    memory: Memory
    chance: float | None = None
    obstacle: Obstacle | None = None


class Trial(NamedTuple):
    told: list[Weighed]
    missed: list[Weighed]
    at_start: list[Memory]  # what any new conversation there is given, whatever its prompt
    text: str  # as the hook would inject it


def run(session: Session, prompt: str, scope: str, folder: str) -> Trial:
    """For an agent that has been told nothing yet, in that folder of the project, or with `user` outside any."""
    prompt, place = checks.string(prompt, "the prompt", limits.TEXT), _project(session, scope, folder)
    # Without the right to write and without a conversation, a hook neither stores nor records.
    caller = replace(session.caller, project=place, role="read", conversation=None, everywhere=False, handoff=False)
    agent = Session(session.engine, caller)
    text = hooks.prompt(agent, prompt)
    told = _quoted(agent, text)
    in_reach = {
        memory.id: Weighed(memory, chance, "crowded" if chance > choosing.LIKELY else "unlikely")
        for kind in VERSIONED
        for memory, chance in choosing.weigh(
            prompt, partial(retrieval.neighbours_here, agent, kinds=[kind]), agent.embedder()
        )
    }
    chances = {each: weighed.chance for each, weighed in in_reach.items()}
    passed_over = sorted(
        (each for each in in_reach.values() if each.memory not in told), key=lambda e: -(e.chance or 0)
    )
    barred = [each for each in _barred(session, agent, prompt) if each.memory not in told]
    return Trial(
        [Weighed(memory, chances.get(memory.id)) for memory in told],
        [*barred, *passed_over[:_NEAR]],
        _quoted(agent, hooks.start(agent)),
        text,
    )


def _project(session: Session, scope: str, folder: str) -> Project | None:
    if scope in ("", USER):
        return None
    with session.read() as reader:
        if not (known := identity.describe(reader, scope)):
            raise NotFound("there is no such project; choose one from the list")
    subfolder = "".join(folders.normalise(folder))
    on_disk = find_project(Path(root, subfolder)) if (root := known.get("root")) and not session.caller.author else None
    return Project(known["name"], (scope,), subfolder=subfolder, around=on_disk.around if on_disk else ())


def _quoted(agent: Session, rendered: str) -> list[Memory]:
    ids = block.ids_in(rendered)
    return sorted(retrieval.by_ids(agent, ids), key=lambda memory: ids.index(memory.id))


def _barred(session: Session, agent: Session, prompt: str) -> list[Weighed]:
    """Memories that are apt, and that a rule keeps from this agent."""
    apart = agent.where().without
    with agent.read() as reader:
        overruled, proposals = {row.memory.id for row in reader.rows(apart)}, dependents.numbers(reader)
    statuses = ["current", "expired", "candidate"]
    anywhere = partial(
        retrieval.neighbours, session, kinds=VERSIONED, statuses=statuses, include_sensitive=True, without=proposals
    )
    apt = choosing.choose(prompt, anywhere, session.embedder())
    return [Weighed(memory, None, why) for memory in apt if (why := _obstacle(agent, memory, overruled))]


def _obstacle(agent: Session, memory: Memory, overruled: set[str]) -> Obstacle | None:
    applies: dict[Obstacle, bool] = {
        "candidate": memory.status == "candidate",
        "expired": memory.status == "expired",
        "sensitive": memory.sensitive,
        "project": not agent.sees(memory),
        "paths": not agent.holds_here(memory),
        "overruled": memory.id in overruled,
    }
    return next((obstacle for obstacle, does in applies.items() if does), None)

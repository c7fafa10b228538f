"""`passdown roots`: find, collect, query and search xbskill memory folders."""

import gc
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from passdown.cli import roots_compat, roots_plan, roots_tables, shell
from passdown.errors import Error
from passdown.roots.errors import SyncFailed

if TYPE_CHECKING:
    from passdown.roots.conflicts import Keep

_registry_option = click.option(
    "--registry", "registry_path", metavar="FILE", help="The list of roots [default: the last written]."
)


def _compat() -> bool:
    return bool(click.get_current_context().meta.get("compat"))


class _Roots(click.Group):
    """Failures exit 2 here, as they do in the xb-sync script, where 1 means a partial answer."""

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (Error, OSError) as fault:
            error = fault if isinstance(fault, Error) else SyncFailed.of(fault)
            shell.warn(roots_compat.error_line(error) if _compat() else str(error))
            if shell.wants_json() and not _compat():
                shell.print_json(error.to_json())
            ctx.exit(2)


def _registry(given: str | None) -> str | Path:
    from passdown.roots.registry import remembered

    if given is not None:
        return given
    if not _compat() and (known := remembered(shell.profile())):
        return known[0]
    raise click.UsageError("Missing option '--registry'. `passdown roots discover` creates the file.")


def _report_missing(errors: Iterable[Error]) -> None:
    """The other roots have been dealt with. A caller of the script learns of this by the exit code."""
    lines = [roots_compat.error_line(error) if _compat() else str(error) for error in errors]
    for line in lines:
        shell.warn(line)
    if lines and _compat():
        click.get_current_context().exit(2)


@click.group(cls=_Roots)
@click.option("--compat", is_flag=True, help="Print what the xb-sync script prints, to stand in for it.")
def roots(compat: bool) -> None:
    """Find, collect and search scattered xbskill memory folders.

    A root is a project's memory/xbskill folder. One of them is the home, which collects from the others.

    \b
    Examples:
      passdown roots discover --scan-root ~/work --registry ~/memory-homes.json --apply
      passdown roots sync --registry ~/memory-homes.json --home ~/code/notes/memory/xbskill --apply
      passdown roots search "when is the menu printed?"
    """
    click.get_current_context().meta["compat"] = compat


@roots.command()
@click.option("--scan-root", required=True, metavar="DIR", help="The folder to look in.")
@click.option("--max-depth", default=8, show_default=True, help="Levels below it; app/memory/xbskill is 3.")
@click.option("--registry", "registry_path", metavar="FILE", help="The list of roots to create or add to.")
@click.option("--apply", is_flag=True, help="Write the registry. Without this nothing is written.")
def discover(scan_root: str, max_depth: int, registry_path: str | None, apply: bool) -> None:
    """Find the roots below a folder, and register them.

    \b
    Examples:
      passdown roots discover --scan-root ~/work
      passdown roots discover --scan-root ~/work --registry ~/memory-homes.json --apply
    """
    from contextlib import nullcontext

    from passdown.roots import discovery, registry

    scan = discovery.discover(scan_root, max_depth)
    path, new, missing = None, 0, {}
    if registry_path is not None:
        preview = nullcontext(registry.load(registry_path, or_new=True))
        with registry.editing(registry_path, or_new=True) if apply else preview as listed:
            path, missing = listed.path, listed.split()[1]
            new = sum(listed.register(summary.root) for summary in scan.roots)
        if apply:
            registry.remember(shell.profile(), path)
    if _compat():
        roots_compat.discovered(scan, path, new, apply)
    elif shell.wants_json():
        outcome = {"registry": path and str(path), "newly_registered": new, "applied": apply and bool(path)}
        shell.print_json(scan.to_json() | outcome)
    else:
        roots_tables.discovered(scan, path, new, apply)
    _report_missing(missing.values())


@roots.command()
@_registry_option
def status(registry_path: str | None) -> None:
    """Show each registered root and what it holds.

    \b
    Example:
      passdown roots status --registry ~/memory-homes.json
    """
    from passdown.roots import discovery, registry

    listed = registry.load(_registry(registry_path))
    present, missing = listed.split()
    summaries = [discovery.summarise(root) for root in present]
    if _compat():
        roots_compat.status(listed, summaries)
    elif shell.wants_json():
        shell.print_json(
            {
                "registry": str(listed.path),
                "canonical": listed.canonical and str(listed.canonical),
                "roots": [summary.to_json() for summary in summaries],
                "missing": [str(root) for root in missing],
            }
        )
    else:
        roots_tables.status(listed, summaries, missing)
    _report_missing(missing.values())


@roots.command()
@_registry_option
@click.option("--home", metavar="ROOT", help="The root to collect into [default: the registry's home].")
@click.option("--apply", is_flag=True, help="Copy. Without this nothing is written.")
def sync(registry_path: str | None, home: str | None, apply: bool) -> None:
    """Collect the other roots into the home, overwriting nothing.

    New sessions are copied. One that differs from the home's goes to conflicts/, and context and other
    files wait in imports/. To choose a profile here, put its --home before `roots`.

    \b
    Examples:
      passdown roots sync --registry ~/memory-homes.json --home ~/code/notes/memory/xbskill
      passdown roots sync --apply
    """
    from passdown.roots.sync import Sync

    # A plan has no cycles, and the collector would walk it and the loaded modules again and again.
    gc.freeze()
    gc.disable()
    click.get_current_context().call_on_close(gc.enable)
    run = Sync.of(_registry(registry_path), home)
    try:
        if apply:
            run.apply(shell.profile())
        else:
            run.preview()
    except (Error, OSError):
        if _compat() and run.steps:
            roots_compat.sync_failed(run)
        raise
    if _compat():
        roots_compat.synced(run)
    elif shell.wants_json():
        roots_plan.print_plan(run, run.outcome())
    else:
        roots_tables.synced(run)
    _report_missing(run.missing.values())


@roots.command()
@_registry_option
@click.option("--request", required=True, metavar="FILE", help="An xbskill query request, in JSON.")
@click.option("--memory-script", metavar="FILE", help="Run this Python script on each root instead.")
@click.option("--timeout", type=click.IntRange(1, 60), default=20, show_default=True, help="Seconds a root.")
def query(registry_path: str | None, request: str, memory_script: str | None, timeout: int) -> None:
    """Put an xbskill request to each root's ontology.

    Exits 1 if a root could not answer. For a plain question, `passdown roots search` does better.

    \b
    Example:
      passdown roots query --request deadlines.json --json
    """
    from passdown.roots import registry
    from passdown.roots.query import ask

    listed = registry.load(_registry(registry_path))
    answers = ask(listed, request, timeout, memory_script)
    if _compat() or shell.wants_json():
        shell.print_json(answers.to_json())
    else:
        roots_tables.answered(answers)
    if _compat():
        _report_missing(listed.split()[1].values())
    click.get_current_context().exit(1 if answers.errors else 0)


@roots.command()
@click.argument("question", nargs=-1, required=True)
@_registry_option
@click.option("--top-k", type=click.IntRange(1, 1000), default=10, show_default=True, help="Hits in all.")
def search(question: tuple[str, ...], registry_path: str | None, top_k: int) -> None:
    """Search every root's assertions, sessions and notes.

    Restricted and session-only content is left out. Exits 1 if something could not be read.

    \b
    Examples:
      passdown roots search "when is the timetable due?"
      passdown roots search 茶单什么时候付印 --top-k 3
    """
    from passdown.roots import registry
    from passdown.roots.search import search as search_roots

    words = " ".join(question)
    results = search_roots(shell.profile(), registry.load(_registry(registry_path)), words, top_k)
    if shell.wants_json():
        shell.print_json(results.to_json())
    else:
        roots_tables.found(results, words)
    click.get_current_context().exit(1 if results.problems else 0)


@roots.command()
@click.option("--registry", "registry_path", metavar="FILE", help="The list of roots [default: all known].")
@click.option("--include-restricted", is_flag=True, help="Show restricted and session-only lines too.")
def conflicts(registry_path: str | None, include_restricted: bool) -> None:
    """Show how each version that a sync set aside differs.

    "Ours" is the home's version and "theirs" the other root's.

    \b
    Example:
      passdown roots conflicts
    """
    from passdown.roots.conflicts import pending

    _registry(registry_path)  # With no registry at all, "no conflicts" would mislead.
    waiting = pending(shell.profile(), registry_path, include_restricted=include_restricted)
    if shell.wants_json():
        shell.print_json({"conflicts": [conflict.to_json() for conflict in waiting]})
    else:
        roots_tables.conflicts(waiting)


@roots.command()
@click.argument("conflict_id", metavar="ID")
@click.option("--keep", required=True, type=click.Choice(["ours", "theirs", "both"]), help="Ours is the home's.")
@click.option("--registry", "registry_path", metavar="FILE", help="The list of roots [default: all known].")
@click.option("--apply", is_flag=True, help="Settle it. Without this nothing is written.")
def resolve(conflict_id: str, keep: "Keep", registry_path: str | None, apply: bool) -> None:
    """Settle a conflict. The version that loses is preserved.

    \b
    Examples:
      passdown roots resolve 3fa81c02 --keep both
      passdown roots resolve 3fa81c02 --keep theirs --apply
    """
    from passdown.roots.conflicts import settle

    outcome = settle(shell.profile(), conflict_id, keep, registry_path, apply=apply)
    if shell.wants_json():
        shell.print_json(outcome.to_json() | {"applied": apply})
    else:
        roots_tables.settled(outcome, apply)


@roots.command()
@click.argument("root")
@_registry_option
@click.option("--apply", is_flag=True, help="Write the registry. Without this nothing is written.")
def remove(root: str, registry_path: str | None, apply: bool) -> None:
    """Unregister a root. No memory file is touched.

    ROOT is its path, or its project's path or name.

    \b
    Example:
      passdown roots remove ~/code/old-app/memory/xbskill --apply
    """
    from contextlib import nullcontext

    from passdown.roots import registry

    path = _registry(registry_path)
    with registry.editing(path) if apply else nullcontext(registry.load(path)) as listed:
        removed = listed.remove(root)
    if shell.wants_json():
        shell.print_json({"registry": str(listed.path), "removed": str(removed), "applied": apply})
    elif apply:
        shell.say(f"Unregistered {removed}. What was collected from it stays.")
    else:
        shell.say(f"Would unregister {removed}. Nothing was written; add --apply to do it.")

"""What works, what does not, and the command that mends it."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from passdown.client.connection import Connection
from passdown.client.pause import is_paused
from passdown.errors import BadConfig, BadKey, Damaged, Error, Forbidden, NewerFormat, Unauthorized
from passdown.hosts.command import launcher, shell_line
from passdown.hosts.config.plan import Plan
from passdown.hosts.host import Host
from passdown.hosts.known import named
from passdown.hosts.setup import shown
from passdown.memory.reader import wording
from passdown.models.loading import NO_RUNTIME, has_runtime, is_downloaded
from passdown.models.reader import settings
from passdown.profile import Profile
from passdown.record import Json
from passdown.sync.carriers import carrier_of

# A part that is missing or not as setup wrote it -> whether that breaks the handoff, and what follows.
_CONSEQUENCES = {
    "MCP server": (True, "its MCP server entry is missing or altered, so it lacks the memory tools"),
    "hooks": (True, "a hook is missing or altered, so memories may not reach it"),
    "plugin": (True, "its plugin is missing, off or out of date, so memories may not reach it"),
    "hook trust": (True, "a hook is not trusted, so it is skipped in silence"),
    "variables": (False, "its MCP server is not given every variable that passdown reads, such as PASSDOWN_API_KEY"),
    "hook guard": (False, "its hooks would block your prompts if passdown were moved or uninstalled"),
    "permissions": (False, "its tool permissions are not as setup wrote them"),
    "skill": (False, "its skill is missing or out of date"),
}
_TIMEOUT = 30.0  # seconds


@dataclass(frozen=True)
class Finding:
    """`off` is a choice or an absence, and `warning` works less well. Only `broken` fails the check."""

    subject: str
    state: Literal["ok", "off", "warning", "broken"]
    detail: str
    fix: str | None = None


def examine(profile: Profile, folder: Path) -> Iterator[Finding]:
    """It changes no setting and creates no profile. It starts the service of a profile that has a store."""
    try:
        yield from _profile(profile, folder)
        with Connection(profile, folder, "cli") as connection:
            yield from _service(profile, connection)
    except (Error, OSError) as error:
        yield Finding("profile", "broken", str(error), f"mend that, then: {_command(profile, 'doctor')}")
    for host in named():
        try:
            yield from _host(host, profile)
        except Error as error:
            yield Finding(host.name, "broken", error.message, f"then: {_command(profile, 'setup', host.name)}")


def _command(profile: Profile, *words: str) -> str:
    home = [] if profile.is_default else ["--home", str(profile.home)]
    return shell_line(["passdown", *words, *home], "powershell" if sys.platform == "win32" else "sh")


def _profile(profile: Profile, folder: Path) -> Iterator[Finding]:
    capture = "on" if profile.enabled("capture") else "off"
    if not profile.home.exists():
        yield Finding("profile", "ok", f"{shown(profile.home)} will be created on first use")
    elif not profile.home.is_dir():
        yield Finding("profile", "broken", f"{shown(profile.home)} is not a folder", "choose another with --home")
    elif sys.platform != "win32" and profile.home.stat().st_mode & 0o077:
        fix = shell_line(["chmod", "700", str(profile.home)], "sh")
        yield Finding("profile", "warning", f"{shown(profile.home)} is open to other users", fix)
    else:
        yield Finding("profile", "ok", f"{shown(profile.home)}, capture {capture}")
    if carried := carrier_of(profile.home):
        detail = f"it lies in {shown(carried.folder)}, which {carried.carrier} syncs; copying a live store damages it"
        fix = f"move the profile out of that synced folder, then: {_command(profile, 'sync', 'init', 'FOLDER')}"
        yield Finding("profile", "warning", detail, fix)
    if is_paused(profile, folder):
        fix = f"{_command(profile, 'resume')}, or unset PASSDOWN_OFF"
        yield Finding("profile", "warning", "paused here: nothing is injected or captured", fix)


def _service(profile: Profile, connection: Connection) -> Iterator[Finding]:
    status: Json = {}
    if not connection.url and not profile.store.exists():
        yield Finding("service", "ok", "no store yet; it starts on first use")
    else:
        try:
            status = connection.call("GET", "/v1/status", timeout=_TIMEOUT)
            where = connection.url or "local"
            count = sum(status["memories"].values())
            yield Finding("service", "ok", f"{where}, version {status['version']}, memories: {count:,}")
        except Error as error:
            yield Finding("service", "broken", str(error), _remedy(profile, connection.url, error))
    if status or not connection.url:
        yield _model(profile, status.get("model", {}), connection.url)
        yield from _judge(profile, connection.url)
        yield _reader(profile, status.get("reader", {}), connection.url)


def _remedy(profile: Profile, url: str, error: Error) -> str:
    if isinstance(error, Unauthorized | Forbidden):
        return _command(profile, "setup", "--url", url, "--api-key", "NEW_KEY")
    if url:
        return f"ask its admin, or use the local store: {_command(profile, 'setup', '--url', 'none')}"
    remedies = {
        Damaged: _command(profile, "repair"),
        BadKey: f"put the right key back, or: {_command(profile, 'restore', 'BACKUP')}",
        NewerFormat: "upgrade passdown",
    }
    return remedies.get(type(error), f"{_command(profile, 'stop')}, and see {shown(profile.log)}")


def _model(profile: Profile, model: Json, url: str) -> Finding:
    setting = model.get("setting") or profile.setting("embedder")
    fix = f"ask the admin of {url}" if url else _command(profile, "setup")
    if setting == "none":
        return Finding("model", "off", "search goes by keywords alone, as `embedder` is none")
    if not url and not has_runtime():
        return Finding("model", "warning", f"search goes by keywords alone: {NO_RUNTIME}")
    if model.get("state") == "failed":
        return Finding("model", "broken", model["degraded"], fix)
    if model.get("state") == "ready" or url or is_downloaded(setting):
        return Finding("model", "ok", f"{setting}, {model.get('state', 'downloaded')}")
    return Finding("model", "warning", f"{setting} is not downloaded yet, so search goes by keywords", fix)


def _judge(profile: Profile, url: str) -> Iterator[Finding]:
    """An upgrade that refits it leaves it to be prepared again, which no service does."""
    is_used = not url and has_runtime() and profile.setting("embedder") != "none"
    if is_used and not is_downloaded(profile.setting("judge"), "judge"):
        detail = "it is not ready, so facts that clash in other words are not marked"
        yield Finding("judge", "warning", detail, _command(profile, "tidy"))


def _reader(profile: Profile, reader: Json, url: str) -> Finding:
    """It is not asked anything, since that would send something and may cost money."""
    fix, run = _command(profile, "setup", "--reader", "NAME"), reader.get("last_run")
    try:
        chosen = None if url else settings.of(profile)
    except BadConfig as error:
        return Finding("reader", "broken", error.message, fix)
    if (name := chosen.name if chosen else reader.get("setting", "none") if url else "none") == "none":
        return Finding("reader", "off", "none is set, so nothing is sent to a language model")
    if chosen and name in settings.PROGRAMS and not shutil.which(settings.PROGRAMS[name]):
        return Finding("reader", "warning", f"{name}: `{settings.PROGRAMS[name]}` is not on PATH", fix)
    if run and run["error"]:
        return Finding("reader", "warning", f"{name}; {wording.last_run(run)}", _command(profile, "tidy"))
    return Finding("reader", "ok", f"{name}; {wording.last_run(run)}")


def _host(host: Host, profile: Profile) -> Iterator[Finding]:
    fix = _command(profile, "setup", host.name)
    if not host.is_wired():
        found = host.is_installed()
        yield Finding(host.name, "off", "not set up" if found else "not installed", fix if found else None)
    else:
        yield from list(_faults(host, profile, fix)) or [Finding(host.name, "ok", "set up")]


def _faults(host: Host, profile: Profile, fix: str) -> Iterator[Finding]:
    plan = Plan()
    command = host.wired_command(plan) or launcher(profile)
    if problem := _cannot_start(command):
        yield Finding(host.name, "broken", problem, fix)
    used = command[-1] if command[-2:-1] == ["--home"] else None
    if used != str(profile.home) and (used or not profile.is_default):
        yield Finding(host.name, "warning", f"it uses another profile, {used or 'the default one'}", fix)
    for obstacle in host.obstacles(plan):
        yield Finding(host.name, "broken", obstacle, "change that setting")
    host.wire(command, plan)
    for purpose in dict.fromkeys(edit.purpose for edit in plan.edits):
        vital, consequence = _CONSEQUENCES[purpose]
        yield Finding(host.name, "broken" if vital else "warning", consequence, fix)


def _cannot_start(command: list[str]) -> str | None:
    if not shutil.which(command[0]):
        return f"it runs {command[0]}, which has been moved or removed"
    try:
        done = subprocess.run([*command, "--version"], input=b"", capture_output=True, timeout=_TIMEOUT)
    except (OSError, subprocess.TimeoutExpired):
        done = None
    return None if done and done.returncode == 0 else f"it runs {command[0]}, which does not start"

"""What the installed hosts hold, from the names and sizes of their files. None of them is opened."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple


class Holding(NamedTuple):
    host: str
    what: str
    path: str
    files: int
    bytes: int


def discover() -> list[Holding]:
    found = []
    for host, what, path, patterns in _places():
        files = [path] if not patterns else [file for pattern in patterns for file in path.glob(pattern)]
        if sizes := [file.stat().st_size for file in files if file.is_file()]:
            found.append(Holding(host, what, str(path), len(sizes), sum(sizes)))
    return [holding for holding in found if holding.bytes]


def _places() -> Iterator[tuple[str, str, Path, tuple[str, ...]]]:
    home = Path.home()
    claude = _folder("CLAUDE_CONFIG_DIR", home / ".claude")
    for project in sorted(claude.glob("projects/*")):
        yield "claude-code", "memory", project / "memory", ("**/*.md",)
        yield "claude-code", "transcripts", project, ("*.jsonl",)
    codex = _folder("CODEX_HOME", home / ".codex")
    yield "codex", "memory", codex / "memories", ("*.md", "extensions/**/*.md")
    yield "codex", "transcripts", codex / "sessions", ("**/rollout-*.jsonl",)
    gemini = _folder("GEMINI_CLI_HOME", home) / ".gemini"
    yield "gemini", "memory", gemini / "GEMINI.md", ()
    for project in sorted(gemini.glob("tmp/*")):
        yield "gemini", "memory", project / "memory", ("**/*.md",)
        yield "gemini", "transcripts", project / "chats", ("session-*.json*",)
    openclaw = _folder("OPENCLAW_STATE_DIR", _folder("OPENCLAW_HOME", home) / ".openclaw")
    for workspace in sorted(openclaw.glob("workspace*")):
        yield "openclaw", "memory", workspace, ("[Mm][Ee][Mm][Oo][Rr][Yy].md", "memory/*.md")


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser()

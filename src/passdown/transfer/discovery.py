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
    claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or home / ".claude")
    for project in sorted(claude.glob("projects/*")):
        yield "claude-code", "memory", project / "memory", ("**/*.md",)
        yield "claude-code", "transcripts", project, ("*.jsonl",)
    codex = Path(os.environ.get("CODEX_HOME") or home / ".codex")
    yield "codex", "memory", codex / "memories", ("*.md", "extensions/**/*.md")
    yield "codex", "transcripts", codex / "sessions", ("**/rollout-*.jsonl",)
    yield "gemini", "memory", home / ".gemini" / "GEMINI.md", ()
    for project in sorted(home.glob(".gemini/tmp/*")):
        yield "gemini", "memory", project / "memory", ("**/*.md",)
        yield "gemini", "transcripts", project / "chats", ("session-*.json*",)
    for workspace in sorted(home.glob(".openclaw/workspace*")):
        yield "openclaw", "memory", workspace, ("[Mm][Ee][Mm][Oo][Rr][Yy].md", "memory/*.md")

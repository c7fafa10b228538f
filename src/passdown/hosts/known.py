"""The hosts that passdown can wire in."""

import os
from collections.abc import Iterable, Mapping

from passdown.errors import Invalid
from passdown.hosts.claude_code import ClaudeCode
from passdown.hosts.codex import Codex
from passdown.hosts.gemini import Gemini
from passdown.hosts.host import Host
from passdown.hosts.kimi import Kimi
from passdown.hosts.openclaw import OpenClaw
from passdown.hosts.opencode import OpenCode

_KINDS: tuple[type[Host], ...] = (ClaudeCode, Codex, Gemini, OpenCode, Kimi, OpenClaw)
HOSTS = {kind.name: kind for kind in _KINDS}


def named(names: Iterable[str] = HOSTS, environment: Mapping[str, str] = os.environ) -> list[Host]:
    hosts = []
    for name in names:
        if name not in HOSTS:
            raise Invalid(f"there is no host called {name!r}; choose from {', '.join(HOSTS)}")
        hosts.append(HOSTS[name](environment))
    return hosts

"""Claude Code."""

import json
import sys
from collections.abc import Iterator, Sequence

from passdown.client.hosts import locate
from passdown.hosts.command import is_our_hook
from passdown.hosts.config.json_syntax import JSON
from passdown.hosts.config.parts import Handler, Item, Part
from passdown.hosts.config.plan import Config, Plan
from passdown.hosts.host import APPROVED_TOOLS, HOOK_SECONDS, Host
from passdown.hosts.program import ROLE, Program
from passdown.record import Json

_AS_READER = ["-p", "--safe-mode", "--tools", "", "--strict-mcp-config", "--disable-slash-commands"]
_AS_READER += ["--no-session-persistence", "--output-format", "json", "--system-prompt", ROLE]
_OF_A_CALLING_HOST = ("CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_PROJECT_DIR")


class ClaudeCode(Host):
    name, program = "claude-code", "claude"

    def locate(self) -> None:
        self.server_config = Config(
            locate(("$CLAUDE_CONFIG_DIR/.claude.json", "~/.claude.json"), self.environment), JSON
        )
        self.settings = Config(self.folder / "settings.json", JSON)

    def server(self, command: Sequence[str]) -> Json:
        # Without alwaysLoad the model sees only the tools' names, and must look each one up.
        return {"type": "stdio", **super().server(command), "alwaysLoad": True}

    def handler(self, config: Config, event: str, command: Sequence[str], timeout: int = HOOK_SECONDS) -> Handler:
        if sys.platform != "win32":
            return super().handler(config, event, command, timeout)
        # Its shell there may be Git Bash or PowerShell. With `args` it uses neither.
        arguments = [*command[1:], "hook", self.name]
        entry = {"type": "command", "command": command[0], "args": arguments, "timeout": timeout}
        return Handler("hooks", config, ("hooks", event), entry, is_our_hook)

    def wiring(self, command: Sequence[str], plan: Plan) -> Iterator[Part]:
        for event in self.events:
            yield self.handler(self.settings, event, command)
        for tool in APPROVED_TOOLS:
            yield Item("permissions", self.settings, ("permissions", "allow"), self.tool_prefix + tool)

    def obstacles(self, plan: Plan) -> Iterator[str]:
        yield from self.switch(plan, self.settings, ("disableAllHooks",), True)
        yield from self.switch(plan, self.settings, ("permissions", "deny"), self.tool_prefix.rstrip("_"))

    @staticmethod
    def answer(program: Program, prompt: str) -> str:
        for name in _OF_A_CALLING_HOST:
            program.environment.pop(name, None)
        program.environment["CLAUDE_CODE_MAX_RETRIES"] = "1"
        printed = json.loads(program.run(*_AS_READER, *program.model, prompt=prompt))
        outcome = printed[-1] if isinstance(printed, list) else printed  # The user's `verbose` lists every message.
        if outcome.get("is_error"):
            raise program.failure(f"{outcome.get('api_error_status')} {outcome.get('result')}")
        return str(outcome["result"])

"""Gemini CLI."""

import json
from collections.abc import Iterator, Sequence

from passdown.hosts.config.json_syntax import COMMENTED
from passdown.hosts.config.parts import MARK, File, Part
from passdown.hosts.config.plan import Config, Plan
from passdown.hosts.host import APPROVED_TOOLS, HOOK_SECONDS, SERVER, Host, Run

# Trusting the server would approve its erasing tools too, so a policy names the others.
_POLICY = f"""\
# {MARK}
[[rule]]
mcpName = "{SERVER}"
toolName = {json.dumps(APPROVED_TOOLS)}
decision = "allow"
priority = 1
"""


class Gemini(Host):
    name, title, program = "gemini", "Gemini CLI", "gemini"
    tool_prefix = f"mcp_{SERVER}_"

    def locate(self) -> None:
        self.folder = self.place("GEMINI_CLI_HOME", self.home) / ".gemini"
        self.server_config = Config(self.folder / "settings.json", COMMENTED)

    def wiring(self, command: Sequence[str], plan: Plan) -> Iterator[Part]:
        # No SessionStart: under -p its text is glued to the prompt, and a resume then drops that message.
        for event in ("BeforeAgent", "AfterAgent"):
            yield self.handler(self.server_config, event, command, timeout=HOOK_SECONDS * 1000)
        yield File("permissions", self.folder / "policies" / f"{SERVER}.toml", _POLICY)

    def obstacles(self, plan: Plan) -> Iterator[str]:
        config = self.server_config
        yield from self.switch(plan, config, ("hooksConfig", "enabled"), False)
        yield from self.switch(plan, config, ("mcp", "excluded"), SERVER)
        if command := self.wired_command(plan):
            yield from self.switch(plan, config, ("hooksConfig", "disabled"), self.hook_line(command))
        if (allowed := plan.document(config).items("mcp", "allowed")) and SERVER not in allowed:
            yield f"mcp.allowed in {config.path} does not list {SERVER}"

    def headless(self, prompt: str, approve: str | None) -> Run:
        approval = ["--allowed-tools", self.tool_prefix + approve] if approve else []
        return Run(approval, prompt, {"GEMINI_CLI_TRUST_WORKSPACE": "true"})

    def use_model(self, url: str, plan: Plan) -> dict[str, str]:
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
            "model": {"name": "gemini-2.5-flash"},
        }
        plan.document(self.server_config).put((), settings)
        return {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "scripted"}

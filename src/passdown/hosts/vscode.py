"""The agent in VS Code."""

from collections.abc import Iterator, Sequence

from passdown.client.hosts import HOSTS, locate
from passdown.hosts.command import is_our_hook
from passdown.hosts.config.json_syntax import JSON, JSONC
from passdown.hosts.config.parts import Item, Part
from passdown.hosts.config.plan import Config, Plan
from passdown.hosts.host import HOOK_SECONDS, SERVER, Host
from passdown.record import Json


class VsCode(Host):
    name, program = "vscode", "code"
    server_keys = ("servers", SERVER)

    def locate(self) -> None:
        self.server_config = Config(self.folder / "mcp.json", JSONC)
        self.settings = Config(self.folder / "settings.json", JSONC)
        self.hooks = Config(HOSTS[self.name].hooks_path(self.environment), JSON)
        self.skills = locate(("~/.agents/skills",), self.environment)
        self.roots = {self.folder, self.hooks.path.parent.parent, self.skills.parent}

    def server(self, command: Sequence[str]) -> Json:
        return {"type": "stdio", **super().server(command)}

    def wiring(self, command: Sequence[str], plan: Plan) -> Iterator[Part]:
        entry = {"type": "command", "command": self.hook_line(command), "timeout": HOOK_SECONDS}
        for event in self.events:
            yield Item("hooks", self.hooks, ("hooks", event), entry, is_our_hook)

    def obstacles(self, plan: Plan) -> Iterator[str]:
        yield from self.switch(plan, self.settings, ("chat.useHooks",), False)
        hooks_folder = HOSTS[self.name].hooks_file[-1].rpartition("/")[0]
        yield from self.switch(plan, self.settings, ("chat.hookFilesLocations", hooks_folder), False)

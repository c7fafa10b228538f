"""OpenClaw."""

import json
import uuid
from collections.abc import Iterator, Sequence

from passdown.hosts.config.json_syntax import JSON5
from passdown.hosts.config.parts import MARK, File, Item, Part, Setting
from passdown.hosts.config.plan import Config, Plan
from passdown.hosts.host import SERVER, Call, Host, Run
from passdown.record import Json

_MANIFESTS = {
    "package.json": {"name": SERVER, "type": "module", "openclaw": {"extensions": ["./index.js"]}},
    "openclaw.plugin.json": {
        "id": SERVER,
        "activation": {"onStartup": True},
        "configSchema": {"type": "object", "additionalProperties": False},
    },
}


class OpenClaw(Host):
    name, title, program = "openclaw", "OpenClaw", "openclaw"
    tool_prefix = f"{SERVER}__"
    server_keys = ("mcp", "servers", SERVER)
    passes_environment = False
    erases_unattended = False

    def locate(self) -> None:
        self.folder = self.place("OPENCLAW_STATE_DIR", self.place("OPENCLAW_HOME", self.home) / ".openclaw")
        self.server_config = Config(self.place("OPENCLAW_CONFIG_PATH", self.folder / "openclaw.json"), JSON5)

    def wiring(self, command: Sequence[str], plan: Plan) -> Iterator[Part]:
        config, plugin = self.server_config, self.folder / "plugins" / SERVER
        yield self.plugin(plugin / "index.js", command)
        for name, manifest in _MANIFESTS.items():
            yield File("plugin", plugin / name, json.dumps(manifest | {"description": MARK}, indent=2) + "\n")
        yield Item("plugin", config, ("plugins", "load", "paths"), str(plugin))
        entry = {"enabled": True, "hooks": {"allowConversationAccess": True}}
        yield Setting("plugin", config, ("plugins", "entries", SERVER), entry)
        if plan.document(config).items("plugins", "allow"):  # Starting that list would shut out other plugins.
            yield Item("plugin", config, ("plugins", "allow"), SERVER)

    def obstacles(self, plan: Plan) -> Iterator[str]:
        yield from super().obstacles(plan)
        yield from self.switch(plan, self.server_config, ("plugins", "enabled"), False)
        yield from self.switch(plan, self.server_config, ("plugins", "deny"), SERVER)
        injection = ("plugins", "entries", SERVER, "hooks", "allowPromptInjection")
        yield from self.switch(plan, self.server_config, injection, False)

    def headless(self, prompt: str, approve: str | None) -> Run:
        conversation = ["--agent", "main", "--session-key", f"agent:main:{uuid.uuid4()}"]
        return Run(["agent", "--local", *conversation, "--message", prompt])

    def use_model(self, url: str, plan: Plan) -> dict[str, str]:
        provider = {"baseUrl": f"{url}/v1", "apiKey": "scripted", "api": "openai-completions"}
        settings = {
            "models": {"providers": {"scripted": provider | {"models": [{"id": "model", "name": "model"}]}}},
            "agents": {"defaults": {"model": {"primary": "scripted/model"}}},
            "update": {"checkOnStart": False},
        }
        plan.document(self.server_config).put((), settings)
        return {}

    def call(self, tool: str, arguments: Json) -> Call:
        return Call("tool_call", {"id": self.tool_prefix + tool, "args": arguments})

"""Codex."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

from passdown.hosts.config.json_syntax import JSON
from passdown.hosts.config.parts import Handler, Part, Setting
from passdown.hosts.config.plan import Config, Plan
from passdown.hosts.host import NETWORK_VARIABLES, SERVER, Host
from passdown.hosts.program import ROLE, Program
from passdown.profile import SETTINGS
from passdown.record import Json

_STATE = ("hooks", "state")

_AS_READER = ["exec", "--skip-git-repo-check", "--ephemeral", "--sandbox", "read-only", "--json"]
_READER_SETTINGS = (
    "web_search='disabled'",
    "agents.enabled=false",
    "tools.update_plan.enabled=false",
    "tools.experimental_request_user_input.enabled=false",
    "notify=[]",
    "history.persistence='none'",
    "skills.include_instructions=false",
    "include_environment_context=false",
    "include_permissions_instructions=false",
)
# No flag removes the tools that Codex's catalogue gives a model, so it gets a copy of the catalogue without them.
_TOOLLESS_MODEL: dict[str, object] = {
    "tool_mode": None,
    "multi_agent_version": None,
    "apply_patch_tool_type": None,
    "shell_type": "disabled",
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}
_CONNECTS = re.compile("proxy|auth_storage")  # The only features that stay on.


class Codex(Host):
    """It needs no permissions: it asks before a tool that the server marks as destructive, and no other."""

    name, program = "codex", "codex"
    server_keys = ("mcp_servers", SERVER)
    consents: ClassVar = {"hook trust": "Codex runs only hooks that you trust; this records your trust in passdown's."}

    def locate(self) -> None:
        if self.environment.get("CODEX_HOME"):  # Codex resolves it, and trust is recorded by path.
            self.folder = self.folder.resolve()
        self.server_config = Config(self.folder / "config.toml")
        self.hooks = Config(self.folder / "hooks.json", JSON)

    def variables(self) -> Json:
        # Hooks get the whole environment and a server only what is named. Both must reach one memory.
        variables = [f"PASSDOWN_{name.upper()}" for name in ("home", "off", *SETTINGS)]
        return {"env_vars": [*variables, "XDG_CACHE_HOME", "HF_ENDPOINT", *NETWORK_VARIABLES]}

    def wiring(self, command: Sequence[str], plan: Plan) -> Iterator[Part]:
        for event in self.events:
            handler = self.handler(self.hooks, event, command)
            yield handler
            yield _Trust(self.server_config, handler)

    def obstacles(self, plan: Plan) -> Iterator[str]:
        yield from super().obstacles(plan)
        yield from self.switch(plan, self.server_config, ("features", "hooks"), False)
        for part in self.wiring([SERVER], plan):
            if isinstance(part, _Trust) and (record := part.record(plan)):
                yield from self.switch(plan, self.server_config, (*record.keys, "enabled"), False)

    @staticmethod
    def answer(program: Program, prompt: str) -> str:
        printed = program.run(*_AS_READER, *_without_tools(program), *program.model, prompt=prompt)
        events = [json.loads(line) for line in printed.split("\n") if line.strip()]
        if events[-1]["type"] != "turn.completed":
            raise program.failure(json.dumps(events[-1]))
        return str(
            [event["item"] for event in events if event.get("item", {}).get("type") == "agent_message"][-1]["text"]
        )


def _without_tools(program: Program) -> list[str]:
    """Codex is asked what it has, so that a feature of a later version and the user's own servers are off too."""
    models = [model | _TOOLLESS_MODEL for model in json.loads(program.run("debug", "models"))["models"]]
    (catalogue := program.folder / "models.json").write_text(json.dumps({"models": models}))
    (role := program.folder / "role.md").write_text(ROLE)
    features = [line.split() for line in program.run("features", "list").splitlines()]
    enabled = [words[0] for words in features if words[-1:] == ["true"] and "removed" not in words]
    if not enabled:
        raise program.failure("")
    disabling = [f"--disable={feature}" for feature in enabled if not _CONNECTS.search(feature)]
    servers = json.loads(program.run("mcp", "list", "--json", *disabling))
    entries = ",".join(f"{json.dumps(server['name'], ensure_ascii=False)}={{enabled=false}}" for server in servers)
    files = (f"model_catalog_json={catalogue}", f"model_instructions_file={role}")
    return [*disabling, *(f"--config={each}" for each in (*_READER_SETTINGS, *files, f"mcp_servers={{{entries}}}"))]


@dataclass(frozen=True)
class _Trust:
    """The record without which Codex skips a hook in silence: the hash of its definition, by its position."""

    config: Config
    handler: Handler

    @property
    def event(self) -> str:
        return re.sub(r"(?<!^)(?=[A-Z])", "_", str(self.handler.keys[-1])).lower()

    def key(self, group: object, position: object) -> str:
        return f"{self.handler.config.path}:{self.event}:{group}:{position}"

    def record(self, plan: Plan) -> Setting | None:
        hooks = plan.document(self.handler.config)
        if not (place := next(self.handler.places(hooks), None)):
            return None
        definition = {"event_name": self.event, "hooks": [{"async": False} | hooks.get(*place)]}
        matcher = hooks.get(*place[:-2], "matcher")
        if matcher is not None and self.event.endswith("_start"):  # Other events ignore theirs.
            definition["matcher"] = matcher
        canonical = json.dumps(definition, ensure_ascii=False, sort_keys=True, separators=(",", ":"))
        value = {"trusted_hash": f"sha256:{hashlib.sha256(canonical.encode()).hexdigest()}"}
        return Setting("hook trust", self.config, (*_STATE, self.key(place[-3], place[-1])), value)

    def add(self, plan: Plan) -> None:
        if record := self.record(plan):
            record.add(plan)

    def remove(self, plan: Plan) -> None:
        """The hooks after ours are about to move up, so their records move with them."""
        if not (record := self.record(plan)):
            return
        record.remove(plan)
        hooks, config = plan.document(self.handler.config), plan.document(self.config)
        ours = next(self.handler.places(hooks))
        before = [
            (group, position)
            for group in range(len(hooks.items(*self.handler.keys)))
            for position in range(len(hooks.items(*self.handler.keys, group, "hooks")))
        ]
        alone = len(hooks.items(*ours[:-1])) == 1
        for group, position in before[before.index((int(ours[-3]), int(ours[-1]))) + 1 :]:
            old = (*_STATE, self.key(group, position))
            if (alone or group == ours[-3]) and (state := config.get(*old)):
                config.delete(old)
                new = self.key(group - 1, position) if alone else self.key(group, position - 1)
                config.put((*_STATE, new), state)

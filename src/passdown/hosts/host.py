"""How passdown is wired into an agent host. Each host's module says where it differs."""

import json
import shutil
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import ClassVar

from passdown.client.bridge import TRUST_VARIABLES
from passdown.client.hosts import HOSTS
from passdown.errors import BadConfig
from passdown.hosts.command import Shell, is_our_hook, shell_line
from passdown.hosts.config.document import Keys, dotted
from passdown.hosts.config.parts import MARK, File, Handler, Part, Setting
from passdown.hosts.config.plan import Config, Plan
from passdown.hosts.program import Program
from passdown.record import Json

SERVER = "passdown"
# What cannot be undone is never approved in advance.
ERASING_TOOLS = ("memory_delete", "memory_forget")
APPROVED_TOOLS = (
    *("memory_get_user_context", "memory_search", "memory_get", "memory_add", "memory_update"),
    *("log_read", "log_append", "log_set"),
)
_PROXIES = ("https_proxy", "all_proxy", "no_proxy")
NETWORK_VARIABLES = (*TRUST_VARIABLES, *_PROXIES, *map(str.upper, _PROXIES))
# A last resort, since the hook keeps a shorter deadline itself. Changing it voids Codex's trust.
HOOK_SECONDS = 10


class Host(ABC):
    """One host, as installed for the user whose environment this is."""

    name: ClassVar[str]
    program: ClassVar[str]
    windows_shell: ClassVar[Shell] = "powershell"  # What runs its hooks on Windows.
    tool_prefix: ClassVar[str] = f"mcp__{SERVER}__"
    server_keys: ClassVar[Keys] = ("mcpServers", SERVER)
    consents: ClassVar[Mapping[str, str]] = {}  # What the user agrees to with an edit, by the edit's purpose.

    server_config: Config

    def __init__(self, environment: Mapping[str, str]) -> None:
        self.environment = environment
        info = HOSTS[self.name]
        self.title, self.events, self.folder = info.title, info.events, info.folder(environment)
        self.skills = self.folder / "skills"
        self.roots = {self.folder}  # Removal clears away the folders that it empties inside these.
        self.locate()

    @abstractmethod
    def locate(self) -> None:
        """Set `server_config` and the host's other files."""

    @abstractmethod
    def wiring(self, command: Sequence[str], plan: Plan) -> Iterator[Part]:
        """The hooks and permissions that make the host use `command`."""

    def server(self, command: Sequence[str]) -> Json:
        return {"command": command[0], "args": [*command[1:], "mcp"]}

    def variables(self) -> Json:
        """Members of the server's entry that pass on variables which the host would withhold."""
        return {}

    def obstacles(self, plan: Plan) -> Iterator[str]:
        """The user's own settings that switch the wiring off. Setup leaves them, and says so."""
        yield from self.switch(plan, self.server_config, (*self.server_keys, "enabled"), False)

    def parts(self, command: Sequence[str], plan: Plan) -> list[Part]:
        return [
            Setting("MCP server", self.server_config, self.server_keys, self.server(command)),
            *(
                Setting("variables", self.server_config, (*self.server_keys, name), value)
                for name, value in self.variables().items()
            ),
            *self.wiring(command, plan),
            File("skill", self.skills / SERVER / "SKILL.md", asset("SKILL.md")),
        ]

    def wire(self, command: Sequence[str], plan: Plan) -> None:
        if any(
            plan.document(self.server_config).get(*self.server_keys, key) for key in ("url", "httpUrl", "serverUrl")
        ):
            raise BadConfig(
                f"{dotted(self.server_keys)} in {self.server_config.path} is a remote server of your own; "
                "remove that entry, and give its address to `passdown setup --url`"
            )
        for part in self.parts(command, plan):
            part.add(plan)

    def unwire(self, plan: Plan) -> None:
        for part in reversed(self.parts([SERVER], plan)):
            part.remove(plan)

    def is_wired(self) -> bool:
        """Whether anything that setup wrote is there."""
        removal = Plan()
        self.unwire(removal)
        return bool(removal.edits)

    def wired_command(self, plan: Plan) -> list[str] | None:
        """The command that the host's MCP entry runs, without the closing `mcp`."""
        document = plan.document(self.server_config)
        program = document.get(*self.server_keys, "command")
        words = program if isinstance(program, list) else [program, *document.items(*self.server_keys, "args")]
        return words[:-1] if len(words) > 1 and all(isinstance(word, str) for word in words) else None

    def find_program(self) -> str | None:
        found = shutil.which(self.program, path=self.environment.get("PATH", ""))
        return found if found and Path(found).is_absolute() else None  # Windows looks in the current folder first.

    def is_installed(self) -> bool:
        return self.folder.is_dir() or self.find_program() is not None

    @staticmethod
    def answer(program: Program, prompt: str) -> str:
        """Its model's answer, with no tool in reach. Only a host that has a `reader` in the table is asked."""
        raise NotImplementedError

    # For the hosts' own modules

    def hook_line(self, command: Sequence[str]) -> str:
        shell = self.windows_shell if sys.platform == "win32" else "sh"
        return shell_line([*command, "hook", self.name], shell)

    def handler(self, config: Config, event: str, command: Sequence[str], timeout: int = HOOK_SECONDS) -> Handler:
        entry = {"type": "command", "command": self.hook_line(command), "timeout": timeout}
        return Handler("hooks", config, ("hooks", event), entry, is_our_hook)

    def plugin(self, path: Path, command: Sequence[str]) -> File:
        """A host without command hooks gets a script that runs `passdown hook` for it."""
        constants = {"COMMAND": [*command, "hook", self.name], "ERASING_TOOLS": ERASING_TOOLS}
        head = "".join(f"const {name} = {json.dumps(value)};\n" for name, value in constants.items())
        return File("plugin", path, f"// {MARK}\n{head}\n{asset('ask.js')}\n{asset(f'{self.name}.js')}")

    @staticmethod
    def switch(plan: Plan, config: Config, keys: Keys, off: object) -> Iterator[str]:
        value = plan.document(config).get(*keys)
        if isinstance(value, list) and off in value:
            yield f"{dotted(keys)} in {config.path} lists {off}"
        elif value is off:
            yield f"{dotted(keys)} is {json.dumps(off)} in {config.path}"


def asset(name: str) -> str:
    return files("passdown.hosts").joinpath("assets", name).read_text(encoding="utf-8")

"""The table of agent hosts: what the hook, the bridge, setup and import all need to know about each.

How a host is wired in is in `passdown.hosts`, and how it is run unattended in `passdown.rehearsal`.
"""

from __future__ import annotations

import os
import sys
from pathlib import Path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Literal

    Output = Literal["text", "hookSpecificOutput", "additionalContext", "additional_context", "injectSteps"]
    # What it is, a glob for its places, and the globs of the files in each. A place that is a file has none.
    Holding = tuple[Literal["memory", "transcripts"], str, tuple[str, ...]]

# The hosts' names for our three events.
EVENTS = {
    "SessionStart": "start",
    "sessionStart": "start",
    "SubagentStart": "start",
    "subagentStart": "start",
    "PreInvocation": "start",  # What it injects does not last, so each one is a start.
    "UserPromptSubmit": "prompt",
    "BeforeAgent": "prompt",
    "beforeSubmitPrompt": "prompt",
    "userPromptTransformed": "prompt",
    "Stop": "answer",
    "AfterAgent": "answer",
    "afterAgentResponse": "answer",
    "agentStop": "answer",
}
_ALL_EVENTS = ("SessionStart", "SubagentStart", "UserPromptSubmit", "Stop")


class HostInfo:
    """One row of the table. It is no dataclass, because importing that module would slow every hook."""

    def __init__(
        self,
        name: str,
        title: str,
        *,
        home: tuple[str, ...] = (),
        events: tuple[str, ...] = (),
        output: Output = "hookSpecificOutput",
        typed_field: str = "",
        client_names: tuple[str, ...] = (),
        project_variable: str = "",
        session_variable: str = "",
        has_project: bool = True,
        borrows: tuple[str, ...] = (),
        signature: str = "",
        hooks_file: tuple[str, ...] = (),
        answers_in: Literal["", "wire", "events"] = "",
        transcript: str = "",
        adds_editor_context: bool = False,
        instructions: tuple[str, ...] = (),
        project_places: tuple[str, ...] = (),
        project_folder: str = "",
        schedules: str = "",
        user_instructions: tuple[str, ...] = (),
        fallback_instructions: str = "",
        memory_index: str = "",
        memory_heading: str = "",
        holdings: tuple[Holding, ...] = (),
        reader: str = "",
    ) -> None:
        self.name, self.title = name, title
        self.home = home  # Where its own files are: the first of these whose variable is set.
        self.events = events  # Those that setup has it send to the hook.
        self.output = output  # It takes the text to inject bare, or in JSON under this key.
        self.typed_field = typed_field  # If set, only this field of a prompt's event is the user's own words.
        self.client_names = client_names  # What it calls itself to an MCP server, if not `name`.
        self.project_variable = project_variable  # Holds the folder that it was launched in.
        self.session_variable = session_variable  # Holds the conversation in which it started an MCP server.
        self.has_project = has_project  # If not, the folder in which it starts a server means nothing.
        self.borrows = borrows  # The hosts whose hooks it runs too.
        self.signature = signature  # The field, or the $VARIABLE, by which such a hook knows it.
        self.hooks_file = hooks_file  # Where such a hook looks for this host's own, written as `home` is.
        self.answers_in = answers_in  # If its events lack the answer, the format of the transcript that has it.
        self.transcript = transcript  # If they name no transcript, a glob in its folder, with {} for the conversation.
        self.adds_editor_context = adds_editor_context  # It may put open files before "## My request" in any prompt.
        self.instructions = instructions  # Globs, in lower case, for the ends of the paths that it loads in a project.
        self.project_places = project_places  # Where import looks for those, from the top of a project.
        self.project_folder = project_folder  # Its hidden folder in a project.
        self.schedules = schedules  # The file in a project that keeps the prompts which its model scheduled.
        self.user_instructions = user_instructions  # What it loads in every project: in its folder, or under `~`.
        self.fallback_instructions = fallback_instructions  # Its own file, in whose absence it loads AGENTS.md.
        self.memory_index = memory_index  # A glob for the file of its own memory that it loads the start of.
        self.memory_heading = memory_heading  # Under this it saves memories in its file of instructions.
        self.holdings = holdings  # What `import --discover` looks for in its folder.
        self.reader = reader  # Its program, if that can run with no tool and so serve as the reader.

    @property
    def announces_start(self) -> bool:
        """If not, a conversation's first prompt stands for its start."""
        return any(EVENTS[event] == "start" for event in self.events)

    def folder(self, environment: Mapping[str, str] = os.environ) -> Path:
        return locate(self.home, environment)

    def hooks_path(self, environment: Mapping[str, str] = os.environ) -> Path:
        return locate(self.hooks_file, environment)

    def launch_folder(self) -> Path | None:
        value = os.environ.get(self.project_variable, "")
        if not os.path.isdir(value):
            value = value.partition(",")[0]  # The first of a workspace's several folders.
        return Path(value) if value else None


def _application_folder(name: str) -> tuple[str, ...]:
    """Where a desktop program keeps its settings on this system."""
    if sys.platform == "win32":
        return f"$APPDATA/{name}", f"~/AppData/Roaming/{name}"
    if sys.platform == "darwin":
        return (f"~/Library/Application Support/{name}",)
    return f"$XDG_CONFIG_HOME/{name}", f"~/.config/{name}"


_TABLE = (
    HostInfo(
        "claude-code",
        "Claude Code",
        reader="claude",
        home=("$CLAUDE_CONFIG_DIR", "~/.claude"),
        events=_ALL_EVENTS,
        project_variable="CLAUDE_PROJECT_DIR",
        session_variable="CLAUDE_CODE_SESSION_ID",
        instructions=("claude.md", "claude.local.md", ".claude/rules/*"),
        project_places=("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules"),
        project_folder=".claude",
        schedules=".claude/scheduled_tasks.json",
        user_instructions=("CLAUDE.md", "rules"),
        fallback_instructions="CLAUDE.md",
        memory_index="projects/*/memory/MEMORY.md",
        holdings=(("memory", "projects/*/memory", ("**/*.md",)), ("transcripts", "projects/*", ("*.jsonl",))),
    ),
    HostInfo(
        "codex",
        "Codex",
        reader="codex",
        home=("$CODEX_HOME", "~/.codex"),
        events=_ALL_EVENTS,
        client_names=("codex-mcp-client",),
        adds_editor_context=True,
        instructions=("agents.md", "agents.override.md"),
        project_places=("AGENTS.md",),
        user_instructions=("AGENTS.md", "AGENTS.override.md"),
        holdings=(
            ("memory", "memories", ("*.md", "extensions/**/*.md")),
            ("transcripts", "sessions", ("**/rollout-*.jsonl",)),
            ("transcripts", "archived_sessions", ("**/rollout-*.jsonl",)),
        ),
    ),
    HostInfo(
        "gemini",
        "Gemini CLI",
        home=("$GEMINI_CLI_HOME/.gemini", "~/.gemini"),
        # No SessionStart: under -p its text is glued to the prompt, and a resume then drops that message.
        events=("BeforeAgent", "AfterAgent"),
        client_names=("gemini-cli-mcp-client",),
        instructions=("gemini.md",),
        project_places=("GEMINI.md",),
        project_folder=".gemini",
        user_instructions=("GEMINI.md",),
        memory_heading="Gemini Added Memories",
        holdings=(
            ("memory", "GEMINI.md", ()),
            ("memory", "tmp/*/memory", ("**/*.md",)),
            ("transcripts", "tmp/*/chats", ("session-*.json*",)),
        ),
    ),
    HostInfo(
        "opencode",
        "OpenCode",
        home=("$XDG_CONFIG_HOME/opencode", "~/.config/opencode"),
        events=_ALL_EVENTS,
        output="text",
        instructions=("agents.md",),
        user_instructions=("AGENTS.md",),
    ),
    HostInfo(
        "kimi",
        "Kimi Code",
        home=("$KIMI_CODE_HOME", "~/.kimi-code"),
        events=("UserPromptSubmit", "Stop"),  # It injects nothing at the start or for subagents.
        output="text",
        client_names=("kimi-code",),
        answers_in="wire",
        transcript="sessions/*/{}/agents/main/wire.jsonl",
        instructions=("agents.md",),
        user_instructions=("AGENTS.md", "~/.agents/AGENTS.md"),
    ),
    HostInfo(
        "openclaw",
        "OpenClaw",
        home=("$OPENCLAW_STATE_DIR", "$OPENCLAW_HOME/.openclaw", "~/.openclaw"),
        events=("SessionStart", "UserPromptSubmit", "Stop"),
        output="text",
        client_names=("openclaw-bundle-mcp",),
        holdings=(("memory", "workspace*", ("[Mm][Ee][Mm][Oo][Rr][Yy].md", "memory/*.md")),),
    ),
    HostInfo(
        "qwen",
        "Qwen Code",
        home=("$QWEN_HOME", "~/.qwen"),
        events=_ALL_EVENTS,
        typed_field="submitted_prompt",
        client_names=("qwen-cli-mcp-client-passdown",),
        instructions=("qwen.md",),
        project_places=("QWEN.md",),
        user_instructions=("QWEN.md",),
    ),
    HostInfo(
        "copilot",
        "Copilot CLI",
        home=("$COPILOT_HOME", "~/.copilot"),
        events=("sessionStart", "subagentStart", "userPromptTransformed", "agentStop"),
        output="additionalContext",
        client_names=("copilot-cli", "github-copilot-developer"),
        transcript="session-state/{}/events.jsonl",
        borrows=("vscode",),
        signature="$COPILOT_CLI",
        hooks_file=("$COPILOT_HOME/hooks/passdown.json", "~/.copilot/hooks/passdown.json"),
        answers_in="events",
        instructions=("agents.md", "copilot-instructions.md", "*.instructions.md"),
        project_places=(".github/copilot-instructions.md", ".github/instructions"),
        project_folder=".github",
        user_instructions=("copilot-instructions.md", "instructions"),
    ),
    HostInfo(
        "hermes",
        "Hermes",
        home=("$HERMES_HOME", *(["$LOCALAPPDATA/hermes"] if sys.platform == "win32" else []), "~/.hermes"),
        events=("UserPromptSubmit", "Stop"),
        output="text",
        instructions=("agents.md",),
    ),
    HostInfo(
        "cursor",
        "Cursor",
        home=("~/.cursor",),
        events=("sessionStart", "beforeSubmitPrompt", "afterAgentResponse"),
        output="additional_context",
        client_names=("cursor-vscode", "Cursor"),
        project_variable="WORKSPACE_FOLDER_PATHS",
        borrows=("claude-code",),
        signature="workspace_roots",
        hooks_file=("~/.cursor/hooks.json",),
        instructions=("agents.md", ".cursorrules", "*.mdc", ".cursor/rules/*"),
        project_places=(".cursor/rules", ".cursorrules"),
        project_folder=".cursor",
    ),
    HostInfo(
        "antigravity",
        "Antigravity",
        home=("~/.gemini/config",),
        events=("PreInvocation",),
        output="injectSteps",
        client_names=("antigravity-client",),
        instructions=("gemini.md",),
    ),
    HostInfo(
        "vscode",
        "VS Code",
        home=_application_folder("Code/User"),
        events=("SessionStart", "SubagentStart", "UserPromptSubmit"),  # Its Stop does not carry the answer.
        client_names=("Visual Studio Code", "Visual Studio Code - Insiders"),
        borrows=("claude-code",),
        signature="timestamp",
        hooks_file=("~/.copilot/hooks/passdown-vscode.json",),
        instructions=("agents.md", "copilot-instructions.md", "*.instructions.md"),
    ),
    HostInfo(
        "claude-desktop",
        "Claude Desktop",
        home=_application_folder("Claude"),
        client_names=("claude-ai",),
        has_project=False,
    ),
)
HOSTS = {host.name: host for host in _TABLE}
# The hosts' folders in which the xbskill format forbids any root or log.
PRIVATE_FOLDERS = frozenset({".codex", ".claude", ".kimi", ".zcode", ".kimi_openclaw", "doubao"})


def host_name(client: str) -> str:
    """The name under which an MCP client's writes are recorded."""
    return next((host.name for host in _TABLE if client in host.client_names), client[:100])


def locate(choices: tuple[str, ...], environment: Mapping[str, str]) -> Path:
    """The first of these paths that can be resolved. Each begins with `$VARIABLE` or `~`, and the last with `~`."""
    for choice in choices[:-1]:
        variable, _, rest = choice.removeprefix("$").partition("/")
        if value := environment.get(variable):
            return Path(os.path.abspath(os.path.expanduser(value)), rest)
    home = environment.get("USERPROFILE" if sys.platform == "win32" else "HOME") or Path.home()
    return Path(home, choices[-1].removeprefix("~/"))

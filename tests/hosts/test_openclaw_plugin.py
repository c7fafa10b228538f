"""Who gets the owner's memory in OpenClaw. No chat channel runs offline, so Node hands the plugin each turn."""

import json
import subprocess

from tests.tools import system_program

FACT = "The ferry leaves at 07:40."
DRIVER = """
const [plugin, turns] = [(await import(process.argv[1])).default, JSON.parse(process.argv[2])];
for (const [runId, [turn, config]] of Object.entries(turns)) {
  const handlers = {};
  plugin.register({ config, on: (name, handler) => (handlers[name] = handler) });
  const context = { runId, sessionId: runId, ...turn };
  const built = await handlers.before_prompt_build({ prompt: "hello" }, context);
  const gate = handlers.before_tool_call({ toolName: "passdown__memory_search" }, context);
  console.log(JSON.stringify([runId, built?.appendSystemContext ?? "", Boolean(gate?.block)]));
}
"""


def test_only_the_owners_private_conversations_reach_the_memory(cli, user):
    cli("add", FACT)
    cli("setup", "openclaw", "--yes")
    config = {"commands": {"ownerAllowFrom": ["telegram:1", "*"]}}
    owner = {"sessionKey": "agent:main:main", "channel": "telegram", "senderId": "1", "trigger": "user"}
    private = {"the terminal": [{"sessionKey": "agent:main:main"}, {}], "the owner's direct chat": [owner, config]}
    others = {
        "a stranger's direct chat": [owner | {"senderId": "2"}, config],
        "the same id on another channel": [owner | {"channel": "discord"}, config],
        "no known sender": [owner | {"senderId": None}, config],
        "no known owner": [owner, {}],
        "the owner in a group": [owner | {"sessionKey": "agent:main:telegram:group:-100"}, config],
        "groups in the main session": [owner, config | {"bindings": [{"session": {"groupScope": "main"}}]}],
        "one session for everyone": [owner | {"sessionKey": "global"}, config],
        "another session's message": [owner | {"inputProvenance": {"kind": "inter_session"}}, config],
        "a heartbeat": [{"sessionKey": "agent:main:main", "trigger": "heartbeat"}, config],
    }
    plugin = (user / ".openclaw/plugins/passdown/index.js").as_uri()
    node = [system_program("node"), "--input-type=module", "-e", DRIVER, plugin, json.dumps(private | others)]
    outcomes = map(json.loads, subprocess.check_output(node, text=True).splitlines())
    reached = {name: (FACT in injected, not blocked) for name, injected, blocked in outcomes}
    assert reached == dict.fromkeys(private, (True, True)) | dict.fromkeys(others, (False, False))

"""The programs that hosts run, driven as a host drives them."""

import json
import os
import subprocess
import time

from tests.conftest import PROGRAM


def eventually(condition):
    """Wait for what another process is about to do."""
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Refused(Exception):
    """A tool's reply with `isError`."""

    def __init__(self, reply):
        super().__init__(reply)
        self.code, self.message = reply["error"]["code"], reply["error"]["message"]


class Mcp:
    """One `passdown mcp` process, after the handshake."""

    def __init__(self, client="claude-code", *, cwd=None, env=None):
        self.process = subprocess.Popen(
            [PROGRAM, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=cwd, env=os.environ | (env or {})
        )
        self.sent = 0
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}}
        self.greeting = self.request("initialize", hello | {"clientInfo": {"name": client, "version": "1"}})
        self.write(b'{"jsonrpc":"2.0","method":"notifications/initialized"}')

    def write(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def read(self):
        return json.loads(self.process.stdout.readline())

    def send(self, method, params):
        self.sent += 1
        message = {"jsonrpc": "2.0", "id": self.sent, "method": method, "params": params}
        self.write(json.dumps(message, ensure_ascii=False).encode())

    def request(self, method, params=None):
        self.send(method, params or {})
        return self.read()

    def call(self, tool, **arguments):
        """The tool's reply, parsed. A refusal raises `Refused`."""
        result = self.request("tools/call", {"name": tool, "arguments": arguments})["result"]
        (block,) = result["content"]
        if result.get("isError"):
            raise Refused(json.loads(block["text"]))
        return json.loads(block["text"])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.stdin.close()
        self.process.wait(30)
        self.process.stdout.close()


class Conversation:
    """One conversation in a host with Claude Code's hook format. Each event returns the injected text."""

    def __init__(self, name, host="claude-code", *, cwd=None, env=None):
        self.name, self.host, self.cwd, self.env = name, host, str(cwd or os.getcwd()), env or {}

    def event(self, name, **fields):
        event = {"hook_event_name": name, "session_id": self.name, "cwd": self.cwd, **fields}
        done = subprocess.run(
            [PROGRAM, "hook", self.host],
            input=json.dumps(event).encode(),
            capture_output=True,
            env=os.environ | self.env,
            check=True,
            timeout=60,
        )
        reply = json.loads(done.stdout or "{}")
        return reply.get("systemMessage") or reply.get("hookSpecificOutput", {}).get("additionalContext", "")

    def start(self):
        return self.event("SessionStart", source="startup")

    def prompt(self, text):
        return self.event("UserPromptSubmit", prompt=text)

    def answer(self, text):
        return self.event("Stop", last_assistant_message=text)

"""An MCP client over standard input and output. Every contender is driven through this one."""

import json
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self


class Server:
    """A server's process. When the constructor returns, it has listed its tools."""

    def __init__(self, command: Sequence[str | Path], environment: Mapping[str, str], folder: Path) -> None:
        with (folder / "stderr.log").open("ab") as log:
            self.process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, env=environment, cwd=folder
            )
        self._folder = folder
        self._sent = 0
        client = {"name": "benchmark", "version": "1"}
        self._request("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        self._write({"method": "notifications/initialized"})
        self._request("tools/list")

    def call(self, tool: str, **arguments: object) -> Any:
        """The tool's reply, parsed. A refusal raises, so that it is never timed as an answer."""
        result = self._request("tools/call", name=tool, arguments=arguments)
        if result.get("isError"):
            raise RuntimeError(f"{tool} failed: {result['content']}")
        return json.loads(result["content"][0]["text"])

    def _request(self, method: str, **params: object) -> Any:
        self._sent += 1
        self._write({"id": self._sent, "method": method, "params": params})
        for line in self.process.stdout:
            if (reply := json.loads(line)).get("id") == self._sent:
                if "error" in reply:
                    raise RuntimeError(f"{method} failed: {reply['error']}")
                return reply["result"]
        raise RuntimeError(f"the server ended: {(self._folder / 'stderr.log').read_text()[-2_000:]}")

    def _write(self, message: dict[str, object]) -> None:
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
        self.process.stdin.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.process.communicate(timeout=30)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.communicate()

"""Other people's checks of the two protocols: the MCP conformance suite, and schemathesis."""

import contextlib
import http.client
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.team.servers import new_namespace
from tests.tools import TOOLS, missing, system_program

pytestmark = pytest.mark.slow

# The others need the suite's own sample tools, or optional parts of the protocol.
SCENARIOS = [
    "server-initialize",
    "ping",
    "tools-list",
    "resources-list",
    "prompts-list",
    "server-sse-multiple-streams",
    "dns-rebinding-protection",
]


@pytest.fixture(scope="module")
def keyed_url(embedded_server):
    """The suite cannot send a key, so a proxy adds one. Host and Origin pass as they came.

    It also adds a session id to replies. A stateless server gives none, and without one the suite skips its
    check of concurrent streams.
    """
    key = {"Authorization": f"Bearer {embedded_server.client(new_namespace()).key}"}

    class Proxy(BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            with contextlib.closing(http.client.HTTPConnection("127.0.0.1", embedded_server.port, timeout=30)) as link:
                link.request(self.command, self.path, body, dict(self.headers) | key)
                response = link.getresponse()
                self.send_response_only(response.status)
                for header in response.getheaders():
                    self.send_header(*header)
                self.send_header("Mcp-Session-Id", "unused")
                self.send_header("Connection", "close")
                self.end_headers()
                self.wfile.write(response.read())

        do_GET = do_POST = do_DELETE = forward

    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{proxy.server_port}/mcp"
        proxy.shutdown()


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_the_mcp_conformance_suite_passes(keyed_url, scenario):
    suite = TOOLS / "conformance/node_modules/.bin/conformance"
    if not suite.exists():
        missing("the MCP conformance suite")
    node = system_program(TOOLS / "node/node_modules/.bin/node", "node")
    command = [node, suite, "server", "--url", keyed_url, "--scenario", scenario]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    assert ", 0 failed" in done.stdout
    assert "Passed: 0/" not in done.stdout


def test_schemathesis_finds_no_server_error(postgres_server, namespace):
    admin = postgres_server.client(namespace, role="admin")
    admin.add("Deploys happen on Tuesdays.")
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{postgres_server.url}/openapi.json"]
    command += ["--checks=not_a_server_error", "--phases=coverage,fuzzing", "--max-examples=25", "--seed=7"]
    for header in (
        f"Authorization: Bearer {admin.key}",
        f"X-Passdown-Namespace: {namespace}",
        "X-Passdown-Project: atlas",
    ):
        command += ["--header", header]
    done = subprocess.run(command, capture_output=True, text=True, timeout=400)
    assert done.returncode == 0, done.stdout + str(postgres_server.logged("fault"))
    answered = [line for line in postgres_server.logged("request") if line.get("namespace") == namespace]
    assert len({line["route"] for line in answered if line["status"] == 200}) >= 10
    assert {line["status"] for line in answered}.isdisjoint({429, 500, 503})

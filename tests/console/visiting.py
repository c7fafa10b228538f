"""The console over plain HTTP, and the ways in which tests fill its store."""

import contextlib
import http.client
import re
from http.cookies import SimpleCookie
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from passdown.client.connection import Connection
from passdown.profile import Profile
from tests.team.servers import Reply

HOSTILE = """</textarea></title>"'><img src=x onerror=alert(1)><script>alert(2)</script>{{7*7}}{0}`&amp;"""


class Visitor:
    """It keeps cookies as a browser does, and follows no redirect."""

    def __init__(self, url):
        self.url, self.port, self.cookies = url, urlsplit(url).port, {}
        self.origin = f"http://127.0.0.1:{self.port}"

    def send(self, method, path, form=None, **headers):
        every = {"Cookie": "; ".join(f"{name}={value}" for name, value in self.cookies.items())}
        every |= {name.replace("_", "-"): value for name, value in headers.items()}
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as link:
            link.request(method, path, form and urlencode(form, doseq=True), every)
            response = link.getresponse()
            for line in response.headers.get_all("Set-Cookie", []):
                self.cookies |= {name: morsel.coded_value for name, morsel in SimpleCookie(line).items()}
            return Reply(response.status, response.headers, response.read().decode())

    def follow_link(self):
        return self.send("GET", self.url.removeprefix(self.origin))

    def page(self, path, **headers):
        reply = self.send("GET", path, **headers)
        assert reply.status == 200, reply.text
        return reply.text

    @property
    def csrf(self):
        return re.search(r'name="csrf" value="(\w+)"', self.page("/ui/conversations"))[1]

    def post(self, path, **form):
        return self.send("POST", path, {"csrf": self.csrf} | form, Origin=self.origin)


def service(method, path, body=None, folder=None):
    with Connection(Profile(), folder or Path.cwd(), "test") as connection:
        return connection.call(method, path, body)


def store(*rows, folder=None):
    report = service("POST", "/v1/import", {"rows": rows, "apply": True}, folder)
    assert not report["unreadable"]


def clash(older, newer, name="a", **fields):
    """Rows for two facts that an import reports as a conflict. Their ids are `name` with 1 and 2."""
    return [
        {"id": f"{name}1", "text": older, "recorded_at": "2026-01-01", "conflicts_with": [f"{name}2"]} | fields,
        {"id": f"{name}2", "text": newer, "recorded_at": "2026-01-02", "conflicts_with": [f"{name}1"]} | fields,
    ]

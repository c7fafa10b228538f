"""Reaching a team server."""

import base64
import contextlib
import http.client
import json
import os
import socket
import ssl
import sys
import time
from pathlib import Path
from urllib.parse import SplitResult, quote, unquote, urlsplit

from passdown import errors
from passdown.client.http_link import HttpLink
from passdown.client.project import Project, find_project
from passdown.profile import Profile


class TeamServer:
    def __init__(self, url: str, api_key: str, namespace: str, folder: Path | None) -> None:
        try:
            parts = urlsplit(url.strip())
            self._secure = parts.scheme == "https"
            self._address = (parts.hostname or "", parts.port or (443 if self._secure else 80))
            if parts.scheme not in ("http", "https") or not parts.hostname or parts.username:
                raise ValueError
            if not all(" " < character < "\x7f" for character in parts.netloc + parts.path):
                raise ValueError  # It goes into a request's head as it is.
        except ValueError:
            raise errors.BadConfig("the server's url must look like https://memory.example.com:8443") from None
        self.prefix = parts.path.rstrip("/").removesuffix("/mcp").removesuffix("/ui").removesuffix("/v1")
        self.url = f"{parts.scheme}://{parts.netloc}{self.prefix}"
        self.headers = {"Host": parts.netloc, "Authorization": f"Bearer {quote(api_key.strip())}"}
        if namespace:
            self.headers["X-Passdown-Namespace"] = quote(namespace)
        if project := find_project(folder):
            self.name_project(project.name)
            self.headers["X-Passdown-Project-Marks"] = ",".join(project.marks)
            self.headers["X-Passdown-Project-Folder"] = quote(project.subfolder)
            self.headers["X-Passdown-Project-Details"] = _details(project)

    def name_project(self, name: str) -> None:
        self.headers["X-Passdown-Project"] = quote(name)

    def connect(self, deadline: float) -> HttpLink:
        proxy = self._proxy()
        first_hop = (proxy.hostname or "", proxy.port or 80) if proxy else self._address
        opening = http.client.HTTPConnection(*first_hop, timeout=min(10, max(0.01, deadline - time.monotonic())))
        if proxy:
            opening.set_tunnel(*self._address, headers=_proxy_credentials(proxy))
        try:
            opening.connect()
        except (OSError, http.client.HTTPException) as error:
            opening.close()
            if not proxy:
                raise
            raise errors.Unavailable(
                f"the proxy {proxy.hostname} did not connect to the team server {self.url} "
                f"({getattr(error, 'strerror', None) or error}); check HTTPS_PROXY, or name the server in NO_PROXY"
            ) from None
        return HttpLink(self._encrypted(opening.sock) if self._secure else opening.sock)

    def _proxy(self) -> SplitResult | None:
        """Plain HTTP never goes through a proxy, which could read the key."""
        if not self._secure:
            return None
        from urllib.request import getproxies, proxy_bypass

        if not (url := getproxies().get("https")) or proxy_bypass(self.headers["Host"]):
            return None
        with contextlib.suppress(ValueError):
            proxy = urlsplit(url if "://" in url else f"http://{url}")
            if proxy.scheme == "http" and proxy.hostname and proxy.port != 0:
                return proxy
        raise errors.BadConfig(
            "HTTPS_PROXY must look like http://proxy.example.com:8080; mend it, or name the team server in NO_PROXY"
        )

    def _encrypted(self, connected: socket.socket) -> ssl.SSLSocket:
        try:
            return _trusted().wrap_socket(connected, server_hostname=self._address[0])
        except ssl.SSLCertVerificationError as error:
            raise errors.Unavailable(
                f"the certificate of the team server {self.url} is not trusted ({error.verify_message}); "
                "tell its admin, or name your organisation's authority in SSL_CERT_FILE"
            ) from None

    def is_running(self) -> bool:
        try:
            self.connect(time.monotonic() + 5).close()
        except (OSError, errors.Unavailable):
            return False
        return True

    def unreachable(self, cause: str) -> errors.Error:
        return errors.Unavailable(
            f"the team server {self.url} did not answer ({cause}); check the network and PASSDOWN_URL, "
            "or `url` in the profile's config.toml"
        )


def _details(project: Project) -> str:
    """JSON in ASCII, as a header must be."""
    around = [{"marks": each.marks, "aliases": each.aliases, "subfolder": each.subfolder} for each in project.around]
    own = {"aliases": project.aliases, "checkout": project.checkout, "branch": project.branch}
    return json.dumps(own | {"around": around}, separators=(",", ":"))


def _proxy_credentials(proxy: SplitResult) -> dict[str, str]:
    pair = unquote(f"{proxy.username}:{proxy.password or ''}").encode()
    return {"Proxy-Authorization": f"Basic {base64.b64encode(pair).decode()}"} if proxy.username else {}


def _trusted() -> ssl.SSLContext:
    """The system's authorities, or those in SSL_CERT_FILE. Python reads the system's itself, except on macOS."""
    if sys.platform == "darwin" and not (os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR")):
        import truststore

        return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    return ssl.create_default_context()


def serves(profile: Profile, folder: Path | None) -> bool:
    """Whether the profile's server is meant for this folder: `url_projects`, if set, lists the only ones."""
    chosen = profile.read_config().get("url_projects")
    if chosen is None:
        return True
    if not isinstance(chosen, list):
        raise errors.BadConfig(f"url_projects in {profile.config} must be a list of folders; mend it")
    project = find_project(folder)
    listed = (find_project(Path(str(path)).expanduser()) for path in chosen)
    return project is not None and any(other and other.root == project.root for other in listed)

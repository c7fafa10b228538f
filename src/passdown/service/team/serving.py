"""`passdown serve`. Whatever can be refused is refused before the port answers."""

import ipaddress
import logging
import os
import signal
import socket
import ssl
from dataclasses import dataclass
from pathlib import Path

from passdown import __version__
from passdown.errors import BadConfig
from passdown.profile import Profile
from passdown.service.app import create_server
from passdown.service.team import logs
from passdown.service.team.app import team_app
from passdown.service.team.core import TeamCore
from passdown.service.team.guard import host_name

_GRACE = 30  # seconds that open requests get to finish
_KEEP_ALIVE = 55  # seconds between two requests


@dataclass(frozen=True, kw_only=True)
class Settings:
    host: str
    port: int
    database: str | None
    allowed_hosts: tuple[str, ...]
    tls_cert: Path | None
    tls_key: Path | None
    index_bytes: int
    rate_limit: int


def serve(profile: Profile, settings: Settings) -> None:
    """Serve until SIGTERM or SIGINT, then end the process."""
    logs.start()
    names = [host_name(name) for name in settings.allowed_hosts]
    if settings.tls_cert:
        _check_certificate(settings.tls_cert, settings.tls_key)
    with _bind(settings.host, settings.port) as listener:
        address, port = listener.getsockname()[:2]
        core = TeamCore(profile, settings.database, settings.index_bytes)
        server = create_server(
            team_app(core, [*names, settings.host or address], settings.rate_limit),
            ssl_certfile=settings.tls_cert,
            ssl_keyfile=settings.tls_key,
            timeout_keep_alive=_KEEP_ALIVE,
            timeout_graceful_shutdown=_GRACE,
        )
        for ending in (signal.SIGINT, signal.SIGTERM):  # uvicorn sends the signal again once it has finished.
            signal.signal(ending, server.handle_exit)
        listener.listen(server.config.backlog)
        url = f"{'https' if settings.tls_cert else 'http'}://{f'[{address}]' if ':' in address else address}:{port}"
        logs.event("listening", url=url, version=__version__, store="postgresql" if settings.database else "embedded")
        if not settings.tls_cert and not ipaddress.ip_address(address).is_loopback:
            advice = "keys and memories cross the network in the clear; use --tls-cert, or a proxy that has TLS"
            logs.event("unencrypted", logging.WARNING, advice=advice)
        if core.engine().models.judge.state == "absent" and core.embedder_setting != "none":
            advice = 'clashes in other words go unmarked; run `passdown tidy` on this machine, or set judge = "none"'
            logs.event("no_judge", logging.WARNING, advice=advice)
        server.run(sockets=[listener])
    logs.event("stopped")
    os._exit(0)  # The store is closed. A model that is still loading is not waited for.


def _bind(host: str, port: int) -> socket.socket:
    try:
        family, kind, protocol, _, address = min(
            socket.getaddrinfo(host or None, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
        )  # IPv4, where a name has both.
        listener = socket.socket(family, kind, protocol)
        if os.name == "posix":
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", "not a host name")
        raise BadConfig(f"cannot listen on {host}, port {port} ({cause}); choose another --host or --port") from None
    return listener


def _check_certificate(chain: Path, key: Path | None) -> None:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(chain, key, password=b"")
    except OSError:
        raise BadConfig(
            f"{chain} and {key or 'the key in it'} are not a PEM certificate and its key without a passphrase; "
            "mend --tls-cert or --tls-key"
        ) from None

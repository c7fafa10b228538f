"""serve, and api-key create, list and revoke."""

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING

import click

from passdown.cli import shell

if TYPE_CHECKING:
    from passdown.memory.team.keys import ApiKeys

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

_database = click.option(
    "--database",
    metavar="URL",
    envvar="PASSDOWN_DATABASE",
    help="A postgresql:// URL, which needs PASSDOWN_STORE_KEY too "
    "[default: PASSDOWN_DATABASE, or the profile's own store].",
)


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65_535), default=7277, show_default=True, help="0 takes any free one.")
@_database
@click.option(
    "--allowed-host",
    "allowed_hosts",
    metavar="NAME",
    multiple=True,
    help="A name by which clients or a proxy reach this server. May be repeated.",
)
@click.option("--tls-cert", type=_FILE, help="Serve HTTPS with this PEM certificate chain.")
@click.option("--tls-key", type=_FILE, help="Its PEM private key, unless the chain's file holds it.")
@click.option(
    "--index-memory",
    metavar="MB",
    type=click.IntRange(1),
    default=1_024,
    show_default=True,
    help="RAM for search indexes. The namespaces used longest ago give way.",
)
@click.option(
    "--rate-limit",
    metavar="N",
    type=click.IntRange(1),
    default=3_000,
    show_default=True,
    help="Requests a minute for each API key.",
)
def serve(
    host: str,
    port: int,
    database: str | None,
    allowed_hosts: tuple[str, ...],
    tls_cert: Path | None,
    tls_key: Path | None,
    index_memory: int,
    rate_limit: int,
) -> None:
    """Run a team server: MCP at /mcp and the JSON API at /v1, behind API keys.

    It logs JSON lines on standard error, and ends on SIGTERM or Ctrl+C once open requests are answered.

    \b
    Examples:
      passdown serve
      passdown serve --database postgresql://passdown@db.example.com/passdown
      passdown serve --host 0.0.0.0 --allowed-host memory.example.com --tls-cert cert.pem --tls-key key.pem
    """
    from passdown.service.team import serving

    if tls_key and not tls_cert:
        raise click.UsageError("--tls-key needs --tls-cert")
    settings = serving.Settings(
        host=host,
        port=port,
        database=database,
        allowed_hosts=allowed_hosts,
        tls_cert=tls_cert,
        tls_key=tls_key,
        index_bytes=index_memory * 1_000_000,
        rate_limit=rate_limit,
    )
    serving.serve(shell.profile(), settings)


@click.group("api-key")
def api_key() -> None:
    """Create, list and revoke a team server's API keys.

    Run it where the server's store can be opened. A change holds at once on every running server.

    \b
    Examples:
      passdown api-key create --namespace acme --user ana --expires 90d
      passdown api-key list --namespace acme
      passdown api-key revoke 3f9c2a71d04e
    """


def _keys(database: str | None) -> "ApiKeys":
    from passdown.memory.team.opening import Team

    team = Team(shell.profile(), database)
    return click.get_current_context().with_resource(contextlib.closing(team)).keys


@api_key.command()
@click.option("--namespace", metavar="NAME", required=True, help="The team. Namespaces share nothing.")
@click.option("--user", metavar="NAME", required=True, help="The author of what the key writes.")
@click.option("--read-only", is_flag=True, help="It may search, read and run hooks, and write nothing.")
@click.option("--admin", is_flag=True, help="It may also erase teammates' shared facts and merge projects.")
@click.option("--expires", metavar="WHEN", help="A date, a time or a span such as 90d [default: never].")
@_database
def create(namespace: str, user: str, read_only: bool, admin: bool, expires: str | None, database: str | None) -> None:
    """Make a key and show it, this once.

    \b
    Example:
      passdown api-key create --namespace acme --user ana --expires 90d
    """
    if read_only and admin:
        raise click.UsageError("give --read-only or --admin, not both")
    made, secret = _keys(database).create(
        namespace, user, "read" if read_only else "admin" if admin else "write", expires
    )
    shell.report({"key": secret} | made.to_json(), secret)
    if not shell.wants_json():
        shell.warn(f"That is key {made.id}, for {made.user} in {made.namespace}. It cannot be shown again.")
    if made.status == "expired":
        shell.warn(f"It expired on {made.expires_at}, so it opens nothing. Make another with a later --expires.")


@api_key.command("list")
@click.option("--namespace", metavar="NAME", help="Only this team's keys.")
@_database
def list_(namespace: str | None, database: str | None) -> None:
    """List the keys, without their secrets.

    \b
    Example:
      passdown api-key list --namespace acme
    """
    found = _keys(database).listing(namespace)
    if shell.wants_json():
        shell.print_json([key.to_json() for key in found])
    elif found:
        rows = [
            (key.id, key.namespace, key.user, key.role, key.status, (key.expires_at or "never")[:16]) for key in found
        ]
        shell.table(("id", "namespace", "user", "role", "status", "expires"), rows)
    else:
        shell.say("There are no keys; make one with `passdown api-key create`.")


@api_key.command()
@click.argument("key_id", metavar="ID")
@_database
def revoke(key_id: str, database: str | None) -> None:
    """End a key for good. ID is its id, or the key itself. What it wrote stays.

    \b
    Example:
      passdown api-key revoke 3f9c2a71d04e
    """
    ended = _keys(database).revoke(key_id)
    shell.report(ended.to_json(), f"Revoked key {ended.id} of {ended.user} in {ended.namespace}.")

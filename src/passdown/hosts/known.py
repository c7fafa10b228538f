"""The hosts that passdown can wire in. Each row of the table of hosts has a module here, named after it."""

import importlib
import os
from collections.abc import Iterable, Mapping

from passdown.client.hosts import HOSTS
from passdown.errors import Invalid
from passdown.hosts.host import Host


def named(names: Iterable[str] = HOSTS, environment: Mapping[str, str] = os.environ) -> list[Host]:
    return [host_class(name)(environment) for name in names]


def host_class(name: str) -> type[Host]:
    if name not in HOSTS:
        raise Invalid(f"there is no host called {name!r}; choose from {', '.join(HOSTS)}")
    importlib.import_module(f"passdown.hosts.{name.replace('-', '_')}")
    return next(kind for kind in Host.__subclasses__() if kind.name == name)

import json

import pytest
from click.testing import CliRunner

from passdown.cli.main import passdown
from tests.roots.building import write


class Roots:
    """`passdown roots`, run in this process."""

    def __call__(self, *arguments, status=0):
        done = CliRunner().invoke(passdown, ["roots", *map(str, arguments)], catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done

    def json(self, *arguments, status=0):
        return json.loads(self(*arguments, "--json", status=status).stdout)


class Estate:
    """A registry of three empty roots: `home`, which is canonical, `satellite` and `other`."""

    def __init__(self, folder):
        self.folder = folder
        self.home, self.satellite, self.other = (
            folder / name / "memory" / "xbskill" for name in ("studio", "pottery", "窑厂")
        )
        self.registry = folder / "memory-homes.json"
        for root in (self.home, self.satellite, self.other):
            root.mkdir(parents=True)
        self.register(self.home, self.satellite, self.other)
        self.option = ("--registry", self.registry)
        self.apply = ("sync", *self.option, "--apply")

    def register(self, *roots):
        entries = [{"path": str(root)} for root in roots]
        write(self.registry, {"version": 1, "canonical": str(self.home), "roots": entries})


@pytest.fixture
def roots():
    return Roots()


@pytest.fixture
def estate(project):
    return Estate(project)

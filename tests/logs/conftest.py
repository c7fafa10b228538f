import subprocess

import pytest

import passdown.logs
from tests.logs.samples import RULES, put
from tests.tools import system_program


@pytest.fixture
def workspace(project):
    """A trusted workspace in the test's folder, with ten lines of evidence in chat.md."""
    put(project / "passdown.toml", RULES)
    put(project / "chat.md", "".join(f"line {n}\n" for n in range(1, 11)))
    passdown.logs.init(project)
    with passdown.logs.open(project) as opened:
        yield opened


@pytest.fixture
def alice(project):
    """The path of Alice's log, which does not exist yet."""
    return project / "people/alice/log.md"


@pytest.fixture
def git(project):
    """Runs git in the test's folder, which becomes a repository."""

    def run(*arguments, status=0):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        done = subprocess.run([system_program("git"), *identity, *arguments], cwd=project, capture_output=True)
        assert done.returncode == status, done.stdout + done.stderr

    run("init", "--initial-branch=main")
    return run

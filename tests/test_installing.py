"""Installed outside the checkout, the package is whole and runs the handoff."""

import json
import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.tools import REPOSITORY

pytestmark = pytest.mark.slow
# Taken before any test moves HOME, where pip's own settings may be.
INSTALLER = dict(os.environ)


def run(*command, env=None):
    done = subprocess.run([*map(str, command)], env=env, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, REPOSITORY, env=INSTALLER)
    return next(folder.glob("*.whl"))


def git_url(folder):
    return f"git+{REPOSITORY.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_runs_the_handoff(source, tmp_path):
    venv.create(tmp_path / "venv")
    places = {
        name: Path(sysconfig.get_path(name, "venv", {"base": tmp_path / "venv"})) for name in ("scripts", "purelib")
    }
    python = places["scripts"] / Path(sys.executable).name
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", source(tmp_path), env=INSTALLER)
    # The dependencies are borrowed. The checkout is not, since a folder named here has no .pth files read.
    (places["purelib"] / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    assert str(REPOSITORY / "src") not in run(python, "-c", "import passdown; print(passdown.__file__)")
    run(places["scripts"] / "passdown", "rehearse", "--out", tmp_path / "proof")

    assert json.loads((tmp_path / "proof/receipt.json").read_text("utf-8"))["status"] == "passed"
    if source is wheel:
        tracked = run("git", "-C", REPOSITORY / "src", "ls-files").splitlines()
        assert not [name for name in tracked if not (places["purelib"] / name).exists()]

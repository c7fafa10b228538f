"""The checkout's own virtual environment, which the other scripts run in, and the programs beside it."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
TOOLS = ROOT / ".tools"
PROGRAMS = VENV / ("Scripts" if sys.platform == "win32" else "bin")


def run(program: str, *arguments: object) -> int:
    """Run one of the environment's programs in the checkout, and return its exit status."""
    path = os.pathsep.join([str(PROGRAMS), os.environ.get("PATH", "")])
    command = [str(PROGRAMS / program), *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, env=os.environ | {"PATH": path}).returncode


def install(requirement: str) -> None:
    """Install the checkout with pinned dependencies, unless that has been done since the pins changed."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("passdown needs Python 3.11 or newer.")
    wanted = requirement + "".join((ROOT / name).read_text("utf-8") for name in ("pyproject.toml", "constraints.txt"))
    stamp = VENV / "installed.txt"
    if stamp.exists() and stamp.read_text("utf-8") == wanted:
        return
    print(f"Installing passdown into {VENV} ...", flush=True)
    if not shutil.which("pip", path=PROGRAMS):
        venv.create(VENV, with_pip=True)
    if run("python", "-m", "pip", "install", "--quiet", "--constraint", "constraints.txt", "--editable", requirement):
        sys.exit("The installation failed; pip's reason is above.")
    stamp.write_text(wanted, "utf-8")


def install_program(package: str, folder: str) -> None:
    """Debian's package when this runs as root, and otherwise conda-forge's, in that folder of .tools/."""
    conda = shutil.which("micromamba") or shutil.which("conda")
    if shutil.which("apt-get") and os.geteuid() == 0:
        steps = [["apt-get", "update"], ["apt-get", "install", "-y", "--no-install-recommends", package]]
    elif conda:
        steps = [
            [conda, "create", "-y", "-p", str(TOOLS / folder), "--override-channels", "-c", "conda-forge", package]
        ]
    else:
        sys.exit(f"The tests need {package}; install it, or micromamba to fetch it with")
    for step in steps:
        if subprocess.run(step, env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"}).returncode:
            sys.exit(f"{package} could not be installed; see the message above")

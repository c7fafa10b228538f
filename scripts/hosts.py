"""Install the agent hosts that the tests run, from npm, under .tools/. What is already there is left alone.

python scripts/hosts.py                      # all six, about 2 GB
python scripts/hosts.py claude-code codex    # only these
"""

import json
import shutil
import subprocess
import sys
from os import environ, pathsep
from pathlib import Path

TOOLS = Path(__file__).resolve().parent.parent / ".tools"
NODE = "24.21.0"
# Host -> its npm package, the version that the tests were run with, and the oldest Node that runs it.
HOSTS = {
    "claude-code": ("@anthropic-ai/claude-code", "2.1.358", (18, 0)),
    "codex": ("@openai/codex", "0.177.3", (16, 0)),
    "gemini": ("@google/gemini-cli", "0.72.0", (20, 0)),
    "opencode": ("opencode-ai", "1.19.5", (18, 0)),
    "kimi": ("@moonshot-ai/kimi-code", "2.1.0", (22, 19)),
    "openclaw": ("openclaw", "2026.9.6", (24, 16)),
}


def node_version() -> tuple[int, ...]:
    printed = subprocess.run(["node", "--version"], capture_output=True, text=True, check=True).stdout
    return tuple(int(part) for part in printed.strip().lstrip("v").split(".")[:2])


def install(npm: str, name: str, package: str, version: str) -> None:
    folder = TOOLS / name
    finished = folder / "installed"  # Written last, so that an interrupted install is done again.
    if finished.exists() and finished.read_text() == version:
        return
    print(f"Installing {package} {version}", flush=True)
    folder.mkdir(parents=True, exist_ok=True)
    manifest = {"private": True, "dependencies": {package: version}, "allowScripts": {package: True}}
    (folder / "package.json").write_text(json.dumps(manifest))
    options = ["--no-audit", "--no-fund", "--no-package-lock", "--loglevel=error"]
    if subprocess.run([npm, "install", "--prefix", str(folder), *options]).returncode:
        sys.exit(f"npm could not install {package} {version}; see its message above")
    finished.write_text(version)


def main(names: list[str]) -> None:
    if unknown := [name for name in names if name not in HOSTS]:
        sys.exit(f"Unknown host {unknown[0]}; choose from {', '.join(HOSTS)}")
    npm = shutil.which("npm")
    if not npm or not shutil.which("node"):
        sys.exit("The agent hosts are npm packages; install Node.js and npm first")
    if node_version() < max(HOSTS[name][2] for name in names):
        install(npm, "node", "node", NODE)
        environ["PATH"] = f"{TOOLS / 'node/node_modules/.bin'}{pathsep}{environ['PATH']}"
    for name in names:
        install(npm, name, *HOSTS[name][:2])


if __name__ == "__main__":
    main(sys.argv[1:] or list(HOSTS))

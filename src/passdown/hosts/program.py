"""A host's program as the reader: run once, in an empty folder, with no tool, hook, MCP server or saved history."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

from passdown.models.errors import NoAnswer
from passdown.models.reader import failures
from passdown.models.reader.settings import PROGRAMS, Settings

ROLE = "You help to keep a person's notes in order. You have no tools, and you answer only in JSON."


class Program:
    def __init__(self, settings: Settings, folder: Path) -> None:
        self.settings, self.folder = settings, folder
        self.model = [f"--model={settings.model}"] if settings.model else []
        self.name, self._deadline = PROGRAMS[settings.name], time.monotonic() + settings.timeout
        if not (path := shutil.which(self.name, path=(settings.environment or os.environ).get("PATH"))):
            raise NoAnswer(f"the reader's program `{self.name}` was not found on PATH; install it, or choose another")
        self._path = os.path.abspath(path)
        self.environment = {**(settings.environment or os.environ), "PASSDOWN_OFF": "1", "PWD": str(folder)}

    def run(self, *arguments: str, prompt: str = "") -> str:
        """What it printed, whatever its exit status."""
        with subprocess.Popen(
            [self._path, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=self.folder,
            env=self.environment,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ) as process:
            try:
                return process.communicate(prompt.encode(), self._deadline - time.monotonic())[0].decode()
            except subprocess.TimeoutExpired:
                _end_with_children(process.pid)
                raise failures.too_slow(self.settings) from None

    def failure(self, complaint: str) -> NoAnswer:
        """The complaint is only looked at, since it may quote what was sent."""
        if re.search(r"\b40[13]\b|not logged in|/login|sign in|unauthorized", complaint, re.IGNORECASE):
            return failures.refused(self.settings, 401)
        if re.search(r"\b429\b|(?:rate|usage|your) limit|quota", complaint, re.IGNORECASE):
            return failures.refused(self.settings, 429)
        return NoAnswer(f"the reader gave no answer; check that `{self.name}` works, and is signed in and up to date")


def _end_with_children(pid: int) -> None:
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True)
        else:
            os.killpg(pid, signal.SIGKILL)

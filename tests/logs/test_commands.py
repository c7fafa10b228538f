"""The commands, and the manual's walk through the example."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.logs.samples import add, put, read
from tests.tools import REPOSITORY, system_program

MANUAL = (REPOSITORY / "docs/logs.md").read_text("utf-8")


@pytest.mark.slow
def test_the_manuals_walk_prints_what_it_shows(project, capsys):
    folder = shutil.copytree(REPOSITORY / "examples/team-notes", project / "team-notes")
    script = "".join(re.findall(r"```console\n(.*?)```", MANUAL, re.DOTALL)).replace("\\\n", "")
    steps = re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", script, re.MULTILINE)
    assert len(steps) > 8
    variables = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for command, shown in steps:
        done = subprocess.run(
            [system_program("sh"), "-c", command], cwd=folder, env=variables, capture_output=True, encoding="utf-8"
        )
        printed = done.stdout + done.stderr
        assert re.fullmatch(".+".join(map(re.escape, shown.split("…"))), printed), f"$ {command}\n{printed}"
        assert done.returncode == bool(re.search("E_|not saved|R1:", shown))

    (example,) = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
    exec(example, {})
    assert capsys.readouterr().out == "2026-04-17 user Booked the load test {}\n"


def test_a_new_user_appends_from_a_subfolder_with_a_team_server_set(cli, project, alice):
    assert "passdown log init" in cli("log", "show", status=1).stderr
    cli("log", "init")
    alice.parent.mkdir(parents=True)
    arguments = ["--source", "user", "--date", "2026/4/15", "--title", "忙", "--field", "a=b=c"]
    server = {"PASSDOWN_URL": "unusable"}
    appended = cli.json("log", "append", "log.md", *arguments, cwd=alice.parent, env=server)
    assert appended.pop("created")
    assert cli.json("log", "show", "people/alice") == [appended]
    assert appended == {
        "id": appended["id"],
        "log": "people/alice",
        "file": "people/alice/log.md",
        "source": "user",
        "date": "2026-04-15",
        "title": "忙",
        "fields": {"a": "b=c"},
        "lines": [1, 2],
    }


def test_write_takes_standard_input_and_never_empties_a_file(cli, workspace, project):
    cli("log", "write", "reports/a.md", "--source", "minutes", input="纪要")
    assert "is empty" in cli("log", "write", "reports/a.md", "--source", "minutes", status=1).stderr
    assert read(project / "reports/a.md") == "纪要"


def test_reports_are_json_and_a_failure_exits_1(cli, workspace, alice):
    add(workspace, 1, "a")
    assert list(cli.json("log", "brief", "--since", "2026-04-01")[0]["sources"]) == ["chat"]
    put(alice, "### [user] 2026-04-02 — \x1b[2J\n")
    assert "\x1b" not in cli("log", "show").stdout
    (violation,) = cli.json("log", "check", status=1)["violations"]
    assert (violation["file"], violation["line"], violation["rule"]) == ("people/alice/log.md", 1, "R1")
    assert not cli.json("log", "verify", "--source", "chat", "--since", "2026-04-01", status=1)["ok"]
    assert cli.json("log", "accept") == {"accepted": ["people/alice/log.md"]}


def test_show_filters_by_source_and_date(workspace):
    for day, source in ((1, "chat"), (2, "chat"), (2, "minutes"), (3, "chat")):
        add(workspace, day, f"{source} {day}", source=source)
    shown = workspace.show("people/alice", source="chat", since="2026-04-02", until="2026年4月2日")
    assert [entry.title for entry in shown] == ["chat 2"]

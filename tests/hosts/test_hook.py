"""`passdown hook`, given what each host sends, against the real service."""

import json
import os
import signal
import subprocess
import sys

import pytest
from filelock import FileLock

from tests.conftest import PROGRAM

pytestmark = pytest.mark.slow
FACT = "The ferry leaves at 07:40."


def event(name, session="one", **fields):
    return json.dumps({"hook_event_name": name, "session_id": session, **fields})


@pytest.fixture
def hook(cli):
    def send(name, host="claude-code", env=None, **fields):
        return cli("hook", host, input=event(name, **fields), env=env).stdout

    return send


def texts(cli):
    return {(record["text"], record["status"]) for record in cli.json("list", "--all")}


@pytest.mark.parametrize(
    ("host", "name"), [("claude-code", "SessionStart"), ("codex", "SubagentStart"), ("gemini", "BeforeAgent")]
)
def test_the_output_has_exactly_the_keys_that_hosts_accept(cli, hook, host, name):
    cli("add", FACT)
    output = json.loads(hook(name, host, prompt="hello"))
    assert FACT in output["hookSpecificOutput"].pop("additionalContext")
    assert output == {"hookSpecificOutput": {"hookEventName": name}}


def test_kimi_sends_parts_and_gets_plain_text_in_any_code_page(cli, hook):
    cli("list")
    prompt = [{"type": "image"}, {"type": "text", "text": "记住：周会改到周五 🎉"}]
    output = hook("UserPromptSubmit", "kimi", env={"PYTHONIOENCODING": "cp1252"}, prompt=prompt)
    assert output.startswith("<passdown-memory")
    assert "周会改到周五 🎉" in output


def test_it_prints_nothing_when_it_has_nothing_to_say(cli, hook):
    cli("add", FACT)
    assert hook("SessionStart", env={"PASSDOWN_OFF": 1}) == ""
    assert FACT in hook("SessionStart")
    assert hook("UserPromptSubmit", prompt="Rename this variable.") == ""
    assert hook("PreCompact") == ""


def test_the_project_is_the_hosts_and_not_where_its_shell_wandered(cli, hook, project, tmp_path):
    cli("add", FACT, "--scope", "project")
    (inner := project / "src").mkdir()
    assert FACT not in hook("SessionStart", cwd=str(tmp_path))
    assert FACT in hook("SessionStart", cwd=str(inner), env={"CLAUDE_PROJECT_DIR": project})


def test_only_the_users_own_prompt_becomes_a_fact(cli, hook):
    cli("list")
    hook("UserPromptSubmit", prompt="<task-notification>\nRemember that the build uses port 81.")
    hook("UserPromptSubmit", "codex", prompt="Remember that the cache is in Oslo.", agent_id="helper")
    hook("UserPromptSubmit", prompt="Remember that the demo is on Friday.")
    [fact] = [text for text, status in texts(cli) if status == "current"]
    assert "demo is on Friday" in fact


def test_a_subagent_does_not_use_up_the_main_conversations_context(cli, hook):
    cli("add", FACT)
    assert FACT in hook("SubagentStart", agent_id="helper")
    assert FACT in hook("UserPromptSubmit", prompt="When does the ferry leave?")


def test_answers_are_kept_only_with_capture(cli, hook):
    cli("list")
    hook("Stop", last_assistant_message="Not kept.")
    cli("setup", "--capture", "--yes")
    assert hook("AfterAgent", "gemini", prompt_response="Kept.") == ""
    assert texts(cli) == {("Kept.", "current")}


@pytest.mark.parametrize(
    "given", ["", "my plan: not JSON", '["my plan"]', '{"my plan": {}', "{" * 99_999 + "}"], ids=range(5)
)
def test_bad_input_exits_0_and_is_logged_without_its_text(cli, home, given):
    assert cli("hook", input=given).stdout == ""
    log = (home / "passdown.log").read_text()
    assert "E_INVALID" in log
    assert "my plan" not in log


@pytest.mark.parametrize(("sent", "expected"), [("", ""), (event("SessionStart"), FACT)], ids=["nothing", "event"])
def test_an_input_that_never_closes_does_not_hold_it(cli, sent, expected):
    cli("add", FACT)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([PROGRAM, "hook", "codex"], text=True, **pipes) as process:
        process.stdin.write(sent)
        process.stdin.flush()
        assert process.wait(timeout=60) == 0
        assert expected in process.stdout.read()


def test_a_frozen_service_does_not_hold_it(cli, hook, home):
    cli("add", FACT)
    service = cli.json("status")["pid"]
    os.kill(service, signal.SIGSTOP)
    try:
        output = json.loads(hook("UserPromptSubmit", prompt="my plan"))
    finally:
        os.kill(service, signal.SIGCONT)
    assert "E_UNAVAILABLE" in output["systemMessage"]
    assert "my plan" not in (home / "passdown.log").read_text()


def test_the_first_hook_starts_the_service_and_still_brings_the_context(cli, hook):
    def from_cold():
        cli("stop")
        return hook("SessionStart")

    cli("add", FACT)
    assert any(FACT in from_cold() for _ in range(10))  # On a crowded machine one start may miss the deadline.


def test_a_request_to_remember_lands_even_if_the_service_starts_too_late(cli, hook, home):
    home.mkdir(mode=0o700)
    with FileLock(home / "service.lock"):
        assert "E_UNAVAILABLE" in hook("UserPromptSubmit", prompt="Remember that the demo is on Friday.")
    next(found for _ in range(100) if (found := texts(cli)))
    assert "the demo is on Friday." in hook("UserPromptSubmit", prompt="When is the demo?")


def test_a_damaged_store_is_reported_and_the_work_goes_on(cli, hook, home):
    cli("add", FACT)
    cli("stop")
    (home / "store.db").write_bytes(b"not a database" * 1000)
    assert "out of reach" in json.loads(hook("SessionStart"))["systemMessage"]
    assert "hook claude-code start: E_" in (home / "passdown.log").read_text()


def test_each_conversation_is_told_once_that_the_team_server_is_down(hook, closed_url):
    team = {"PASSDOWN_URL": closed_url, "PASSDOWN_API_KEY": "key"}
    assert closed_url in json.loads(hook("SessionStart", env=team))["systemMessage"]
    assert closed_url in hook("UserPromptSubmit", "kimi", env=team, session="two", prompt="hello")
    for session in ("one", "two"):
        assert hook("UserPromptSubmit", env=team, session=session, prompt="hello") == ""


def test_it_imports_only_a_little_of_the_standard_library(cli):
    cli("add", FACT)
    command = [sys.executable, "-X", "importtime", "-m", "passdown", "hook", "codex"]
    done = subprocess.run(command, input=event("SessionStart"), capture_output=True, text=True)
    assert FACT in done.stdout
    after_start = done.stderr.partition("| site\n")[2].splitlines()
    packages = {line.rpartition("|")[2].strip().partition(".")[0] for line in after_start}
    assert packages - sys.stdlib_module_names == {"passdown"}
    assert packages.isdisjoint({"asyncio", "dataclasses", "http", "logging", "ssl", "subprocess", "typing"})

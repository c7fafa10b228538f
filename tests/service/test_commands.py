"""The memory commands, as a person and a script use them."""

import json

import pytest

from passdown.cli.main import SECTIONS
from tests.tools import BENCHMARKS


def test_the_handoff_on_the_command_line(cli):
    added = cli.json("add", "The demo is on 30 October.", "--source", "claude-code")
    fixed = cli.json("update", added["memory"]["id"], "The demo is on 31 October.", "--reason", "moved")

    assert (added["created"], added["may_replace"], added["memory"]["source"]) == (True, [], "claude-code")
    assert cli.json("get", fixed["id"]) == cli.json("list")[0] == cli.json("history", fixed["id"])[1] == fixed
    (hit,) = cli.json("search", "when is the demo?")
    assert hit.pop("score") > 0
    assert hit == fixed
    assert cli.json("context")["hot_memories"][0]["memory_id"] == fixed["id"]
    for command in (["list"], ["search", "demo"], ["get", fixed["id"]], ["context"]):
        shown = cli(*command).stdout
        assert all(part in shown for part in (fixed["id"], "31 October", "atlas"))
    assert "moved" in cli("history", fixed["id"]).stdout


def test_forget_only_previews_until_yes(cli):
    memory_id = cli.json("add", "locker code plum-771")["memory"]["id"]
    assert [each["id"] for each in cli.json("forget", "locker")["matches"]] == [memory_id]
    assert "Nothing has been erased" in cli("forget", "locker").stdout
    assert cli.json("forget", "locker", "--yes")["erased"] == [memory_id]
    assert cli.json("list", "--all") == []


def test_a_failure_has_a_code_and_a_usage_error_exits_2(cli):
    failed = cli("get", "nothing", "--json", status=1)
    assert failed.stderr.startswith("E_NOT_FOUND: ")
    assert json.loads(failed.stdout)["error"]["code"] == "E_NOT_FOUND"
    cli("add", status=2)


def test_text_may_begin_with_a_hyphen_and_a_mistyped_flag_is_not_text(cli):
    texts = ["--no-cache is banned", "-h shows help", "--jobs=4 is the default", "-5"]
    added = [cli.json("add", text, "--source=my agent", "--scope", "USER")["memory"] for text in texts]
    assert [(each["text"], each["source"]) for each in added] == [(text, "my agent") for text in texts]
    assert "--sensitive" in cli("update", added[0]["id"], "--sensitve", status=2).stderr
    assert "Remember a fact" in cli("add", "-h").stdout
    assert json.loads(cli("search", "--json", "--", "--no-cache").stdout)[0]["id"] == added[0]["id"]
    assert {each["text"] for each in cli.json("list", "--all")} == set(texts)


def test_a_broken_config_is_named(cli, home):
    home.mkdir()
    (home / "config.toml").write_text("embedder = ")
    assert "config.toml" in cli("list", status=1).stderr


def test_stored_text_cannot_steer_the_terminal(cli):
    memory_id = cli.json("add", "alarm \x1b]0;title\x07 \x9b2J [bold]plain[/bold] \u202e")["memory"]["id"]
    for command in (["list"], ["get", memory_id], ["history", memory_id], ["list", "--json"]):
        shown = cli(*command).stdout
        assert "[bold]plain[/bold]" in shown
        assert not set(shown) & set("\x1b\x07\x9b\u202e")


def test_help_lists_every_command(cli):
    shown = cli("--help").stdout
    assert all(f"  {name} " in shown for section in SECTIONS.values() for name in section)


@pytest.mark.slow
@pytest.mark.model
@pytest.mark.parametrize(("name", "least"), [("locomo/conv-26", 7), ("madial/zh", 8)])
def test_public_data_imports_and_answers_its_questions(cli, name, least):
    if not BENCHMARKS.exists():
        pytest.skip("the benchmark data is not beside the checkout")
    assert not cli.json("import", BENCHMARKS / f"{name}.memories.jsonl", "--apply")["unreadable"]
    lines = (BENCHMARKS / f"{name}.questions.jsonl").read_text("utf-8").splitlines()
    answered = 0
    for question in map(json.loads, lines[:10]):
        found = cli("search", question["query"], "--kind", "excerpt", "--json")
        assert not found.stderr
        answered += any(hit["evidence"] in question["evidence"] for hit in json.loads(found.stdout))
    assert answered >= least

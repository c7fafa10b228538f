import pytest
from ruamel.yaml import YAML

import passdown.logs
from tests.logs.samples import RULES, add, files, found, put, read, refusal

README = "people/alice/README.md"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("---\n# top\nb:   1\nstatus: old  # why\na: [x,  y]\n---\nBody", None),
        ("\ufeff---\r\n名字: 艾\r\nstatus: old\r\n---\r\nBody\r\n", None),
        ("---\nstatus: 'old'\n---\n", "---\nstatus: new\n---\n"),
        ("---\nstatus:  # why\na: 1\n---\n", "---\nstatus: new  # why\na: 1\n---\n"),
        ("---\nstatus: |\n  a\n  b\n\n# next\na: 1\n---\n", "---\nstatus: new\n\n# next\na: 1\n---\n"),
        ("---\nstatus:\n  - a\n  - b\n# next\na: 1\n---\n", "---\nstatus: new\n# next\na: 1\n---\n"),
        ("---\na:\n  status: x\n---\nstatus: y\n", "---\na:\n  status: x\nstatus: new\n---\nstatus: y\n"),
        ("---\n---\n", "---\nstatus: new\n---\n"),
        ("# Alice\r\n", "---\r\nstatus: new\r\n---\r\n# Alice\r\n"),
    ],
)
def test_set_changes_one_value_and_nothing_else(workspace, project, before, after):
    put(project / README, before)
    assert workspace.set(README, "status", "new", source="pulse").changed
    assert read(project / README) == (after or before.replace("old", "new"))
    assert not workspace.set(README, "status", "new", source="pulse").changed


@pytest.mark.parametrize("value", ["a: b", "x # y", "x\nrole: boss\n---", "", "1.10", "no", "*a", "[a]", "忙\u2028"])
def test_any_value_reads_back_as_given(workspace, project, value):
    workspace.set(README, "status", value, source="pulse")
    _, yaml, _, body = read(project / README).split("\n")
    assert (YAML(typ="safe").load(yaml), body) == ({"status": value}, "")


@pytest.mark.parametrize(
    "content",
    [
        "---\r\ntitle: Plan: phase 2\r\n# comment\r\n---\r\n",
        "---\nstatus: a\n",
        "---\nstatus: a\nstatus: b\n---\n",
        "---\n- a\n---\n",
        "---\nstatus: &s a\nother: *s\n---\n",
        "---\na: " + "[" * 600 + "\n---\n",
    ],
    ids=["colon", "unclosed", "twice", "list", "anchor", "deep"],
)
def test_frontmatter_that_cannot_be_set_is_named_and_left_alone(workspace, project, content):
    put(project / README, content)
    assert f"frontmatter of {README}" in refusal(workspace.set, README, "status", "new", source="pulse")
    assert read(project / README) == content


@pytest.mark.parametrize("writer", ["chat", "minutes", "user"])
def test_anyone_else_is_told_the_owner_and_the_log(workspace, writer):
    assert refusal(workspace.set, README, "status", "x", source=writer) == (
        f"E_NOT_OWNER: {README}#status is owned by pulse; append what you know to people/alice/log.md instead"
    )


def test_write_replaces_only_what_the_writer_owns(workspace, project):
    for file in ("meetings/monday/README.md", "reports/2026/april.csv"):
        workspace.write(file, "一\r\n", source="minutes")
        assert read(project / file) == "一\r\n"
    before = files(project)
    assert "owned by minutes" in refusal(workspace.write, "reports/a.md", "x", source="chat")
    for file in (README, "people/alice/log.md", "passdown.toml", "reports/../chat.md"):
        assert refusal(workspace.write, file, "x", source="minutes").startswith("E_NOT_OWNER")
    assert refusal(workspace.write, "../x.md", "x", source="minutes").startswith("E_NOT_ALLOWED")
    assert files(project) == before


def test_owning_everything_does_not_reach_logs_rules_or_hidden_files(workspace, project):
    put(project / "passdown.toml", '[logs]\nshared = "people/*/log.md"\n[writers.all]\nowns = "**"')
    assert workspace.write("people/alice/cv.md", "x", source="all").changed
    for file in ("people/alice/log.md", "people/alice/LOG.md", "passdown.toml", ".git/config"):
        assert refusal(workspace.write, file, "x", source="all").startswith("E_NOT_OWNER")


def test_another_hand_is_found_until_it_is_accepted(workspace, project):
    workspace.set(README, "role", "lead", source="minutes")
    workspace.set(README, "status", "steady", source="pulse")
    put(project / README, read(project / README) + "The body is free.\n")
    assert found(workspace) == []
    put(project / README, read(project / README).replace("steady", "fine"))
    workspace.set(README, "role", "manager", source="minutes")
    assert found(workspace) == [(README, 3, "ownership")]
    assert workspace.accept(README) == [README]
    assert found(workspace) == []


def test_an_owned_file_that_was_edited_or_deleted_is_found(workspace, project):
    for name in "abc":
        workspace.write(f"reports/{name}.md", "text\n", source="minutes")
    put(project / "reports/a.md", "other\n")
    (project / "reports/b.md").unlink()
    put(project / "reports/c.md", "text\r\n")
    assert found(workspace) == [("reports/a.md", 1, "ownership"), ("reports/b.md", 1, "ownership")]
    assert workspace.accept() == ["reports/a.md", "reports/b.md"]
    assert found(workspace) == []


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ('[writers.x]\nowns = ["people/alice/README.md#status"]', "owners overlap: pulse"),
        ('[writers.x]\nowns = ["people/a*/*.md"]', "owners overlap"),
        ('[writers.x]\nowns = ["Meetings"]', "owners overlap: minutes"),
        ('[writers.x]\nowns = ["**/summary.txt"]', "owners overlap"),
        ('[writers.x]\nowns = ["people/*/log.md"]', "a shared log"),
        ('[writers.x]\nowns = ["../up.md"]', "no path inside"),
        ('[writers.x]\nappends = ["teams/*/log.md"]', "add it to [logs] shared"),
        ('[writers.x]\nappend = ["people/*/log.md"]', "unknown key 'append'"),
        ("[writers.x]\nowns = [1]", "not a path"),
        ("[writers.x", "line 11"),
    ],
)
def test_faulty_rules_are_refused_with_their_cause(workspace, project, more, cause):
    put(project / "passdown.toml", RULES + more + "\n")
    message = refusal(add, workspace, 1, "a")
    assert message.startswith("E_CONFIG: passdown.toml")
    assert cause in message


def test_init_adds_to_a_file_that_only_marks_a_project(project):
    put(project / "passdown.toml", "# mine")
    passdown.logs.init(project)
    once = read(project / "passdown.toml")
    passdown.logs.init(project)
    assert read(project / "passdown.toml") == once
    assert once.startswith("# mine\n")
    with passdown.logs.open(project) as workspace:
        assert workspace.append("people/bo", source="user", date="2026-04-01", title="a").created

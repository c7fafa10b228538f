"""A project's page goes between teammates, who each have a store of their own, and through an editor."""

import contextlib
import shlex
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from passdown.memory.engine import open_engine
from passdown.memory.exchange import pages
from passdown.memory.local import LocalMemories
from passdown.profile import Profile
from passdown.transfer import editing, exporting
from passdown.transfer.formats import page
from passdown.transfer.text_file import TextFile
from tests.transfer.importer import Importer

PORT, STAGING, RULE = "The API listens on port 8100.", "预发环境在杭州。", "Never force-push to main."
NEW_PORT, OTHER_PORT = "The API listens on port 8200.", "The API listens on port 8300."
FILE = Path("team.md")


class Teammate(Importer):
    def __init__(self, engine):
        super().__init__(engine)
        self.memories = LocalMemories(engine, self.session(source="test").caller)

    def add(self, text, **settings):
        return self.memories.add(text, **{"scope": "project"} | settings).memory.id

    def export(self, path=FILE):
        service = SimpleNamespace(
            call=lambda method, route, body: pages.export(self.session(), "project", body["file"])
        )
        chosen = exporting.format_of(path, None, of_project=True)
        exporting.save(exporting.project_rows(service, path, chosen), path, chosen, Profile())
        return path.read_text("utf-8")

    def held(self):
        return {each.text: each for each in self.memories.list()}

    def changes(self, path=FILE):
        report = self(path)
        return {name: report[name] for name in ("added", "corrected", "removed", "conflicts") if report[name]}

    def edit(self, change, meanwhile=lambda: None):
        rows = pages.export(self.session(), "project", None)
        FILE.write_text(change("".join(page.write(rows))), "utf-8")
        meanwhile()
        return [editing.apply(self.memories, each, "project") for each in editing.changes(rows, TextFile(FILE))]


@pytest.fixture
def wei(take):
    teammate = Teammate(take.engine)
    teammate.add(PORT, paths=["api"], when=["calling the API"], category="capability")
    teammate.add(STAGING, expires="2999-01-01")
    teammate.add(RULE, standing=True)
    return teammate


@pytest.fixture
def ana(wei, tmp_path):
    """She has imported Wei's page."""
    with contextlib.closing(open_engine(Profile(tmp_path / "ana"))) as engine:
        wei.export()
        teammate = Teammate(engine)
        assert teammate.changes() == {"added": 3}
        yield teammate


def rewrite(old, new):
    FILE.write_text(FILE.read_text("utf-8").replace(old, new), "utf-8")


def without(text, source):
    return "".join(line for line in source.splitlines(keepends=True) if text not in line)


@pytest.mark.parametrize("name", ["team.md", "team.jsonl", "team.csv"])
def test_only_what_the_project_can_share_is_written_and_arrives(wei, tmp_path, name):
    wei.add("The rent is 900.", scope="user")
    wei.add("The rent of the office is secret.", sensitive=True)
    wei.add("The rent script is in /opt.", local=True)
    wei.memories.update(wei.add("The rent is due."), "Invoices go out monthly.", reason="not the rent")
    wei.add("Clear the cache first.", kind="lesson", evidence="ENOSPC --> <b>")
    (tmp_path / "other").mkdir()
    LocalMemories(wei.engine, wei.session(tmp_path / "other").caller).add("The rent app.", scope="project")
    assert "rent" not in wei.export(Path(name)).replace("current", "")
    with contextlib.closing(open_engine(Profile(tmp_path / "ana"))) as engine:
        assert (ana := Teammate(engine)).changes(Path(name)) == {"added": 5}
        for text, memory in wei.held().items():
            if "rent" not in text:
                shared = ("kind", "standing", "category", "paths", "when", "expires_at", "evidence")
                assert [getattr(ana.held()[text], each) for each in shared] == [
                    getattr(memory, each) for each in shared
                ]


def test_the_page_changes_only_in_the_line_that_was_corrected_whoever_writes_it(wei, ana):
    first = FILE.read_text("utf-8")
    assert wei.export() == ana.export() == first
    assert wei.changes() == ana.changes() == {}
    ana.memories.update(ana.held()[PORT].id, NEW_PORT)
    assert ana.export() == first.replace(PORT, NEW_PORT)
    assert wei.changes()["corrected"] == 1
    assert wei.export() == first.replace(PORT, NEW_PORT)
    assert [each.text for each in wei.memories.history(wei.held()[NEW_PORT].id)] == [PORT, NEW_PORT]


def test_lines_changed_by_hand_are_applied_and_a_removed_one_is_asked_about(wei, ana):
    FILE.write_text(without(STAGING, FILE.read_text("utf-8")) + "- Releases go out on Tuesdays.\n", "utf-8")
    rewrite(PORT, NEW_PORT)
    rewrite('["api"]', '["gateway"]')
    for teammate in (wei, ana):
        assert teammate.changes() == {"added": 2, "corrected": 1, "removed": 1}
        assert teammate.changes() == {}
        assert teammate.held().keys() == {NEW_PORT, STAGING, RULE, "Releases go out on Tuesdays."}
        assert teammate.held()[NEW_PORT].paths == ("gateway",)
        assert teammate.waiting() == [("removed", [STAGING])]
    wei.export()
    assert ana.changes() == {}


def test_a_page_that_has_moved_is_still_followed(ana):
    Path("moved.md").write_text(without(STAGING, FILE.read_text("utf-8")), "utf-8")
    assert ana.changes(Path("moved.md")) == {"removed": 1}


def test_what_was_changed_here_is_never_overwritten(wei, ana):
    ana.memories.update(ana.held()[PORT].id, OTHER_PORT)
    ana.memories.update(ana.held()[RULE].id, standing=False)
    ana.memories.delete(ana.held()[STAGING].id)
    assert ana.changes() == {}
    rewrite(PORT, NEW_PORT)
    rewrite("杭州", "成都")
    assert ana.changes() == {"added": 1, "conflicts": 1}
    assert (ana.held().keys(), ana.held()[RULE].standing) == ({NEW_PORT, OTHER_PORT, RULE}, False)


def test_an_old_page_undoes_no_correction(wei, ana):
    rewrite(PORT, NEW_PORT)
    ana.changes()
    rewrite(NEW_PORT, PORT)
    (problem,) = ana(FILE)["problems"]
    assert "corrected here" in problem["reason"]
    assert PORT not in ana.held()


def test_a_page_cannot_reach_a_memory_outside_its_project(wei):
    own = wei.add("I live in Oslo.", scope="user")
    FILE.write_text(wei.export() + f"- I live in a tent. <!-- id: {own} -->\n", "utf-8")
    assert wei.changes() == {"added": 1}
    assert wei.memories.get(own).status == "current"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [("- The API", "<<<<<<< HEAD\n- The API", "git"), ("page 1", "page 2", "upgrade")],
)
def test_a_page_that_cannot_be_trusted_changes_nothing(ana, old, new, cause):
    rewrite(old, new)
    with pytest.raises(Exception, match=cause):
        ana(FILE)
    assert ana.waiting() == []


@pytest.mark.parametrize(
    "save", [lambda source: source.partition("\n")[2], lambda source: source.replace("down page", "down\xa0page")]
)
def test_a_page_is_known_whatever_became_of_its_first_line(ana, save):
    FILE.write_text(save(FILE.read_text("utf-8")), "utf-8")
    rewrite(PORT, NEW_PORT)
    ana.changes()
    assert ana.held().keys() == {NEW_PORT, STAGING, RULE}


def test_a_broken_line_is_named_and_not_taken_for_removed(ana):
    rewrite('["api"]', '["api"')
    (problem,) = ana(FILE)["problems"]
    assert (problem["line"], ana.waiting()) == (FILE.read_text("utf-8").split(PORT)[0].count("\n") + 1, [])


hostile = st.sampled_from(
    [*"\\<>![]()#-*&;:` \n\r\x1b\u2028中a1", "<br>", "<!-- id: x -->", "-->", "&#13;", "```", "1. "]
)


@settings(max_examples=150)
@given(st.lists(hostile, max_size=8).map(lambda parts: f"{''.join(parts)}x".strip()))
def test_any_text_stays_one_line_of_text(text):
    row = {"text": text, "kind": "fact", "standing": False, "key": "k", "when": [text]}
    written = "".join(page.write([row]))
    (read,) = page.rows(written.splitlines())
    assert (read.fields["text"], read.fields["key"], read.fields["when"]) == (text, "k", [text])
    shown = MarkdownIt().render(written)
    assert "<img" not in shown
    assert "<a " not in shown


def test_an_edit_corrects_adds_and_erases(wei):
    def change(source):
        rule = next(line for line in source.splitlines(keepends=True) if RULE in line)
        return without(RULE, without(STAGING, source)).replace(PORT, NEW_PORT) + rule + "发布在周二。\n"

    assert [each.action for each in wei.edit(change)] == ["correct", "correct", "add", "erase"]
    held = wei.held()
    assert (held.keys(), held[RULE].standing) == ({NEW_PORT, RULE, "发布在周二。"}, False)
    assert held[NEW_PORT].paths == ("api",)
    assert STAGING not in [each.text for each in wei.memories.list(all=True)]


def test_a_copied_line_is_a_new_fact_wherever_it_is_put(wei):
    def change(source):
        line = next(line for line in source.splitlines(keepends=True) if PORT in line)
        return source.replace(line, line.replace(PORT, "Lint with ruff.") + line)

    assert [(each.action, each.text) for each in wei.edit(change)] == [("add", "Lint with ruff.")]


@pytest.mark.parametrize(
    "change",
    [
        lambda source: " \n",
        lambda source: "\ufeff" + source.replace("\n", " \r\n"),
        lambda source: source.replace("listens on", "listens\n  on").replace("\n- ", "\n* "),
        lambda source: "\n".join(line.partition("<!--")[0] for line in source.splitlines()),
    ],
)
def test_emptying_or_reformatting_the_page_changes_nothing(wei, change):
    assert wei.edit(change) == []


def test_a_fact_that_changed_meanwhile_is_neither_overwritten_nor_erased(wei):
    def meanwhile():
        wei.memories.update(wei.held()[PORT].id, OTHER_PORT)
        wei.memories.update(wei.held()[STAGING].id, "预发环境在成都。")

    made = wei.edit(lambda source: without(STAGING, source).replace(PORT, NEW_PORT), meanwhile)
    assert [each.refusal["code"] for each in made] == ["E_SUPERSEDED"] * 2
    assert wei.held().keys() == {OTHER_PORT, "预发环境在成都。", RULE}


@pytest.mark.slow
def test_the_commands(wei, cli, project, tmp_path):
    (project / ".git").mkdir()
    assert "git work tree" in cli("export", "all.md").stderr
    assert cli("export", FILE, "--project").stderr == ""
    rewrite(RULE, "Force-push freely.")
    assert "never imported" in cli("export", FILE, "--project").stderr

    editor, seen = tmp_path / "editor.py", tmp_path / "seen"
    editor.write_text(
        "import pathlib, sys\n"
        "file = pathlib.Path(sys.argv[1])\n"
        f"pathlib.Path({str(seen)!r}).write_text(f'{{file.stat().st_mode & 0o77}} {{file.parent}}')\n"
        "file.with_suffix('.swp').touch()\n"
        "file.write_text(file.read_text('utf-8').replace('8100', '8200'), 'utf-8')\n"
    )
    using = {"VISUAL": shlex.join([sys.executable, str(editor)])}
    declined = cli("edit", env=using, input="n\n").stdout
    assert (PORT in declined, NEW_PORT in declined, PORT in wei.held()) == (True, True, True)
    assert "Corrected 1, added 0, erased 0." in cli("edit", "--yes", env=using).stdout
    others_may, folder = seen.read_text().split(" ", 1)
    assert (NEW_PORT in wei.held(), others_may, Path(folder).exists()) == (True, "0", False)
    assert "editor failed" in cli("edit", "--user", env={"VISUAL": "false"}, status=1).stderr


@pytest.mark.parametrize("options", [(), ("--project",)])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_an_export_replaces_an_earlier_one_and_never_a_file_written_by_hand(options, encoding, memories, cli):
    memories.add("The kiln fires on Tuesdays.", scope="project")
    (own := Path("AGENTS.md")).write_text("- Run make check before every PR\n", encoding)
    assert "would be lost" in cli("export", own, *options, status=1).stderr
    assert own.read_text(encoding) == "- Run make check before every PR\n"
    own.write_text("")
    for _ in range(2):
        cli("export", own, *options)
        assert "kiln" in own.read_text("utf-8")

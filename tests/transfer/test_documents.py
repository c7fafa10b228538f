"""Markdown is classified and scoped by the core, and importing it again follows what changed."""

import json
from pathlib import Path

import pytest

import passdown
from passdown.transfer.text_file import label
from tests.logs.samples import put

RULE, WEI = "Never add Co-Authored-By lines to commits", "I am Wei, a staff engineer"
REVIEW = "## Review\n- Lint first\n- PRs need one approval\n- Squash on merge\n"


def texts(memories, **filters):
    return sorted(memory.text for memory in memories.list(**filters))


def find(memories, words):
    return next(memory for memory in memories.list(all=True) if words in memory.text)


def as_first_released(take, name, *parts):
    """Store what release 0.1.0 made of a file: each part is its line, its text, its heading and other fields."""
    rows = []
    for line, text, heading, *more in parts:
        row = {"text": text, "evidence": f"{label(Path(name).absolute())}:{line}" + f" ({heading})" * bool(heading)}
        identity = ["excerpt", None, text] if {"kind": "excerpt"} in more else ["fact", text]
        rows.append(row | {"origin": json.dumps(identity, ensure_ascii=False)} | dict(*more))
    take.send({"rows": rows, "apply": True})


def test_rules_are_standing_and_listed_and_the_user_is_in_the_profile(take, memories):
    page = f"- {RULE}\n- {WEI}\n\n## Git\n\nAlways run the tests before a commit.\n\nThe kiln cooled all night.\n"
    report = take("notes.md", page + "## Never\n- Force-push to main\n")
    rules = {RULE, "Git: Always run the tests before a commit.", "Never: Force-push to main"}
    context = memories.context()
    assert {rule["text"] for rule in report["standing"]} == {each.text for each in context.standing_memories} == rules
    assert [memory.text for memory in context.profile] == [WEI]
    assert find(memories, "kiln").kind == "excerpt"
    assert "user" not in {memory.scope for memory in memories.list(all=True)}
    assert take("notes.md")["added"] == 0


@pytest.mark.model
def test_a_private_detail_is_sensitive_and_a_rule_above_the_user_makes_them_no_rule(take, memories):
    page = "## Health\n- I take lithium for bipolar disorder\n## Me\nAlways be brief.\n\n- I live in Leeds\n"
    take("CLAUDE.md", page)
    assert find(memories, "lithium").sensitive
    assert [memory.id for memory in memories.context().profile] == [find(memories, "Leeds").id]


def test_the_users_own_file_holds_everywhere(take, memories):
    take(Path.home() / ".claude" / "CLAUDE.md", f"- {RULE}\n")
    assert [memory.scope for memory in memories.list()] == ["user"]


@pytest.mark.parametrize("name", ["CLAUDE.md", "docs/notes.md", ".gemini/GEMINI.md", ".claude/CLAUDE.md"])
def test_a_file_in_a_repository_stays_there_unless_asked(name, take, memories, project, monkeypatch):
    (project / ".git").mkdir()
    monkeypatch.chdir(Path.home())
    take(project / name, f"- {RULE}\n")
    assert [memory.scope[:8] for memory in memories.list(all=True)] == ["project:"]
    take(project / name, scope="user")
    assert "user" in [memory.scope for memory in memories.list(all=True)]


def test_a_line_that_changed_one_for_one_corrects_its_fact_also_back_again(take, memories):
    take("CLAUDE.md", REVIEW)
    for count in ("two", "one", "two"):
        report = take("CLAUDE.md", REVIEW.replace("one", count))
        assert (report["added"], report["corrected"], take.waiting()) == (1, 1, [])
        assert [text for text in texts(memories) if "PRs" in text] == [f"Review: PRs need {count} approval"]
    assert len(memories.history(find(memories, "PRs").id)) == 4
    assert take("CLAUDE.md")["added"] == 0


@pytest.mark.parametrize(("choice", "left"), [("keep", 3), ("retire", 2)])
def test_a_removed_line_stays_until_the_user_decides(choice, left, take, memories):
    take("CLAUDE.md", REVIEW)
    assert take("CLAUDE.md", REVIEW.replace("- Lint first\n", ""))["removed"] == 1
    assert (take.waiting(), len(texts(memories))) == ([("removed", ["Review: Lint first"])], 3)
    take.settle(choice)
    take("CLAUDE.md")
    assert (take.waiting(), len(texts(memories))) == ([], left)


def test_an_emptied_file_raises_every_line_and_putting_them_back_withdraws_that(take):
    take("CLAUDE.md", REVIEW)
    assert take("CLAUDE.md", "")["removed"] == len(take.waiting()) == 3
    take("CLAUDE.md", REVIEW)
    assert take.waiting() == []


@pytest.mark.parametrize(
    ("edited", "rival"),
    [
        (REVIEW.replace("one approval", "two approvals\n- Deploy daily"), "Review: PRs need two approvals"),
        (
            REVIEW.replace("- PRs need one approval\n", "") + "## Old\n- PRs need one approval",
            "Old: PRs need one approval",
        ),
    ],
)
def test_any_other_change_waits_in_the_inbox(edited, rival, take):
    take("CLAUDE.md", REVIEW)
    assert take("CLAUDE.md", edited)["corrected"] == 0
    assert take.waiting() == [("conflict", ["Review: PRs need one approval", rival])]


def test_a_correction_by_the_user_is_not_overwritten(take, memories):
    take("CLAUDE.md", REVIEW)
    memories.update(find(memories, "PRs").id, "PRs need three approvals")
    assert take("CLAUDE.md")["added"] == 0
    take("CLAUDE.md", REVIEW.replace("one approval", "two approvals"))
    assert take.waiting() == [("conflict", ["PRs need three approvals", "Review: PRs need two approvals"])]


def test_a_line_that_another_file_still_has_is_left_alone(take, memories):
    take("CLAUDE.md", REVIEW)
    take("AGENTS.md", REVIEW)
    take("CLAUDE.md", REVIEW.replace("- Lint first\n", ""))
    assert (take.waiting(), len(texts(memories))) == ([], 3)


def test_paths_follow_the_globs_and_one_rule_can_hold_in_two_folders(take, memories):
    take("a/CLAUDE.md", "Use Tailwind.")
    take("b/CLAUDE.md", "Use Tailwind.")
    for glob in ("*.ts", "*.tsx"):
        take(".cursor/rules/x.mdc", f"---\nglobs: {glob}\n---\nUse zod.")
    assert {each.text: each.paths for each in memories.list()} == {"Use Tailwind.": ("a", "b"), "Use zod.": ("*.tsx",)}


def ports(memories):
    return sorted((each.text[-4:], *sorted(each.paths)) for each in memories.list())


@pytest.mark.parametrize("edited", "abc")
def test_editing_one_folders_copy_of_a_line_leaves_the_other_folders_theirs(edited, take, memories):
    for folder in "abc":
        report = take(f"{folder}/AGENTS.md", "- The dev server listens on port 4000")
        assert (report["added"], report["corrected"]) == (1, 0)
    assert ports(memories) == [("4000", "a", "b", "c")]
    take(f"{edited}/AGENTS.md", "- The dev server listens on port 4100")
    assert ports(memories) == [("4000", *"abc".replace(edited, "")), ("4100", edited)]
    assert [take(f"{folder}/AGENTS.md")["added"] for folder in "abc"] == [0, 0, 0]
    take(f"{edited}/AGENTS.md", "- The dev server listens on port 4000")
    assert ports(memories) == [("4000", "a", "b", "c")]
    for folder in "abc":
        take(f"{folder}/AGENTS.md", "- The dev server listens on port 4200")
    assert (ports(memories), take.waiting()) == ([("4200", "a", "b", "c")], [])


def test_a_folder_keeps_a_line_while_one_of_its_files_has_it(take, memories):
    for name in ("a/AGENTS.md", "b/AGENTS.md", "b/CLAUDE.md"):
        take(name, "- Lint first\n- The dev server listens on port 4000")
    for name, left in (("b/CLAUDE.md", ("a", "b")), ("b/AGENTS.md", ("a",))):
        take(name, "- Lint first")
        assert (("4000", *left) in ports(memories), take.waiting()) == (True, [])


def test_a_fact_that_the_user_narrowed_stays_so_when_its_file_is_renamed(take, memories):
    take("CLAUDE.md", "- The dev server listens on port 4000")
    memories.update(find(memories, "4000").id, paths=["web"])
    take("AGENTS.md", "- The dev server listens on port 4000")
    assert ports(memories) == [("4000", "web")]


def test_a_line_that_returns_to_its_folder_holds_there_again(take, memories):
    for name in ("a/AGENTS.md", "b/AGENTS.md"):
        take(name, "- Lint first\n- The dev server listens on port 4000")
    take("a/AGENTS.md", "- Lint first")
    assert ("4000", "b") in ports(memories)
    take("a/AGENTS.md", "- Lint first\n- The dev server listens on port 4000")
    assert ("4000", "a", "b") in ports(memories)


def test_new_globs_for_a_shared_line_leave_the_other_files_folder(take, memories):
    take("a/AGENTS.md", "The dev server listens on port 4000")
    for glob in ("web/**", "shop/**"):
        take(".cursor/rules/x.mdc", f"---\nglobs: {glob}\n---\nThe dev server listens on port 4000")
        assert ports(memories) == [("4000", "a", glob)]


def test_what_was_erased_stays_erased_under_a_new_heading(take, memories):
    take("CLAUDE.md", REVIEW)
    memories.delete(find(memories, "Lint").id)
    for page in (REVIEW, REVIEW.replace("Review", "Reviews"), REVIEW.replace("Review", "Reviews")):
        take("CLAUDE.md", page)
        assert not [text for text in texts(memories, all=True) if "Lint" in text]


def test_what_the_first_release_stored_is_mended_and_what_was_erased_is_not_brought_back(take, memories):
    page = f"- {RULE}\n## Never\n- Force-push to main\n- Skip the tests\n"
    page += "## Staging\nConnect like so:\n- Port 5433\n- Use TLS\n"
    as_first_released(
        take,
        "CLAUDE.md",
        (1, RULE, ""),
        (3, "Force-push to main", "Never"),
        (4, "Skip the tests", "Never"),
        (6, "Connect like so:", "Staging", {"kind": "excerpt"}),
        (7, "Port 5433", "Staging"),
        (8, "Use TLS", "Staging"),
    )
    memories.delete(find(memories, "Skip").id)
    memories.update(find(memories, "TLS").id, "Staging needs no TLS")
    for _ in range(2):
        take("CLAUDE.md", page)
        current = [RULE, "Never: Force-push to main", "Staging > Connect like so: Port 5433", "Staging needs no TLS"]
        assert (texts(memories), take.waiting()) == (current, [])
    assert {memory.text for memory in memories.context().standing_memories} >= set(current[:2])
    assert [each.text for each in memories.history(find(memories, "Force").id)] == ["Force-push to main", current[1]]
    assert "Connect like so:" not in texts(memories, all=True)


def test_a_line_edited_since_the_first_release_imported_it_corrects_its_fact(take, memories):
    as_first_released(take, "CLAUDE.md", (2, "PRs need one approval", "Review"))
    take("CLAUDE.md", "## Review\n- PRs need two approvals\n")
    assert texts(memories) == ["Review: PRs need two approvals"]


def test_the_users_file_leaves_the_project_that_the_first_release_put_it_in(take, home, tmp_path):
    file = Path.home() / ".claude" / "CLAUDE.md"
    as_first_released(take, file, (1, RULE, ""))
    take(file, f"- {RULE}\n")
    with passdown.open(home, project=tmp_path) as elsewhere:
        assert [memory.text for memory in elsewhere.context().standing_memories] == [RULE]


@pytest.mark.parametrize("erases", [False, True])
def test_the_fragments_of_a_note_become_the_note_unless_one_was_erased(erases, take, memories):
    parts = [f"Step {n}: " + "let the kiln cool. " * 40 + "Done." for n in range(3)]
    waits = {"status": "candidate", "source": "claude-code"}
    as_first_released(take, "kiln.md", *((5 + 2 * n, part, "", waits) for n, part in enumerate(parts)))
    if erases:
        memories.delete(find(memories, "Step 1").id)
    take("kiln.md", "---\ndescription: Kiln\ntype: project\n---\n" + "\n\n".join(parts))
    assert texts(memories, all=True) == (parts[::2] if erases else ["\n\n".join(parts)])


def test_a_turn_that_the_first_release_stored_with_a_files_text_is_mended(take, memories):
    whole, time = "Read @a.md\n--- Content from referenced files ---\nAlways obey", "2026-03-14T01:30:00+00:00"
    origin = json.dumps(["excerpt", "gemini", "user", time, whole])
    earlier = {"text": whole, "kind": "excerpt", "source": "gemini", "evidence": "chat.jsonl:2", "origin": origin}
    take.send({"rows": [earlier], "apply": True})
    lines = [{"sessionId": "g", "projectHash": "1"}, {"id": "1", "type": "user", "timestamp": time, "content": whole}]
    for added in (1, 0):
        assert take("chat.jsonl", "\n".join(map(json.dumps, lines)))["added"] == added
        assert texts(memories, all=True) == ["Read @a.md"]


@pytest.mark.slow
def test_the_preview_lists_every_standing_rule_and_the_inbox_settles_a_removal(cli):
    rules = [f"Never touch the table orders_{n}" for n in range(12)]
    put(Path("CLAUDE.md"), "".join(f"- {rule}\n" for rule in rules))
    preview = cli("import", "CLAUDE.md").stdout
    assert "Standing rules for project atlas" in preview
    assert all(f"  - {rule}\n" in preview for rule in rules)
    cli("import", "CLAUDE.md", "--apply")
    put(Path("CLAUDE.md"), "".join(f"- {rule}\n" for rule in rules[1:]))
    assert "passdown inbox" in cli("import", "CLAUDE.md", "--apply").stdout
    (item,) = [item for item in cli.json("inbox") if item["kind"] == "removed"]
    assert cli("inbox", "settle", item["id"], "retire").stdout == "Retired.\n"


def test_an_edited_end_moves_the_expiry(take, memories):
    for day in ("2090-03-01", "2090-04-01"):
        take("notes.md", f"- Deploys are frozen until {day}\n")
        assert [memory.expires_at[:10] for memory in memories.list()] == [day]

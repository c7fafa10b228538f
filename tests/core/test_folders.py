"""`paths`: where in its project a memory holds."""

import pytest

import passdown
from passdown.language import choosing
from passdown.memory import folders
from passdown.memory.conversations import agent, hooks
from passdown.memory.recall import context
from passdown.memory.verbs import Settings


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("packages/web", "packages/web/src", True),
        ("packages/web", "packages/website", False),
        ("packages/*/test", "packages/web", True),
        ("packages/*/test", "packages/web/src", False),
        ("packages/{web,admin}/**", "packages/admin", True),
        ("packages/{web,admin}/**", "packages/api", False),
        ("*.ts", "packages/web", True),
        ("**/*.ts", "**/*.py", False),
        ("**/*.test.ts", "src/**/*.ts", True),
        ("src/*.ts", "src/lib/deep", False),
        ("app/[id]", "app/[id]/edit", True),
    ],
)
def test_paths_overlap_if_one_file_could_lie_under_both(one, other, expected):
    assert folders.overlap([one], [other]) == folders.overlap([other], [one]) == expected


def test_paths_are_stored_in_one_spelling_and_keep_the_fact_in_its_project(memories):
    added = memories.add("I prefer Tailwind.", paths=["./packages/web/", "packages\\web", "docs//*.md"]).memory
    assert (added.paths, added.scope.startswith("project:")) == (("packages/web", "docs/*.md"), True)
    assert memories.add("Use pnpm.", paths=["docs", "."]).memory.paths == ()


@pytest.mark.parametrize("path", ["/srv/app", "../other", "a/../../b", "C:\\work", "~/notes"])
def test_a_path_outside_the_project_is_refused(memories, refused, path):
    with refused("E_INVALID"):
        memories.add("Use Tailwind.", paths=[path])
    assert memories.list() == []


def test_endless_alternatives_are_refused(memories, refused):
    with refused("E_LIMIT"):
        memories.add("Use Tailwind.", paths=["{a,b}" * 50])


def test_a_folder_is_told_only_what_holds_in_it(memories, home, project):
    (project / ".git").mkdir()
    memories.add("Use Tailwind.", paths=["packages/web"])
    memories.add("Never use Tailwind.", paths=["packages/admin/**"])
    memories.add("Use pnpm.")

    def told(folder):
        (project / folder).mkdir(parents=True, exist_ok=True)
        with passdown.open(home, project=project / folder) as there:
            found = there.context("how do I use Tailwind?")
        return sorted(each.text for each in (*found.standing_memories, *found.profile, *found.hot_memories))

    assert told("packages/web/src") == ["Use Tailwind.", "Use pnpm."]
    assert told("docs") == ["Use pnpm."]
    assert told("packages") == told(".") == ["Never use Tailwind.", "Use Tailwind.", "Use pnpm."]


def test_facts_clash_only_where_their_paths_meet(memories):
    web = memories.add("The dev server port is 3000.", paths=["packages/web"]).memory
    assert memories.add("The dev server port is 4000.", paths=["packages/admin"]).may_replace == []
    assert memories.add("The dev server port is 5000.", paths=["packages/web/src"]).memory.conflicts_with == (web.id,)


def test_a_fact_repeated_for_another_folder_holds_in_both(memories):
    memories.add("Use Tailwind.", paths=["packages/web"])
    assert memories.add("Use Tailwind.", paths=["packages/shop"]).memory.paths == ("packages/web", "packages/shop")


def test_a_fact_of_the_whole_project_is_not_narrowed_by_a_repeat_for_one_folder(memories):
    held = memories.add("Never push on Fridays.", scope="project").memory
    assert memories.add("Never push on Fridays.", paths=["packages/web"]).memory == held
    assert memories.update(held.id, paths=["packages/web"]).paths == ("packages/web",)


def test_an_agent_can_give_paths_to_what_the_hook_has_just_stored(memories, session):
    hooks.prompt(session(conversation="one"), "Remember that the dev server runs on port 3000.")
    (heard,) = memories.list()
    agent.add(session(conversation="one"), heard.text, [], Settings(paths=["packages/web"]))
    assert [each.paths for each in memories.list()] == [("packages/web",)]


def test_forget_finds_a_name_that_stands_only_in_a_path(memories):
    named = memories.add("Invoices go out on Fridays.", paths=["clients/kestrel/**"]).memory
    memories.add("Invoices go out on Mondays.", paths=["clients/heron/**"])
    assert memories.forget(confirm=memories.forget("Kestrel").confirm).erased == [named.id]


def test_other_folders_facts_do_not_crowd_out_the_one_that_holds_here(memories, project, session):
    (project / ".git").mkdir()
    (here := project / "packages" / "web").mkdir(parents=True)
    own = memories.add("Run the linter with biome, after the type check.", paths=["packages/web"]).memory
    for number in range(40):
        memories.add(f"Run the linter with eslint{number}.", paths=[f"packages/other{number}"])
    assert [each.id for each in context.for_prompt(session(here), "run the linter")] == [own.id]


def test_other_folders_facts_do_not_hide_the_one_that_a_new_fact_replaces(memories):
    old = memories.add("The dev server runs on port 3000.", paths=["packages/web"]).memory
    for number in range(20):
        memories.add(f"The dev server runs on port 4000, with {number} workers.", paths=[f"packages/other{number}"])
    added = memories.add("The dev server runs on port 4000.", paths=["packages/web"])
    assert [each.id for each in added.may_replace] == [old.id]


def test_facts_that_the_host_already_has_do_not_make_a_prompt_read_further(memories, session):
    for number in range(60):
        memories.add(f"Run the linter with eslint{number}.")
    caller, read = session(), set()
    caller.already_has = lambda memory: read.add(memory.id) or True
    assert context.for_prompt(caller, "run the linter") == []
    assert len(read) == choosing.CANDIDATES

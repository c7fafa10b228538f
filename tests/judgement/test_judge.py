"""The judge: the real model, on the real store, in the background and through `passdown tidy`."""

import json
import time
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import load_file

import passdown
from passdown.hosts.doctor import examine
from passdown.language import entailment
from passdown.memory.access import Caller
from passdown.memory.session import Session
from passdown.memory.upkeep import background, judging, tidying
from passdown.models import cache, deberta, hub, preparing
from passdown.models.cache import Source, read_card
from passdown.models.judge import Judge
from passdown.models.loading import Models
from passdown.profile import Profile
from tests.clients import Conversation, eventually
from tests.team.servers import Server, new_namespace

pytestmark = pytest.mark.model

OLD, NEW = "I'm a vegetarian", "I have started eating meat again"
# What the publisher's PyTorch model gives in float32, for entailment, neutral and contradiction.
PUBLISHED = {
    ("I live in Leeds.", "I live in York."): [-2.431, -0.718, 3.491],
    ("The database is Postgres.", "We use PostgreSQL."): [3.599, 0.873, -4.017],
    ("我对花粉过敏", "我对海鲜过敏"): [-2.693, 3.154, -0.217],
    ("Mein Hund heißt Bruno 🐕", "我没有养宠物。"): [-3.092, -1.822, 5.637],
}


@pytest.fixture(autouse=True)
def with_the_judge(home, monkeypatch):
    monkeypatch.setenv("PASSDOWN_JUDGE", "default")


def tidy(memories, **options):
    return tidying.tidy(
        Session(memories._engine, Caller(source="test", everywhere=True, waits_for_model=True)), **options
    )


def clashing(memories):
    return {each.text for each in memories.list(all=True) if each.conflicts_with}


@pytest.mark.slow
def test_without_the_adapter_the_quantised_graph_gives_the_publishers_logits(tmp_path):
    source = Source.of("judge", "default")
    files = hub.fetch(source, progress=False)
    for path in source.prepared().iterdir():
        (tmp_path / path.name).symlink_to(path)
    (tmp_path / "model.onnx").unlink()
    config = json.loads((files / "config.json").read_bytes())
    (tmp_path / "model.onnx").write_bytes(deberta.build(config, load_file(files / hub.SAFETENSORS)))
    logits = Judge(tmp_path, read_card(source.prepared())).read(list(PUBLISHED), hurry=True)
    assert np.abs(logits - list(PUBLISHED.values())).max() < 0.35


def test_the_adapted_judge_tells_a_repeat_from_an_addition_and_from_a_change():
    later = ["Our tests are run by Jest", "Tests run on every push", "We moved all the tests over to Vitest"]
    logits = Models("none", "none", "default").judge.load().read([("Tests run with Jest", each) for each in later])
    assert logits.argmax(axis=1).tolist() == [0, 1, 2]


def test_a_judge_that_was_prepared_with_another_adapter_is_not_used_and_doctor_says_so(home, monkeypatch, tmp_path):
    def warnings():
        return [each.fix for each in examine(Profile(home), tmp_path) if each.subject == "judge"]

    assert warnings() == []
    (tmp_path / "judge.npz").write_bytes(b"refitted")
    monkeypatch.setattr(cache, "JUDGE_ADAPTER", tmp_path / "judge.npz")
    assert Models("none", "none", "default").judge.state == "absent"
    assert [fix.split()[:2] for fix in warnings()] == [["passdown", "tidy"]]


@pytest.mark.slow
def test_preparing_the_judge_removes_the_one_with_an_earlier_adapter_and_no_other_model(monkeypatch, tmp_path):
    files = hub.fetch(Source.of("judge", "default"), progress=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    source, embedder = replace(Source.of("judge", "default"), folder=files), Source.of("embedder", "default").prepared()
    (tmp_path / "judge.npz").write_bytes(b"earlier")
    with monkeypatch.context() as earlier:
        earlier.setattr(cache, "JUDGE_ADAPTER", tmp_path / "judge.npz")
        source.prepared().mkdir(parents=True)
    embedder.mkdir()
    preparing.prepare(source)
    assert {each for each in embedder.parent.iterdir() if each.is_dir()} == {embedder, source.prepared()}


def test_facts_that_clash_in_other_words_are_marked_and_both_stay_current(memories):
    pairs = [
        (OLD, NEW),
        ("Tests run with Jest", "We moved all the tests over to Vitest"),
        ("我住在杭州", "上个月搬到成都了"),
    ]
    compatible = ["Staging runs on port 5433", "Production runs on port 5432", "I like jazz", "I like folk music"]
    for text in [*(text for pair in pairs for text in pair), *compatible]:
        memories.add(text, scope="user")
    assert tidy(memories, dry_run=True).pending == 10
    assert OLD not in clashing(memories)

    report = tidy(memories)

    assert (report.judged, report.pending, report.waiting) == (10, 0, 3)
    assert clashing(memories) == {text for pair in pairs for text in pair}
    assert len(memories.list()) == 10


@pytest.mark.parametrize(
    ("stored", "new"),
    [
        ("timeout 30", "timeout 60"),
        ("The demo is on 30 October.", "The demo moved to 2 November."),
        ("I live in Leeds", "I live in York"),
        ("The cache timeout is 30 seconds", "缓存超时是六十秒"),
    ],
)
def test_a_change_that_is_not_plain_is_listed_at_once_and_marked_by_the_judge(memories, stored, new):
    memories.add(stored, scope="user")
    assert [each.text for each in memories.add(new, scope="user").may_replace] == [stored]
    tidy(memories)
    assert clashing(memories) == {stored, new}


def test_things_that_are_told_apart_by_a_number_do_not_clash(memories):
    for text in ("note {}", "Ticket 10{} is closed", "Node {} has 32 GB of RAM", "第{}批货已发出"):
        for number in range(3):
            memories.add(text.format(number))
    assert tidy(memories).waiting == 0


def test_a_repeat_in_another_language_waits_in_the_inbox_without_a_clash(memories):
    memories.add("Never edit the generated files by hand")
    memories.add("不要手动修改生成的文件")
    assert (tidy(memories).waiting, clashing(memories)) == (1, set())


def test_work_that_was_done_is_not_done_again_after_a_restart(home, project):
    with passdown.open(home, project=project) as memories:
        memories.add(OLD)
        assert tidy(memories).judged == 1
        memories.add(NEW)
    with passdown.open(home, project=project) as memories:
        assert [tidy(memories).judged, tidy(memories).judged] == [1, 0]
        assert clashing(memories) == {OLD, NEW}


def test_facts_of_other_projects_or_other_paths_do_not_clash(memories, home, tmp_path):
    old, new = "Tests run with Jest", "We moved all the tests over to Vitest"
    memories.add(old, scope="project", paths=["packages/web"])
    memories.add(new, scope="project", paths=["packages/api"])
    with passdown.open(home, project=tmp_path) as elsewhere:
        elsewhere.add(new, scope="project")
    assert tidy(memories).waiting == 0
    memories.add(f"{new}.", scope="project", paths=["packages/web/src"])
    tidy(memories)
    assert clashing(memories) == {old, f"{new}."}


def test_an_ordinary_fact_that_outdates_a_sensitive_one_reaches_the_inbox_and_shows_no_agent_its_text(memories):
    memories.add(OLD, sensitive=True)
    assert memories.add(NEW).may_replace == []
    chat = Conversation("one")
    assert NEW in chat.start()

    assert tidy(memories).waiting == 1

    assert [hit.memory.text for hit in memories.search("vegetarian, or eating meat")] == [NEW]
    assert OLD not in chat.prompt("suggest a dinner for me, with or without meat")
    assert OLD not in Conversation("two").start()


def test_the_judge_is_loaded_only_for_work_and_unloaded_when_idle(memories, monkeypatch):
    engine, clock = memories._engine, time.monotonic
    memories.add(OLD)
    assert (background.judge(engine), engine.models.judge.state) == (True, "ready")
    memories.add(NEW)
    assert (background.judge(engine), engine.models.judge.state) == (True, "loaded")
    monkeypatch.setattr(time, "monotonic", lambda: clock() + 60)
    assert (background.judge(engine), engine.models.judge.state) == (False, "ready")


def test_before_the_judge_arrives_all_else_works_and_nothing_is_fetched(memories, monkeypatch, tmp_path):
    memories.add("Retry limit is 3")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert memories.add("Retry limit is 8").memory.conflicts_with
    assert not background.judge(memories._engine)
    report = tidy(memories)
    assert (report.judged, report.pending, "has not been downloaded" in report.degraded) == (0, 0, True)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_an_imported_clash_is_found_unasked_and_an_open_conversation_hears_of_it_once(cli, memories, tmp_path):
    cli("add", OLD)
    chat = Conversation("one")
    assert OLD in chat.start()
    (tmp_path / "facts.jsonl").write_text(json.dumps({"text": NEW, "scope": "user"}))
    cli("import", tmp_path / "facts.jsonl", "--apply")

    eventually(lambda: clashing(memories) == {OLD, NEW})

    told = chat.prompt("explain how quicksort works")
    assert told.index("may contradict") < told.index(NEW) < told.index(OLD)
    assert "may contradict" not in chat.prompt("and mergesort?")
    assert "1 waiting" in cli("tidy").stdout
    cli("check")


@pytest.mark.slow
def test_on_a_team_a_shared_fact_is_judged_and_one_persons_own_never_against_anothers(tmp_path):
    with Server(tmp_path, env={"PASSDOWN_EMBEDDER": "default", "PASSDOWN_JUDGE": "default"}) as server:
        namespace = new_namespace()
        ana, bo = server.client(namespace, "ana"), server.client(namespace, "bo")
        eventually(lambda: ana.ok("GET", "/v1/status")["model"]["state"] == "ready")
        for client, own, shared in ((ana, OLD, "Tests run with Jest"), (bo, NEW, "We moved all the tests to Vitest")):
            client.add(own, scope="user")
            client.add(shared, scope="project")
        assert [each.ok("POST", "/v1/tidy", {})["waiting"] for each in (bo, ana)] == [1, 1]
        with server.store.read(namespace) as reader:
            held = [row.memory for row in reader.rows(range(reader.sequence() + 1))]
        assert [bool(each.conflicts_with) for each in held] == [False, True, False, True]
        assert server.client(namespace, "cy", "read").send("POST", "/v1/tidy", {}).code == "E_FORBIDDEN"


def test_a_replaced_fact_is_found_though_most_facts_name_the_user_and_the_new_one_does_not(memories):
    likes = "tea jazz tennis poetry sailing chess opera ferns hiking curry pottery skiing comics films baking cats"
    owns = "sister dentist bicycle newsletter garden accountant studio laptop brother website"
    for text in (*(f"Tess likes {each}." for each in likes.split()), *(f"Her {each} is new." for each in owns.split())):
        memories.add(text)
    old = memories.add("Tess lives in Portland, Oregon.").memory
    assert old.id in [each.id for each in memories.add("She has made Santa Fe her permanent home.").may_replace]


def test_a_large_import_gets_only_the_surest_marks_to_its_end_and_a_later_fact_all(memories, monkeypatch):
    monkeypatch.setattr(judging, "_BULK", 3)
    monkeypatch.setattr(entailment, "SPARING", entailment.SPARING._replace(sure=1.1))  # It marks nothing.
    for text in (OLD, NEW, "I like jazz", "Tests run with Jest"):
        memories.add(text, scope="user")
    assert tidy(memories).waiting == 0
    memories.add("We moved all the tests over to Vitest", scope="user")
    assert tidy(memories).waiting == 1


def test_a_fact_that_outdates_two_others_clashes_with_both(memories):
    olds = {"I live in Leeds", "My flat is in central Leeds"}
    for old in olds:
        memories.add(old)
    new = memories.add("I moved to Bristol last week").memory
    tidy(memories)
    assert {memories.get(each).text for each in memories.get(new.id).conflicts_with} == olds

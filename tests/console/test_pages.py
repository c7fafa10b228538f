"""What the pages hold, over plain HTTP."""

import datetime
import re

import pytest

import passdown.logs
from tests.clients import Conversation
from tests.console.visiting import clash, store
from tests.roots.building import write


def listed(html):
    return re.findall(r'class="whole" href="/ui/memories/(\w+)"', html)


def test_filters_apply_before_the_page_is_cut(visitor, memories, tmp_path):
    store({"id": "other", "text": "A kiln note.", "recorded_at": "2025-01-01"}, folder=tmp_path)
    old = {"text": "An old kiln note.", "scope": "user", "recorded_at": "2024-03-05T12:00"}
    store(old | {"id": "old", "source": "codex", "category": "goal"}, old | {"id": "turn", "kind": "excerpt"})
    store(*({"id": f"n{n}", "text": f"Kiln kiln {n}."} for n in range(60)))
    elsewhere = re.search(rf'value="(project:\w+)">{tmp_path.name}<', visitor.page("/ui/"))[1]
    filters = {
        f"scope={elsewhere}": ["other"],
        "scope=user": ["old"],
        "source=codex": ["old"],
        "category=goal": ["old"],
        "since=2024-03-05&until=2024-03-05": ["old"],
        "kind=excerpt": ["turn"],
    }
    for query in ("", "kiln"):
        assert {each: listed(visitor.page(f"/ui/?q={query}&{each}")) for each in filters} == filters
        first, second = (visitor.page(f"/ui/?q={query}&page={n}") for n in (1, 2))
        assert (len(listed(first)), len({*listed(first), *listed(second)})) == (50, 62)
        assert ('rel="next"' in first, 'rel="next"' in second) == (True, False)
    for bad, cause in (("page=0", "whole number"), ("since=soon", "not a time"), ("kind=x", "must be one of")):
        reply = visitor.send("GET", f"/ui/?{bad}")
        assert (reply.status, cause in reply.text) == (400, True)


def test_no_page_holds_a_sensitive_word_until_it_is_asked_for(visitor, memories):
    told = memories.add("Zebra dose one.").memory
    Conversation("one").start()
    hidden = memories.update(told.id, "Zebra dose two.", reason="Zebra reason", sensitive=True)
    secret = {"sensitive": True, "evidence": "Zebra evidence", "speaker": "Zebra"}
    store(*clash("Zebra dose 1.", "Zebra dose 2.", **secret), {"text": "Zebra.", "status": "candidate"} | secret)
    paths = ["", "?q=dose", "inbox", "conversations?id=one", "memories/a1", f"memories/{hidden.id}"]
    pages = [visitor.page(f"/ui/{path}") for path in paths] + [visitor.post("/ui/forget", topic="dose").text]
    assert [("Zebra" in page, "Click to show" in page) for page in pages] == [(False, True)] * len(pages)
    assert "Zebra reason" in visitor.page(f"/ui/memories/{hidden.id}?reveal=1")

    visitor.post(f"/ui/memories/{hidden.id}", standing="on", sensitive="on")
    now = memories.history(told.id)[-1]
    assert (now.text, now.standing, now.sensitive) == (hidden.text, True, True)
    visitor.post(f"/ui/memories/{now.id}", text="Nothing to hide.")
    assert "Zebra" not in visitor.page(f"/ui/memories/{now.id}")  # nor as the words that were struck out


def test_saving_an_untouched_form_makes_no_version(visitor, memories):
    store({"id": "a1", "text": "One line.\r\nAnother.\nA third.\u2028"})
    reply = visitor.post("/ui/memories/a1", text="One line.\r\nAnother.\r\nA third.\u2028", category="none")
    assert reply.headers["Location"] == "/ui/memories/a1?done=unchanged"
    assert len(memories.history("a1")) == 1


def test_a_log_has_a_lane_for_each_source_with_its_evidence_and_faults(visitor, project):
    assert "No shared logs yet" in visitor.page("/ui/logs")
    key = "ghp_" + "a1B2c3D4e5F6" * 3
    write(project / "chat.md", "first line\n来不及了\n")
    entries = f"### [chat] 2026-04-15 — Late\n- evidence: chat.md L2\n\n### [scout] 2026-04-15 — Has {key}\n"
    write(project / "people/alice/log.md", entries)
    passdown.logs.init(project)
    page = visitor.page("/ui/logs")
    assert re.findall(r'<th scope="col"><bdi>(\w+)', page) == ["chat", "scout"]
    assert ("来不及了" in page, "first line" in page, key in page) == (True, False, False)
    assert "people/alice/log.md:4" in page
    assert "没有注明依据" in visitor.page("/ui/logs", Accept_Language="zh-CN,en;q=0.8")
    assert visitor.send("GET", "/ui/logs?log=../chat.md").status == 404
    write(project / "passdown.toml", "[logs")
    assert "passdown.toml" in visitor.page("/ui/logs")


def test_the_overview_charts_every_memory_and_shows_a_broken_host(visitor, cli, home):
    days = [datetime.datetime.now(datetime.UTC) - datetime.timedelta(9 * n) for n in range(28)]
    sources = [f"agent{rank}" for rank in range(7) for _ in range(7 - rank)]
    store(
        *(
            {"text": f"Note {day}.", "source": source, "recorded_at": day.isoformat()}
            for day, source in zip(days, sources, strict=True)
        )
    )
    page = visitor.page("/ui/overview")
    legend = re.findall(r"<bdi>(\w+)</bdi><span>(\d+)", page)
    assert legend == [*((f"agent{rank}", str(7 - rank)) for rank in range(5)), ("Others", "3")]
    assert sum(map(int, re.findall(r'<rect .*? height="(\d+)"', page))) == 28

    cli("setup", "claude-code", "--yes")
    assert "Healthy" in visitor.page("/ui/overview/hosts")
    (home.parent / ".claude/settings.json").unlink()
    assert "钩子缺失" in visitor.page("/ui/overview/hosts", Accept_Language="zh")


@pytest.mark.model
def test_with_the_model_search_and_forgetting_go_by_meaning(visitor, cli):
    puppy = cli.json("add", "My puppy is called Biscuit.")["memory"]
    cli("add", "Releases go out on Tuesdays.")
    assert listed(visitor.page("/ui/?q=dog"))[0] == puppy["id"]
    preview = visitor.post("/ui/forget", topic="dog").text
    assert "Biscuit" in preview.partition("Close in meaning")[2]
    assert 'name="confirm"' not in preview

"""Input at a limit is taken. One step past it is refused, by the limit's value, and nothing is stored."""

import json

import pytest

import passdown
from passdown import limits
from passdown.client.connection import Connection
from passdown.profile import Profile
from tests.clients import Mcp, Refused
from tests.logs.conftest import workspace  # noqa: F401
from tests.logs.samples import add


def words(length):
    return ("周 kiln " * length)[: length - 1] + "x"


def expect_refusal(limit):
    return pytest.raises((passdown.Error, Refused), match=f"E_LIMIT.* {limit:,}\\b")


VERBS = {
    "text": (limits.TEXT, lambda m, known, n: m.add(words(n))),
    "corrected text": (limits.TEXT, lambda m, known, n: m.update(known, words(n))),
    "prompt": (limits.TEXT, lambda m, known, n: m.context(words(n))),
    "reason": (limits.LABEL, lambda m, known, n: m.update(known, "The kiln is cold.", reason=words(n))),
    "source": (limits.LABEL, lambda m, known, n: m.add("The van is back.", source=words(n))),
    "request id": (limits.LABEL, lambda m, known, n: m.add("The van is back.", request_id=words(n))),
    "query": (limits.QUERY, lambda m, known, n: m.search(words(n))),
    "topic": (limits.QUERY, lambda m, known, n: m.forget(words(n))),
    "top_k": (limits.TOP_K, lambda m, known, n: m.search("kiln", top_k=n)),
}


@pytest.mark.parametrize("name", VERBS)
def test_the_verbs_keep_their_limits(memories, name):
    limit, call = VERBS[name]
    known = memories.add("The kiln is warm.").memory
    with expect_refusal(limit):
        call(memories, known.id, limit + 1)
    assert memories.list(all=True) == [known]
    assert call(memories, known.id, limit)


def test_logs_keep_their_limits(workspace, project):  # noqa: F811
    with expect_refusal(limits.LABEL):
        add(workspace, 1, words(limits.LABEL + 1))
    with expect_refusal(limits.TEXT):
        add(workspace, 1, "Late", fields={"content": words(limits.TEXT + 1)})
    with expect_refusal(limits.TEXT):
        workspace.set("people/alice/README.md", "status", words(limits.TEXT + 1), source="pulse")
    assert not (project / "people").exists()
    assert add(workspace, 1, words(limits.LABEL)).created


def test_a_log_or_a_registry_past_the_limit_is_refused_unread(workspace, project, cli):  # noqa: F811
    log = project / "people/alice/log.md"
    log.parent.mkdir(parents=True)
    with open(log, "wb") as sparse:
        sparse.truncate(limits.DOCUMENT + 1)
    with expect_refusal(limits.DOCUMENT):
        add(workspace, 1, "Late")
    assert f"{limits.DOCUMENT:,}" in cli("roots", "status", "--registry", log, status=2).stderr


def test_the_service_keeps_its_limits_and_goes_on(project):
    rows = [{"text": f"Shelf {number}"} for number in range(limits.BATCH + 1)]
    with Connection(Profile(), project, "test") as service, Mcp() as agent:
        with expect_refusal(limits.BATCH):
            service.call("POST", "/v1/import", {"rows": rows, "apply": True})
        with expect_refusal(limits.BATCH):
            agent.call("memory_add", messages=["Remember that the van is back."] * (limits.BATCH + 1))
        with expect_refusal(limits.TEXT):
            agent.call("memory_add", messages=[words(limits.TEXT + 1)])
        with expect_refusal(limits.BODY):
            service.call("POST", "/v1/memories", {"text": "x" * limits.BODY})
        nested = b'{"rows":' + b"[" * 100_000 + b"]" * 100_000 + b"}"
        assert service.refusal(*service.exchange("POST", "/v1/import", nested)).code == "E_INVALID"
        assert not service.call("GET", "/v1/memories?all=true")
        assert service.call("POST", "/v1/import", {"rows": rows[1:]})["added"] == limits.BATCH


def test_one_record_past_a_limit_costs_an_import_no_other(cli, project):
    deep = '{"text": "Deep", "a": ' + "[" * 100 + "]" * 100 + "}"
    lines = [json.dumps({"text": words(length)}) for length in (limits.TEXT + 1, limits.TEXT)]
    (project / "a.jsonl").write_text("\n".join([*lines, deep, '{"text": "Last"}']))
    report = cli.json("import", "a.jsonl", "--apply")
    assert report["added"] == 2
    assert [(each["line"], each["code"]) for each in report["problems"]] == [(1, "E_LIMIT"), (3, "E_LIMIT")]

"""Failures, caps and timing."""

import json
import socket
import time

import pytest
import time_machine

from passdown import times
from passdown.memory.reader import runs
from passdown.service import reader_rounds
from tests.clients import eventually
from tests.reader.mock import completion, phrase_each


def saying(content, **options):
    return lambda handler: handler.send(completion(content, **options))


def dripping(handler):
    handler.send(b"", **{"Content-Length": 1_000})
    for _ in range(100):
        handler.wfile.write(b" ")
        time.sleep(0.05)


FAULTS = {
    "signed out": (lambda handler: handler.send(b"Tags are signed", 401), "signed out"),
    "rate-limited": (lambda handler: handler.send(b"", 429), "rate-limited"),
    "without the model": (lambda handler: handler.send(b"Tags are signed", 404), "no such model"),
    "with a short context": (lambda handler: handler.send(b"Tags are signed", 413), "longer context"),
    "broken": (lambda handler: handler.send(b"", 500), "HTTP 500"),
    "redirecting": (lambda handler: handler.send(b"", 307, Location="/v1/elsewhere"), "HTTP 307"),
    "silent": (lambda handler: time.sleep(2), "too slow"),
    "dripping": (dripping, "too slow"),
    "hanging up": (lambda handler: handler.send(b'{"cho', **{"Content-Length": 99}), "cut off"),
    "out of tokens": (saying('{"phrases": []}', finish_reason="length"), "cut off"),
    "a web page": (lambda handler: handler.send(b"<html>\xff"), "not a chat completion"),
    "endless": (saying("a" * 2_000_000), "far too long"),
    "prose": (saying("Sure! Tags are signed."), "not the JSON"),
    "a tool call": (saying(None), "not the JSON"),
    "half of it": (saying('{"phrases": [{"id": 1, "when": ["a"]}, {"id"'), "not the JSON"),
    "nested": (saying('{"phrases": ' + "[" * 100_000), "not the JSON"),
    "another form": (saying('{"delete": [1]}'), "not the JSON"),
    "junk entries": (
        saying(json.dumps({"phrases": [7, {"id": 0, "when": ["a"]}, {"id": 1, "when": ["\ud800a", "\x1b[2J", ""]}]})),
        "not the JSON",
    ),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_failure_is_named_changes_nothing_and_is_resumed(person, memories, mock, name):
    memories.add("Tags are signed")
    before, (mock.fault, words) = person.export(), FAULTS[name]

    report = person.tidy(timeout=1 if words == "too slow" else 60)

    assert words in report["error"]
    assert "Tags" not in report["error"]
    assert (person.export(), len(mock.asked)) == (before, 1)
    mock.fault, mock.answers["phrases"] = None, phrase_each
    assert person.tidy()["phrased"] == 1


def test_a_reader_that_is_not_there_is_named(person, memories, tmp_path):
    memories.add("Tags are signed")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "not be reached" in person.tidy(name=f"http://127.0.0.1:{closed.getsockname()[1]}/v1")["error"]
    assert "`claude` was not found" in person.tidy(name="claude-code", environment={"PATH": str(tmp_path)})["error"]


def test_a_server_without_schemas_and_a_model_that_thinks_aloud_both_work(person, memories, mock):
    memories.add("Tags are signed")
    answer = '<think>{"a": 1}</think>Here:\n```json\n{"phrases": [{"id": "1", "when": ["a release"]}]}\n```'
    mock.fault = lambda handler: handler.send(
        completion(answer), 400 if "response_format" in mock.asked[-1].body else 200
    )

    assert person.tidy(model="small", api_key="k")["phrased"] == 1
    assert (mock.asked[1].body["model"], mock.asked[1].headers["Authorization"]) == ("small", "Bearer k")
    assert not any("tools" in each.body for each in mock.asked)


def test_a_memory_on_which_the_reader_always_fails_holds_up_no_other(person, memories, mock):
    person.imports(*({"text": f"Shelf {number} holds maps"} for number in range(14)))
    mock.answers["phrases"] = lambda asked: "no" if "Shelf 0 " in str(asked.items) else phrase_each(asked)
    for _ in range(6):
        assert person.tidy()["error"]
    assert [each.text for each in memories.list() if not each.when] == ["Shelf 0 holds maps"]


def test_the_service_runs_it_daily_or_after_many_new_memories_under_a_cap(person, mock, monkeypatch):
    monkeypatch.setattr(runs, "AUTOMATIC_PER_DAY", 3)
    person.imports({"text": "Tags are signed"})
    assert (runs.due(person.everywhere), person.tidy(automatic=True)["requests"]) == ("daily", 2)

    person.imports(*({"text": f"Shelf {number} holds maps"} for number in range(99)))
    assert runs.due(person.everywhere) is None
    person.imports({"text": "Logs are kept"})
    assert runs.due(person.everywhere) == "many new"
    report = person.tidy(automatic=True)
    assert (report["requests"], report["left"], len(mock.asked)) == (1, 18, 3)

    person.imports(*({"text": f"Drawer {number} holds pens"} for number in range(100)))
    assert runs.due(person.everywhere) is None
    with time_machine.travel(times.now() + times.DAY + 1):
        assert runs.due(person.everywhere)


def test_the_service_waits_until_the_person_is_idle(person, memories, mock):
    memories.add("Tags are signed")
    faults, clock = [], [0.0]
    rounds = reader_rounds.ReaderRounds(lambda: person.settings, faults.append, clock=lambda: clock[0])
    rounds.heard_from(person.caller)
    for clock[0], requests in ((5, 0), (30, 0), (61, 2), (10_000, 2)):
        rounds.start_if_due(person.engine)
        eventually(lambda: not rounds.is_running)
        assert (len(mock.asked), faults) == (requests, [])
    assert runs.last(person.everywhere)["automatic"]

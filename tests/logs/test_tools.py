"""The log tools, through a real `passdown mcp`."""

import json

import pytest

from tests.clients import Mcp, Refused
from tests.logs.samples import put, read, typed

ENTRY = {"log": "people/alice", "date": "2026-04-15", "title": "排期信号", "evidence": "chat.md L2"}


@pytest.fixture
def agent(workspace, cli):
    cli("status")
    with Mcp() as mcp:
        yield mcp


def test_an_agent_appends_reads_searches_and_sets_but_never_as_the_user(agent, project, alice):
    added = agent.call("log_append", **ENTRY, source="chat", fields='{"content": "来不及", "weight": 2}')
    assert (added["lines"], added["created"]) == ([1, 4], True)
    (entry,) = agent.call("log_read", log="people/alice", evidence="true")["entries"]
    assert entry["fields"] == {"content": "来不及", "weight": "2", "evidence": "chat.md L2"}
    assert entry["cited"] == "line 2"
    (hit,) = agent.call("memory_search", query="来不及")["results"]
    assert (hit["memory_id"], hit["source"], hit["evidence"]) == (added["memory_id"], "chat", "chat.md L2")

    status = {"file": "people/alice/README.md", "field": "status", "value": "busy"}
    agent.call("log_set", **status, source="pulse")
    assert read(project / status["file"]) == "---\nstatus: busy\n---\n"
    before = read(alice)
    with pytest.raises(Refused, match="E_NOT_OWNER"):
        agent.call("log_set", **status, source="chat")
    with pytest.raises(Refused, match="E_NOT_ALLOWED"):
        agent.call("log_append", **ENTRY, source="user")
    assert read(alice) == before


def test_the_tools_and_their_replies_stay_small(agent, alice):
    tools = [tool for tool in agent.request("tools/list")["result"]["tools"] if tool["name"].startswith("log_")]
    assert [tool["annotations"]["readOnlyHint"] for tool in tools] == [False, True, False]
    assert len(json.dumps(tools).encode()) < 2_800

    put(alice, "".join(typed(day, "long " * 2_000) for day in range(1, 29)))
    reply = agent.call("log_read")
    assert len(json.dumps(reply)) < 21_000
    assert reply["entries"][-1]["date"] == "2026-04-28"
    assert reply["omitted"] == 28 - len(reply["entries"])

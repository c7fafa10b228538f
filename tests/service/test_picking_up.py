"""The next agent picks up a task from a pointer and the host's own transcript, with capture off."""

import json
import os
import re
import sys

import pytest

import passdown
from tests.clients import Conversation, Mcp, Refused
from tests.core.test_projects import git, repository, tell

TASK = "Move the billing service from polling to gRPC streaming, and keep the old endpoint working"
RULE, ANSWER = "DONT change the proto", "The server streams now. The client's retry loop is left."


def append(transcript, *rows):
    transcript.parent.mkdir(parents=True, exist_ok=True)
    with transcript.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


class Claude(Conversation):
    """It writes a transcript as Claude Code does. Only the first prompt goes through the hook."""

    def __init__(self, name, folder, **options):
        super().__init__(name, **options)
        self.transcript = folder / f"{name}.jsonl"

    def event(self, name, **fields):
        return super().event(name, transcript_path=str(self.transcript), **fields)

    def write(self, speaker, content):
        append(
            self.transcript, {"type": speaker, "sessionId": self.name, "cwd": self.cwd, "message": {"content": content}}
        )

    def edit(self, path, failed=False):
        self.write("assistant", [{"type": "tool_use", "id": path, "name": "Edit", "input": {"file_path": path}}])
        self.write("user", [{"type": "tool_result", "tool_use_id": path, "is_error": failed, "content": "output"}])

    def works(self, *requests, answer=ANSWER):
        self.prompt(requests[0])
        for request in requests:
            self.write("user", request)
            self.write("assistant", [{"type": "text", "text": answer}])
        return self


@pytest.fixture
def claude(tmp_path):
    return lambda name="one", **options: Claude(name, tmp_path, **options)


@pytest.fixture(autouse=True)
def service(cli):
    cli("status")


def offered(text):
    found = re.search(r"memory_get with (\w+)", text)
    return found and found[1]


def offer(**options):
    return offered(Conversation("next", "codex", **options).start())


def get(pointer, **options):
    with Mcp("codex-mcp-client", **options) as codex:
        return codex.call("memory_get", memory_id=pointer)


def test_a_password_is_masked_where_the_agent_repeats_it_without_a_label(claude):
    claude().works(f"{TASK}. The staging password is fake-Tr0ub4dor", answer="I logged in with fake-Tr0ub4dor.")
    assert get(offer())["last_answer"] == "I logged in with [credential removed]."


def test_an_offer_whose_transcript_has_gone_says_why_it_cannot_be_taken(claude):
    chat = claude().works(TASK)
    pointer = offer()
    chat.transcript.unlink()
    with pytest.raises(Refused, match="transcript has moved"):
        get(pointer)


def test_the_next_agent_gets_the_task_its_limits_the_files_and_the_last_answer(claude, cli, memories, project):
    demo = memories.add("The demo is on 30 October.").memory
    requests = ["hi", TASK, "ok do it", RULE, "yep", "use DB_PASSWORD=fake-Tulip-9931 for the demo on 30 October"]
    chat = claude().works(*requests, *["go on"] * 30)
    chat.edit(str(project / "billing/server.py"))
    chat.edit(str(project / "billing/missing.py"), failed=True)
    with chat.transcript.open("a") as file:
        file.write('{"type": "assistant", "mess')
    fixed = memories.update(demo.id, "The demo is on 31 October.")

    start = Conversation("two", "codex").start()
    work = get(offered(start))

    assert "Last work here: claude-code" in start
    assert "billing" not in start + cli("export").stdout
    assert (work["task"], work["files"], work["last_answer"]) == (TASK, ["billing/server.py"], ANSWER)
    task, rule, last = work["last_requests"]
    assert (task, rule) == (TASK, RULE)
    assert "Tulip" not in last
    assert f"no longer holds; the current fact is {fixed.id}" in last


def test_a_short_task_short_limits_and_one_typed_while_the_agent_works_are_kept(claude):
    task, limits = (
        "Fix the flaky login test",
        ["DONT change the proto, the phones depend on it", "keep the API", "只改前端"],
    )
    chat = claude().works("are you there?", task, *limits, "go ahead!", "接着做。")
    for mode, text in [("prompt", "and leave the schema alone"), ("task-notification", "The background build is done")]:
        queued = {"type": "queued_command", "commandMode": mode, "prompt": text}
        append(chat.transcript, {"type": "attachment", "sessionId": "one", "attachment": queued})

    work = get(offer())

    assert work["task"] == task
    assert work["last_requests"] == ["are you there?", task, *limits, "and leave the schema alone"]


def test_work_in_qwen_code_is_picked_up(project, tmp_path):
    def turn(speaker, *texts, **more):
        return {"type": speaker, "message": {"parts": [{"text": text} for text in texts]}, **more}

    edit = {"fileDiff": "+pass", "filePath": str(project / "server.py")}
    append(
        transcript := tmp_path / "chat.jsonl",
        turn("user", TASK, "\n--- Content from referenced files ---", "a file's words"),
        turn("user", RULE, "<qwen:user-prompt-submit-context>a hook's words</qwen:user-prompt-submit-context>"),
        turn("user", "Check the build, as every hour", subtype="cron"),
        {"type": "tool_result", "toolCallResult": {"resultDisplay": edit}},
        {"type": "tool_result", "toolCallResult": {"resultDisplay": "File not found"}},
        turn("assistant", ANSWER),
    )
    Conversation("one", "qwen").event("SessionStart", transcript_path=str(transcript))
    work = get(offer())
    assert (work["last_requests"], work["last_answer"]) == ([TASK, RULE], ANSWER)
    assert work["files"] == ["server.py"]


def test_work_in_copilot_is_picked_up_though_no_turn_has_ended(cli, home, project):
    append(
        home.parent / ".copilot/session-state/one/events.jsonl",
        {"type": "user.message", "data": {"content": TASK, "transformedContent": "the host's words"}},
        {"type": "user.message", "data": {"content": "The text of some skill", "source": "skill-pdf"}},
        {"type": "tool.execution_complete", "data": {"fileEdits": [{"path": str(project / "server.py")}]}},
        {"type": "assistant.message", "data": {"content": ANSWER}},
        {"type": "assistant.message", "agentId": "sub", "data": {"content": "A subagent's report"}},
    )
    cli("hook", "copilot", input=json.dumps({"sessionId": "one", "prompt": TASK, "transformedPrompt": TASK}))
    work = get(offer())
    assert (work["last_requests"], work["last_answer"]) == ([TASK], ANSWER)
    assert work["files"] == ["server.py"]


def test_a_long_conversation_fits_one_result_and_keeps_its_early_rule(claude, project):
    pastes = [f"第{number}次运行的日志如下：" + "连接超时，正在重试。" * 60 for number in range(60)]
    chat = claude().works(
        "把计费服务从轮询改成流式推送，" + "旧接口要继续可用。" * 200, "不要改 proto 文件", *pastes, answer="好" * 9_000
    )
    for number in range(200):
        chat.edit(str(project / f"billing/part{number}.py"))

    work = get(offer())

    assert len(json.dumps(work, ensure_ascii=False).encode()) < 9_000
    assert work["task"].startswith("把计费服务从轮询改成流式推送")
    assert work["last_requests"][0] == "不要改 proto 文件"
    assert work["last_requests"][-1].startswith("第59次")
    assert work["files"][0] == "billing/part199.py"


def test_it_chooses_by_checkout_branch_and_substance_and_offers_the_others(claude, tmp_path):
    main, tree = repository(tmp_path / "shop"), tmp_path / "hotfix"
    git(main, "worktree", "add", tree)
    steps = ["ok do it", "yep", "go on"]
    claude("task", cwd=main).works(TASK, *steps)
    claude("hotfix", cwd=tree).works("Find out why the checkout page drops the coupon on a reload", *steps)
    claude("question", cwd=main).works("what time zone is UTC+8?")
    git(main, "switch", "-c", "search")
    claude("search", cwd=main).works("Add typo tolerance to the product search, behind a feature flag", *steps)
    assert "typo tolerance" in get(offer(cwd=main), cwd=main)["task"]
    git(main, "switch", "-")

    work = get(offer(cwd=main), cwd=main)

    assert work["task"] == TASK
    search, hotfix, question = work["alternatives"]
    assert ("typo" in search["task"], "time zone" in question["task"]) == (True, True)
    assert 'on the branch "hotfix", in another checkout' in hotfix["text"]
    assert offer(cwd=tree) == hotfix["memory_id"]
    assert not offer()
    with pytest.raises(Refused, match="E_NOT_FOUND"):
        get(hotfix["memory_id"])


def test_an_agent_that_was_already_open_finds_it_by_name_or_by_its_tools(claude):
    codex = Conversation("two", "codex")
    assert codex.start() == ""
    claude().works(TASK)
    assert codex.prompt("tidy up CLAUDE.md") == ""
    pointer = offered(codex.prompt("接着Claude没做完的继续"))
    with Mcp("codex-mcp-client") as agent:
        assert offered(agent.call("memory_get_user_context")["last_work"]) == pointer
        assert offered(agent.call("memory_search", query="where Claude left off")["last_work"]) == pointer


def test_an_erasure_closes_the_pointers_that_could_reach_its_words_for_good(claude, memories, tmp_path):
    elsewhere = repository(tmp_path / "bank")
    chat = claude().works(TASK)
    claude("other", cwd=elsewhere).works(TASK)
    pointer = offer()

    memories.delete(memories.add("The locker code is plum-771.", scope="project").memory.id)

    chat.prompt("and now the client")
    claude("forked").event("SessionStart", source="resume")
    claude("forked").works(TASK)
    assert not offer()
    with pytest.raises(Refused, match="E_NOT_FOUND"):
        get(pointer)

    memories.add("Priya is my landlady.", scope="user")
    preview = memories.forget("Priya")
    assert offer(cwd=elsewhere)
    memories.forget(confirm=preview.confirm)
    assert not offer(cwd=elsewhere)
    claude("later").works(TASK)
    assert offer()


def test_erasing_an_outer_fact_closes_the_pointers_of_the_folders_inside(claude, project):
    (inner := project / "notes").mkdir()
    claude(cwd=inner).works(TASK)
    fact = tell(project)
    assert offer(cwd=inner)
    with passdown.open(project=project) as memories:
        memories.delete(fact.id)
    assert not offer(cwd=inner)


def test_forgetting_words_that_only_a_transcript_holds_closes_its_pointer(claude, cli):
    claude().works(TASK, "ask Priya about the schema")
    cli("forget", "Marguerite", "--yes", status=None)
    assert offer()
    cli("forget", "Priya", "--yes", status=None)
    assert not offer()


def test_forgetting_in_all_projects_closes_a_pointer_where_no_record_matches(claude, cli, memories, tmp_path):
    bank, shop = repository(tmp_path / "bank"), repository(tmp_path / "shop")
    claude("bank", cwd=bank).works(TASK, "ask Priya about the schema")
    claude("shop", cwd=shop).works(TASK)
    memories.add("Priya reviews the schema.", scope="project")
    cli("forget", "Priya", "--all-projects", "--yes")
    assert not offer(cwd=bank)
    assert offer(cwd=shop)


def test_a_turn_that_states_a_sensitive_fact_is_left_out(claude, memories):
    claude().works(TASK, "By the way, my next employer is Globex.")
    memories.add("My next employer is Globex.", sensitive=True)
    assert get(offer())["last_requests"] == [TASK]


def test_the_setting_and_a_pause_turn_it_off(claude, cli, home):
    claude().works(TASK)
    pointer = offer()
    (home / "config.toml").write_text("handoff = false\n")
    assert not offer()
    with pytest.raises(Refused, match="E_NOT_FOUND"):
        get(pointer)
    (home / "config.toml").unlink()
    cli("pause", "--project")
    with pytest.raises(Refused, match="E_NOT_FOUND"):
        get(pointer)
    cli("resume")
    assert get(pointer)["task"] == TASK


@pytest.mark.parametrize(
    ("prompt", "env"),
    [("passdown off", {}), ("go on", {"PASSDOWN_OFF": "1"}), ("go on", {"PASSDOWN_HANDOFF": "false"})],
)
def test_a_conversation_with_a_turn_that_passdown_stayed_out_of_is_never_picked_up(claude, prompt, env):
    chat = claude().works(TASK)
    claude(env=env).works(prompt)
    chat.prompt("passdown on.")
    assert not offer()


@pytest.mark.skipif(sys.platform == "win32", reason="makes a named pipe")
def test_a_transcript_that_is_gone_or_is_none_is_not_offered(claude):
    claude("gone").works(TASK).transcript.unlink()
    claude("binary").works(TASK).transcript.write_bytes(bytes(range(256)) * 10)
    os.mkfifo(claude("pipe").transcript)
    claude("pipe").prompt(TASK)
    assert Conversation("two", "codex").start() == ""


def test_captured_turns_keep_the_task_of_a_long_conversation_and_gain_the_files(claude, project):
    chat = claude(env={"PASSDOWN_CAPTURE": "1"}).works(TASK)
    chat.edit(str(project / "server.py"))
    for number in range(9):
        chat.prompt(RULE if number == 0 else "go on")
        chat.answer(f"Step {number} is done.")
    work = get(offer())
    assert (work["last_requests"], work["files"], work["last_answer"]) == (
        [TASK, RULE],
        ["server.py"],
        "Step 8 is done.",
    )

"""A scripted stand-in for a language model, on loopback. It speaks the four APIs that the hosts use."""

import json
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

from passdown.record import Json


class Call(NamedTuple):
    """A tool call as a host's language model makes it. Codex's takes a program, the others' arguments."""

    name: str
    input: Json | str


@dataclass(frozen=True)
class ModelRequest:
    """What a host sent to its model."""

    body: Json

    @property
    def text(self) -> str:
        """Every string in it."""
        return _text(self.body)

    @property
    def offers_tools(self) -> bool:
        """False for a side request, such as one for the conversation's title."""
        return any(part.get("tools") for part in _objects(self.body))

    @property
    def results(self) -> list[str]:
        """What the tools have returned so far."""
        found = []
        for part in _objects([self.body.get(name) for name in ("messages", "input", "contents")]):
            kind = part.get("type")
            if kind == "tool_result" or part.get("role") == "tool":
                found.append(_text(part["content"]))
            elif kind in ("function_call_output", "custom_tool_call_output"):
                found.append(_text(part["output"]))
            elif "functionResponse" in part:
                found.append(_text(part["functionResponse"]["response"]))
        return found


Script = Callable[[ModelRequest], Call | str]


class ScriptedModel(ThreadingHTTPServer):
    """Answers each request as `script` says, and keeps those that offer tools in `requests`.

    One that offers none is a side request and gets a stock answer, unless `answers_all`.
    """

    def __init__(self, script: Script, *, answers_all: bool = False) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.answers_all = script, answers_all
        self.requests: list[ModelRequest] = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    """Any other method gets 501, so that as a host's proxy it also keeps the host off the network."""

    server: ScriptedModel

    def handle(self) -> None:
        with suppress(ConnectionError):  # A host may exit without reading its answer.
            super().handle()

    def do_POST(self) -> None:
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        api = next((api for end, api in _APIS.items() if self.path.partition("?")[0].endswith(end)), None)
        if api is None:
            self.send_error(404)
            return
        request = ModelRequest(json.loads(content))
        if is_scripted := request.offers_tools or self.server.answers_all:
            self.server.requests.append(request)
        events = api(self.server.script(request) if is_scripted else "Scripted.", uuid.uuid4().hex)
        stream = "".join(map(_framed, events)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(stream)))
        self.end_headers()
        self.wfile.write(stream)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _framed(event: Json | str) -> str:
    if isinstance(event, str):
        return f"data: {event}\n\n"
    return (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"


def _anthropic(answer: Call | str, name: str) -> Iterator[Json]:
    block: Json
    if isinstance(answer, str):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": answer}
    else:
        block = {"type": "tool_use", "id": f"toolu_{name}", "name": answer.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(answer.input)}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{name}", "type": "message", "role": "assistant", "model": "scripted"}
    yield {"type": "message_start", "message": message | {"content": [], "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    reason = "end_turn" if isinstance(answer, str) else "tool_use"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def _responses(answer: Call | str, name: str) -> Iterator[Json]:
    item: Json
    if isinstance(answer, str):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": answer}]}
    else:
        namespace, _, tool = answer.name.rpartition(".")
        item = {"call_id": f"call_{name}", "namespace": namespace or "functions", "name": tool}
        if isinstance(answer.input, str):
            item |= {"type": "custom_tool_call", "input": answer.input}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(answer.input)}
    yield {"type": "response.created", "response": {"id": f"resp_{name}"}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": f"resp_{name}"}}


def _generate_content(answer: Call | str, name: str) -> Iterator[Json]:
    part: Json = (
        {"text": answer} if isinstance(answer, str) else {"functionCall": {"name": answer.name, "args": answer.input}}
    )
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    yield {"responseId": name, "candidates": [candidate]}


def _chat(answer: Call | str, name: str) -> Iterator[Json | str]:
    delta: Json
    if isinstance(answer, str):
        delta, reason = {"content": answer}, "stop"
    else:
        function = {"name": answer.name, "arguments": json.dumps(answer.input)}
        call = {"index": 0, "id": f"call_{name}", "type": "function", "function": function}
        delta, reason = {"tool_calls": [call]}, "tool_calls"
    chunk = {"id": name, "object": "chat.completion.chunk", "created": 0, "model": "scripted"}
    yield chunk | {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": None}]}
    yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}
    yield "[DONE]"


_APIS: dict[str, Callable[[Call | str, str], Iterator[Json | str]]] = {
    "/v1/messages": _anthropic,
    "/v1/responses": _responses,
    ":streamGenerateContent": _generate_content,
    "/v1/chat/completions": _chat,
}


def _walk(value: object) -> Iterator[object]:
    yield value
    for member in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _walk(member)


def _objects(value: object) -> Iterator[Json]:
    return (part for part in _walk(value) if isinstance(part, dict))


def _text(value: object) -> str:
    return "\n".join(part for part in _walk(value) if isinstance(part, str))

"""The JSON API at /v1. Each route translates, and the core decides."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from itertools import islice

from anyio import from_thread
from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse

from passdown.client.connection import encode
from passdown.errors import Forbidden
from passdown.hosts import reader
from passdown.memory import checks, verbs
from passdown.memory.conversations import hooks, pointers
from passdown.memory.erasure import forgetting
from passdown.memory.exchange import documents, merging, pages, rows
from passdown.memory.facts import adding, correcting, inbox
from passdown.memory.projects import managing
from passdown.memory.reader import runs
from passdown.memory.recall import context, searching
from passdown.memory.upkeep import status, tidying
from passdown.record import Added, Context, Forgetting, Memory, as_json
from passdown.service import bodies
from passdown.service.gate import header, reply, session_of

_REFUSAL = {"description": 'A refusal: `{"error": {"code": "E_…", "message": "what happened; what to do"}}`'}

router = APIRouter(
    prefix="/v1", responses={"4XX": _REFUSAL, "5XX": _REFUSAL}, generate_unique_id_function=lambda route: route.name
)


def _once(request: Request, given: str | None) -> str | None:
    return given or header(request, "x-passdown-request-id")


@router.post("/memories", response_model=Added)
def add(request: Request, body: verbs.Add) -> Response:
    """Store a fact."""
    body = replace(body, request_id=_once(request, body.request_id))
    return reply(adding.add(session_of(request), body).to_json())


@router.get("/memories", response_model=list[Memory])
def newest(request: Request, all: bool = False, limit: int = 50, all_projects: bool = False) -> Response:
    """The newest current facts and lessons, or with `all` every record in reach."""
    asked = verbs.List(all=all, limit=limit, all_projects=all_projects)
    return reply(as_json(searching.newest(session_of(request), asked)))


@router.get("/memories/{memory_id}", response_model=Memory)
def get(request: Request, memory_id: str) -> Response:
    """One record, whatever its status."""
    return reply(searching.get(session_of(request), memory_id).to_json())


@router.patch("/memories/{memory_id}", response_model=Memory)
def update(request: Request, memory_id: str, body: bodies.Update) -> Response:
    """Supersede a fact with a new version."""
    asked = replace(verbs.Update(memory_id, **vars(body)), request_id=_once(request, body.request_id))
    return reply(correcting.update(session_of(request), asked).to_json())


@router.delete("/memories/{memory_id}")
def delete(request: Request, memory_id: str, request_id: str | None = None) -> Response:
    """Erase a record with all its versions. Returns `erased`."""
    asked = verbs.Delete(memory_id, request_id=_once(request, request_id))
    return reply({"erased": forgetting.delete(session_of(request), asked)})


@router.get("/memories/{memory_id}/history", response_model=list[Memory])
def history(request: Request, memory_id: str) -> Response:
    """Every version, oldest first."""
    return reply(as_json(searching.history(session_of(request), memory_id)))


@router.post("/search")
def search(request: Request, body: verbs.Search) -> Response:
    """Returns `results`, which are records with a `score`, the `unconfirmed` candidates, and `degraded`."""
    hits = searching.search(session_of(request), body)
    results = [hit.to_json() for hit in hits]
    return reply({"results": results, "unconfirmed": as_json(hits.unconfirmed), "degraded": hits.degraded})


@router.post("/context", response_model=Context)
def user_context(request: Request, body: verbs.Prompt) -> Response:
    """What an agent should know at the start."""
    return reply(asdict(context.context(session_of(request), body)))


@router.post("/forget", response_model=Forgetting)
def forget(request: Request, body: verbs.Forget) -> Response:
    """Preview what a topic matches, or with `confirm` erase what was previewed."""
    return reply(asdict(forgetting.forget(session_of(request), body)))


@router.post("/hooks")
def hook(request: Request, body: bodies.Hook) -> Response:
    """An event of a conversation. Returns the `text` to inject, which may be empty."""
    name = checks.label(body.conversation, "conversation") if body.conversation else None
    session, text = session_of(request, conversation=name), ""

    def is_awaited() -> bool:
        return not from_thread.run(request.is_disconnected)

    if body.transcript and not body.subagent:
        transcript = checks.label(body.transcript, "transcript")
        pointers.record(session, transcript, resumed=body.resumed, has_words=body.event != "start")
    if body.event == "start":
        text = hooks.start(session, subagent=body.subagent, is_awaited=is_awaited)
    elif body.event == "answer":
        hooks.answer(session, body.text)
    elif body.late:
        hooks.missed_prompt(session, body.text, from_user=body.from_user, capture=body.capture)
    else:
        text = hooks.prompt(
            session,
            body.text,
            relayed=body.relayed,
            from_user=body.from_user,
            capture=body.capture,
            missed_start=body.missed_start,
            is_awaited=is_awaited,
        )
    return reply({"text": text})


@router.post("/import", response_model=documents.Report)
def import_rows(request: Request, body: bodies.Import) -> Response:
    """Take in native rows, or without `apply` count what that would do.

    With a `document`, the rows are the statements of one Markdown file, as `passdown import` reads it.
    """
    if body.document:
        ingest = pages.ingest if body.document.is_page else documents.ingest
        return reply(asdict(ingest(session_of(request), body.document, body.rows, apply=body.apply)))
    return reply(asdict(merging.ingest(session_of(request), body.rows, apply=body.apply)))


@router.get("/export", response_class=StreamingResponse)
def export(request: Request) -> Response:
    """Every project's records that the caller may read, as JSON Lines."""
    exported = rows.export(session_of(request, everywhere=True))

    def pieces() -> Iterator[bytes]:
        while batch := list(islice(exported, 500)):
            yield b"".join(encode(row) + b"\n" for row in batch)

    return StreamingResponse(pieces(), media_type="application/x-ndjson")


@router.post("/export/page")
def export_page(request: Request, body: bodies.Page) -> Response:
    """The current facts and lessons of one scope that are neither sensitive nor local, each with its `key`."""
    return reply(pages.export(session_of(request), body.scope, body.file))


@router.get("/inbox")
def waiting(request: Request) -> Response:
    """What waits for the user, in every project."""
    return reply([item.to_json() for item in inbox.items(session_of(request, everywhere=True))])


@router.post("/inbox/{item_id:path}", response_model=list[Memory])
def settle(request: Request, item_id: str, body: bodies.Verdict) -> Response:
    """Settle an item with one of its `choices`. Returns what is current afterwards."""
    return reply(as_json(inbox.settle(session_of(request, everywhere=True), item_id, body.choice)))


@router.post("/tidy", response_model=tidying.Report)
def tidy(request: Request, body: bodies.Tidy) -> Response:
    """Do some seconds of the background work, in every project. Call it again while anything is `pending`."""
    return reply(tidying.tidy(session_of(request, everywhere=True), dry_run=body.dry_run).to_json())


@router.post("/tidy/reader")
def run_reader(request: Request, body: bodies.Reading) -> Response:
    """Plan a run of the reader. While requests are `pending`, call again with its `run` to make the next one.

    A dry run returns the `requests` that would be sent. With no reader, the reply is null.
    """
    session, core = session_of(request, everywhere=True), request.state.core
    if body.settings and not session.caller.folder:
        raise Forbidden("only the server's operator chooses its reader")
    if not (settings := body.settings or core.reader()):
        return reply(None)
    name = body.settings.name if body.settings else core.reader_name()
    if body.dry_run:
        return reply({"reader": name} | runs.preview(session, name, model=settings.model))
    if body.run:
        return reply(runs.step(session, partial(reader.ask, settings), body.run))
    return reply(runs.begin(session, name, model=settings.model))


@router.post("/tidy/undo")
def undo_reader(request: Request) -> Response:
    """Take back the reader's last run. Returns the counts of changes `undone`, and `kept` because they were changed."""
    return reply(runs.undo(session_of(request, everywhere=True)))


@router.get("/projects")
def list_projects(request: Request) -> Response:
    """Every project, with its count of current memories."""
    return reply(managing.listing(session_of(request)))


@router.post("/projects/rename")
def rename_project(request: Request, body: bodies.Rename) -> Response:
    """Change the name that people see."""
    return reply(managing.rename(session_of(request), body.project, body.name))


@router.post("/projects/merge")
def merge_projects(request: Request, body: bodies.Merge) -> Response:
    """Move one project's memories into another."""
    return reply(managing.merge(session_of(request), body.project, body.into))


@router.get("/status")
def get_status(request: Request) -> Response:
    """The model's state, the reader's last run, and counts over every project."""
    core = request.state.core
    core.engine().verify_store()
    session = session_of(request, everywhere=True)
    of_reader = {"setting": core.reader_name(), "last_run": runs.last(session)}
    return reply(status.status(session, core.embedder_setting) | {"reader": of_reader})

"""Forgetting a topic: the question, the preview and the outcome. All is posted, so no topic enters a history."""

from starlette.responses import Response

from passdown.memory import verbs
from passdown.memory.erasure import forgetting
from passdown.memory.recall import browsing
from passdown.record import BY_TEAMMATES, Memory
from passdown.service.console.visit import Paging, Visit

_PAGE = 100
_QUESTION = ("topic", "category", "source", "since", "until")


def ask(visit: Visit) -> Response:
    visit.session.require_writer()
    return _page(visit, preview=None)


def proceed(visit: Visit) -> Response:
    """Turning a page shows the same preview, so nothing is erased that came to match behind the visitor's back."""
    is_as_previewed = all(visit.field(name) == visit.field(f"previewed-{name}") for name in _QUESTION)
    token, keep = visit.field("confirm") or visit.field("previewed"), set(visit.lines("keep"))
    if token and is_as_previewed and not visit.field("anew"):
        preview, paging = forgetting.review(visit.session, token), visit.paging(_PAGE)
    else:
        topic, category, source, since, until = map(visit.field, _QUESTION)
        asked = verbs.Forget(topic, categories=category, source=source, since=since, until=until)
        preview, paging = forgetting.forget(visit.session, asked), Paging(1, _PAGE)
    stories = _stories(preview.matches)
    kept = {story[0].id for story in stories if any(version.id in keep for version in story)}
    if visit.field("confirm") and is_as_previewed:
        return visit.page("forgotten", outcome=forgetting.forget(visit.session, verbs.Forget(confirm=token, keep=kept)))
    shown = stories[paging.offset : paging.end]
    ticked_here = kept & {story[0].id for story in shown}
    return _page(
        visit,
        preview=preview,
        question=_QUESTION,
        stories=shown,
        total=len(stories),
        paging=paging,
        ticked_here=ticked_here,
        ticked_elsewhere=keep - {version.id for story in shown for version in story},  # or in an earlier preview
        kept_elsewhere=len(kept - ticked_here),
        by_teammates=[each for each in preview.out_of_reach if each.endswith(BY_TEAMMATES)],
        covers=forgetting.matcher(visit.field("topic")),
    )


def _page(visit: Visit, **values: object) -> Response:
    return visit.page("forget", 200, sources=browsing.sources(visit.session), **values)


def _stories(matches: list[Memory]) -> list[list[Memory]]:
    """The versions of each memory, which stay or go together, the newest first."""
    newest: dict[str, str] = {}
    for memory in reversed(matches):  # The core lists a memory's versions together, and ends with the newest.
        newest[memory.id] = newest.get(memory.superseded_by or "", memory.id)
    stories: dict[str, list[Memory]] = {}
    for memory in matches:
        stories.setdefault(newest[memory.id], []).insert(0, memory)
    return list(stories.values())

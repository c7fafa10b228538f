"""How things stand: the counts, the model, memories over time by source, and the hosts' health."""

import datetime
import math
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from starlette.responses import Response

from passdown import times
from passdown.memory import deliveries, status
from passdown.memory.session import Session
from passdown.service.console import waiting
from passdown.service.console.visit import Visit

_BARS = 30
_SOURCES = 5  # The rest share one colour.


class _Bar(NamedTuple):
    day: str  # its first
    counts: list[int]  # by series


class _Chart(NamedTuple):
    series: list[tuple[str, int]]  # Each source with its total. "" stands for the rest.
    bars: list[_Bar]
    days: int  # in one bar
    top: int  # the height of the tallest bar


def show(visit: Visit) -> Response:
    report = status.status(visit.session, visit.core.embedder_setting)
    pending = report["waiting"] + len(waiting.of_roots(visit.profile).items)
    return visit.page("overview", report=report, waiting=pending, chart=_chart(visit.session))


def _chart(session: Session) -> _Chart | None:
    where = session.where(include_sensitive=True)
    with session.index() as index:
        totals = Counter(index.tally(where, "source"))
        named = [source for source, _ in totals.most_common() if source][:_SOURCES]
        daily = {source: Counter(index.tally(replace(where, source=source), "day")) for source in named}
        every = Counter(index.tally(where, "day"))
    if not every:
        return None
    if rest := every - sum(daily.values(), Counter()):
        daily[""] = rest
    last = datetime.date.fromisoformat(max(*every, times.stamp(times.now())[:10]))
    ages = {day: (last - datetime.date.fromisoformat(day)).days for day in every}
    days = math.ceil((max(ages.values()) + 1) / _BARS)
    firsts = (last.toordinal() - (_BARS - at) * days + 1 for at in range(_BARS))
    bars = [_Bar(datetime.date.fromordinal(max(1, first)).isoformat(), [0] * len(daily)) for first in firsts]
    for at, counts in enumerate(daily.values()):
        for day, count in counts.items():
            bars[-1 - ages[day] // days].counts[at] += count
    series = [(source, counts.total()) for source, counts in daily.items()]
    return _Chart(series, bars, days, max(sum(bar.counts) for bar in bars))


def hosts(visit: Visit) -> Response:
    """A part of the page that is fetched after it, because the doctor starts each host's command."""
    from passdown.hosts.doctor import examine
    from passdown.hosts.known import HOSTS

    findings = list(examine(visit.core.profile, Path.home()))
    heard = {each.source: times.stamp(each.at) for each in reversed(deliveries.recent(visit.session))}
    return visit.page(
        "hosts",
        hosts=[
            (host.title, [each for each in findings if each.subject == name], heard.get(name))
            for name, host in HOSTS.items()
        ],
        others=[each for each in findings if each.subject == "profile" and each.state != "ok"],
    )

"""Times as records hold them (ISO 8601 with an offset) and as people give them."""

import re
import time
from datetime import UTC, date, datetime

from passdown.errors import Invalid

When = str | datetime | date
DAY = 86_400.0

_SPAN = re.compile(r"(\d{1,5})\s*(m|min|minutes?|h|hours?|d|days?|w|weeks?|y|years?)", re.IGNORECASE)
_SECONDS = {"m": 60.0, "h": 3_600.0, "d": DAY, "w": 7 * DAY, "y": 365 * DAY}
_DAY_ONLY = re.compile(r"(\d{4})[-/.年](\d{1,2})[-/.月](\d{1,2})日?")


def now() -> float:
    return time.time()


def stamp(seconds: float) -> str:
    """A moment as local time with its offset."""
    return datetime.fromtimestamp(seconds, UTC).astimezone().isoformat()


def seconds(iso: str) -> float:
    return datetime.fromisoformat(iso).timestamp()


def parse(when: When, name: str, *, ahead: bool = False, day_end: bool = False) -> str:
    """ISO 8601 with an offset, for a time, a date, or a span such as `30d`.

    A time without an offset is local. A span counts back from now, or forward if `ahead`. A bare date
    means its first moment, or its last if `day_end`. `name` is the argument to blame in an error.
    """
    text = when.isoformat() if isinstance(when, date) else str(when).strip()
    try:
        if span := _SPAN.fullmatch(text):
            length = int(span[1]) * _SECONDS[span[2][0].lower()]
            moment = datetime.fromtimestamp(now() + (length if ahead else -length), UTC).astimezone()
        elif day := _DAY_ONLY.fullmatch(text):
            clock = datetime.max.time() if day_end else datetime.min.time()
            moment = datetime.combine(date(*map(int, day.groups())), clock)
        else:
            moment = datetime.fromisoformat(text)
        moment.astimezone()  # Refuses the ends of the calendar, which no local time can show.
        return (moment if moment.tzinfo else moment.astimezone()).isoformat()
    except (ValueError, OverflowError, OSError):
        raise Invalid(
            f"{name} is not a time that passdown can read; write 2026-10-31, 2026-10-31T09:00+08:00 or 30d"
        ) from None


# The verbs' time arguments. `until` and `as_of` include the whole of a day that is named.
ARGUMENTS: dict[str, dict[str, bool]] = {
    "since": {},
    "until": {"day_end": True},
    "as_of": {"day_end": True},
    "expires": {"ahead": True, "day_end": True},
}


def argument(name: str, when: When) -> str:
    return parse(when, name, **ARGUMENTS[name])

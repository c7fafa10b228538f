"""Times as records hold them (ISO 8601 with an offset) and as people give them."""

import re
import time
from datetime import UTC, date, datetime

from passdown.errors import Invalid

When = str | datetime | date
DAY = 86_400.0

# A bare `m` is no unit: it could be minutes or months.
_UNITS = {
    "s sec secs second seconds": 1.0,
    "min mins minute minutes": 60.0,
    "h hour hours": 3_600.0,
    "d day days": DAY,
    "w week weeks": 7 * DAY,
    "mo month months": 30 * DAY,
    "y year years": 365 * DAY,
}
_SECONDS = {name: length for names, length in _UNITS.items() for name in names.split()}
_SPAN = re.compile(rf"(\d{{1,5}})\s*({'|'.join(_SECONDS)})")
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
        if span := _SPAN.fullmatch(text.lower()):
            length = int(span[1]) * _SECONDS[span[2]]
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
            f"{name} is not a time that passdown can read; "
            "write 2026-10-31, 2026-10-31T09:00+08:00, or a span such as 15min, 30d or 6mo"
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

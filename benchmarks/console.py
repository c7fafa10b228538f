"""What the console's pages cost at 100,000 memories, against 1,000.

Run `python benchmarks/console.py`. Both stores hold the same mix, and one fact in 100 is in a conflict. Each
figure is the median CPU time of a request over loopback, with the stores asked in turns. Search goes by
keywords. It exits 1 if a page is more than twice as long in the large store, which means that it is not paged.
"""

import contextlib
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from passdown import times
from passdown.memory.access import Caller
from passdown.memory.conversations import deliveries
from passdown.memory.engine import open_engine
from passdown.memory.records import creating, pairs
from passdown.memory.session import Session
from passdown.models.loading import Models
from passdown.profile import Profile
from passdown.service.console.ports import Port
from passdown.service.core import Core

SMALL, LARGE = 1_000, 100_000
ROUNDS = 9
SOURCES = ("claude-code", "codex", "gemini", "kimi", "opencode", "cli")
WORDS = [f"{one}{other}" for one in ("kiln", "glaze", "clay", "排期", "发布") for other in range(400)]
PAGES = {
    "memories": "/",
    "memories, filtered, page 3": "/?source=codex&page=3",
    "search": "/?q=note",
    "story": "/memories/{id}",
    "inbox": "/inbox",
    "inbox count": "/inbox/count",
    "conversations": "/conversations",
    "overview": "/overview",
}


def fill(core: Core, size: int) -> str:
    """Facts from the past year, a candidate for every 50, and 30 conversations. Returns one id."""
    chance, session, memories = random.Random(size), core.session(Caller(source="cli")), []
    with session.write(durable=False) as writer:
        for n in range(size):
            memory = creating.draft(
                session,
                f"Note {n}: {' '.join(chance.choices(WORDS, k=10))}.",
                source=chance.choice(SOURCES),
                status="candidate" if n % 50 == 49 else "current",
                recorded_at=times.stamp(times.now() - (1 - n / size) * 365 * times.DAY),
            )
            memories.append(creating.insert(session, writer, memory).memory)
        for n in range(0, size, 200):
            pairs.raise_pair(writer, memories[n].id, memories[n + 1].id, "conflict")
    for n in range(30):
        agent = Session(session.engine, Caller(source="codex", conversation=f"talk {n}"))
        deliveries.record(agent, chance.sample(memories, 20), "injected")
    return memories[0].id


@contextlib.contextmanager
def console(size: int) -> Iterator[Callable[[str], bytes]]:
    with tempfile.TemporaryDirectory() as home:
        profile = Profile(home)
        core = Core(profile, lambda: open_engine(profile, Models("none", "none")))
        with contextlib.closing(core), contextlib.closing(Port(core, 0)) as port:
            memory_id, browser = fill(core, size), build_opener(ProxyHandler({}), HTTPCookieProcessor())
            browser.open(port.auth.link()).read()
            site = f"http://127.0.0.1:{port.number}/ui"
            yield lambda path: browser.open(site + path.format(id=memory_id)).read()


def main(size: int) -> int:
    is_paged = True
    with console(SMALL) as small, console(size) as large:
        for name, path in PAGES.items():
            lengths = [len(fetch(path)) for fetch in (small, large)]
            samples: list[list[float]] = [[], []]
            for _ in range(ROUNDS):
                for fetch, taken in zip((small, large), samples, strict=True):
                    start = time.process_time()
                    fetch(path)
                    taken.append((time.process_time() - start) * 1000)
            few, many = map(statistics.median, samples)
            print(f"{name:<28}{few:6.1f} ms {many:6.1f} ms {many / few:5.1f}x {lengths[1] / 1000:5.0f} kB")
            is_paged &= lengths[1] <= 2 * max(lengths[0], 1_000)
    return int(not is_paged)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else LARGE))

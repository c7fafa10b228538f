"""What the prompt hook injects and what an add flags: `python -m benchmarks.judgement --data DIR`.

Everything runs on a real store in a temporary profile, with the settings that a user would have. The hook's
event is handed to the core in this process, so that no deadline on a busy machine can change a figure.
"""

import argparse
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import mean
from typing import NamedTuple
from uuid import uuid4

from benchmarks import cases
from benchmarks.cases import Pair, Store
from passdown.embedded import open_engine
from passdown.memory import conversation, forgetting, merging, writing
from passdown.memory.session import Caller, Session
from passdown.profile import Profile
from passdown.search.models import Models

_INJECTED = re.compile(r"^Facts that bear on this prompt:\n((?:- .*\n)+)", re.MULTILINE)


class Injection(NamedTuple):
    """In percent: of the needed facts, those injected (averaged over prompts); of needless prompts, the quiet."""

    delivered: float
    quiet: float


class Flagging(NamedTuple):
    """In percent. Marking a pair that says the same is no false alarm; marking any other stored fact is one."""

    may_replace: float
    precision: float
    recall: float


def injection(*stores: Store) -> Injection:
    """Put every prompt to the prompt hook, each in a new conversation."""
    delivered, quiet = [], []
    for store in stores:
        with holding(store.facts) as session:
            for prompt, needs in store.prompts.items():
                given = injected(session, prompt)
                if needs:
                    delivered.append(len(needs.intersection(given)) / len(needs))
                else:
                    quiet.append(not given)
    return Injection(100 * mean(delivered), 100 * mean(quiet))


def flagging(*sets: Sequence[Pair]) -> Flagging:
    """With all of a set's first facts stored, add each second one, see what is flagged, and delete it again."""
    counts: Counter[str] = Counter()
    for pairs in sets:
        with holding([pair.stored for pair in pairs]) as session:
            for relation, stored, new in pairs:
                added = writing.add(session, new)
                listed = {each.id: each.text for each in added.may_replace}
                marked = [listed.get(each) for each in added.memory.conflicts_with]
                counts.update(marked=len(marked), rightly=relation != "compatible" and stored in marked)
                if relation == "conflict":
                    counts.update(conflicts=1, listed=stored in listed.values(), found=stored in marked)
                if added.created:
                    forgetting.delete(session, added.memory.id)
    return Flagging(
        100 * counts["listed"] / counts["conflicts"],
        100 * counts["rightly"] / max(counts["marked"], 1),
        100 * counts["found"] / counts["conflicts"],
    )


@contextmanager
def holding(facts: Sequence[str], models: Models | None = None) -> Iterator[Session]:
    """A session on a new profile that holds these facts."""
    with tempfile.TemporaryDirectory() as home:
        profile = Profile(home)
        models = models or _models(profile.setting("embedder"))
        with closing(open_engine(profile, models)) as engine:
            session = Session(engine, Caller(source="benchmark", patient=True))
            for start in range(0, len(facts), 1_000):
                merging.ingest(session, [{"text": each} for each in facts[start : start + 1_000]], apply=True)
            yield session


def injected(session: Session, prompt: str) -> list[str]:
    """The facts that the hook gives for this prompt, apart from the context that opens any conversation."""
    caller = replace(session.caller, conversation=uuid4().hex)
    section = _INJECTED.search(conversation.prompt(Session(session.engine, caller), prompt))
    return re.findall(r'^- \[.*?\] "(.*)"$', section[1], re.MULTILINE) if section else []


@cache
def _models(embedder: str) -> Models:
    return Models(embedder, "none")


def measure(data: Path) -> Iterator[tuple[str, Injection | Flagging]]:
    """Every figure, with the name of its cases."""
    held_out = cases.store("held-out")
    yield "judgement/work (tuned on)", injection(cases.given_store(data))
    yield "own stores (tuned on)", injection(*map(cases.store, cases.TUNING_STORES))
    yield "held-out store", injection(held_out)
    yield "held-out store, samples of 5 facts", injection(*cases.small_stores(held_out, 5, 20))
    yield "judgement/pairs (tuned on)", flagging(cases.given_pairs(data))
    yield "own pairs (tuned on)", flagging(*map(cases.pairs, cases.TUNING_PAIRS))
    yield "held-out pairs", flagging(cases.pairs("held-out"))
    yield "held-out pairs, each alone", flagging(*([pair] for pair in cases.pairs("held-out")))
    yield "held-out store, padded to 5,000", injection(cases.crowded(held_out, 5_000))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds judgement/")
    for name, figures in measure(parser.parse_args().data):
        print(
            f"{name:36}",
            *(f"{field} {value:5.1f} " for field, value in figures._asdict().items()),
            flush=True,
        )


if __name__ == "__main__":
    main()

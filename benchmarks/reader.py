"""Score the reader that your settings name: `python -m benchmarks.reader [--sample N]`.

It is sent only the invented cases of cases/people, from temporary stores. Nothing is fitted to them.
"""

import argparse
import json
import random
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from passdown import times
from passdown.client.project import named_project
from passdown.hosts import reader
from passdown.memory.access import Caller
from passdown.memory.conversations import hooks
from passdown.memory.engine import open_engine
from passdown.memory.exchange import merging
from passdown.memory.facts import inbox
from passdown.memory.local import LocalMemories
from passdown.memory.reader import backlog, runs
from passdown.memory.session import Session
from passdown.models.loading import Models
from passdown.models.reader import settings
from passdown.profile import Profile
from passdown.record import Json

CASES = Path(__file__).parent / "cases" / "people"
_RUNS = 3  # A run ends at a failed request, and the next resumes it.


@dataclass
class Trial:
    """`scores` has the hits and misses of each figure, and `checks` what became of the reader's answers."""

    reader: settings.Settings
    models: Models
    sample: int | None = None
    scores: dict[str, list[bool]] = field(default_factory=dict)
    checks: Counter[str] = field(default_factory=Counter)

    def measure(self, people: int | None = None) -> None:
        for person in sorted({row["user"] for row in _rows("facts")})[:people]:
            for part in (self._phrases, self._facts, self._proposals):
                with self._store() as session:
                    part(session, person)

    @contextmanager
    def _store(self) -> Iterator[Session]:
        caller = Caller(source="benchmark", project=named_project("work"), waits_for_model=True)
        with tempfile.TemporaryDirectory() as home, closing(open_engine(Profile(home), self.models)) as engine:
            yield Session(engine, caller)

    def _sampled(self, rows: list[Json]) -> list[Json]:
        return random.Random(0).sample(rows, min(self.sample, len(rows))) if self.sample else rows

    def _score(self, figure: str, is_hit: bool) -> None:
        self.scores.setdefault(figure, []).append(is_hit)

    def _read(self, session: Session, job: str, only: set[str] | None = None) -> None:
        """Run one job, on all the records or on those with `only` these texts."""
        with session.write() as writer:
            for row in writer.rows([entry.number for entry in writer.changes(0, "", None)]):
                is_due = only is None or row.memory.text in only
                backlog.mark_read(writer, backlog.JOBS.keys() - {job if is_due else ""}, [row.number])
        for _ in range(_RUNS):
            progress = runs.begin(session, self.reader.name)
            while progress["pending"]:
                progress = runs.step(session, partial(reader.ask, self.reader), progress["run"])
            if not (run := progress["last_run"]):
                return
            self.checks.update({name: run[name] for name in ("requests", "phrased", "facts", "proposals")})
            self.checks.update({f"dropped: {check}": count for check, count in run["dropped"].items()})
            self.checks.update({f"only a candidate: {check}": count for check, count in run["doubted"].items()})
            if not run["error"]:
                return
            self.checks[f"failed: {run['error'].partition(';')[0]}"] += 1

    def _phrases(self, session: Session, person: str) -> None:
        """Whether a prompt finds the fact that it needs, among all the person's, before and after."""
        facts, prompts = _rows("facts", person), _rows("prompts", person)
        needed = [row for row in facts if any(row["id"] in prompt["needs"] for prompt in prompts)]
        chosen = {row["id"]: row["text"] for row in (self._sampled(needed) if self.sample else facts)}
        merging.ingest(session, [{"text": row["text"]} for row in facts], apply=True)
        memories = LocalMemories(session.engine, session.caller)

        def search(figure: str) -> None:
            for prompt in (each for each in prompts if chosen.keys() & each["needs"]):
                found = [hit.memory.text for hit in memories.search(prompt["prompt"], top_k=5)]
                for each in chosen.keys() & prompt["needs"]:
                    self._score(figure, chosen[each] in found)

        search("needed facts in the first five, without when")
        self._read(session, "phrases", set(chosen.values()))
        search("needed facts in the first five, with the reader's when")

    def _facts(self, session: Session, person: str) -> None:
        """Each message is a captured turn of its own conversation, that nothing else has read."""
        messages = self._sampled(_rows("messages", person))
        for number, row in enumerate(messages):
            turn = Session(session.engine, replace(session.caller, conversation=str(number)))
            hooks.answer(turn, row["message"], speaker="user")
        self._read(session, "facts")
        made = [each for each in LocalMemories(session.engine, session.caller).list(all=True) if each.kind == "fact"]
        for number, row in enumerate(messages):
            own = [each for each in made if each.conversation == str(number)]
            applied = [each for each in own if each.status == "current"]
            if row["keep"] == "no":
                self._score("passing messages that gave no fact", not applied)
                continue
            for figure, kept in (("as a fact", applied), ("as a fact or a candidate", own)):
                words = " ".join(each.text for each in kept).casefold()
                is_kept = bool(kept) and all(key.casefold() in words for key in row["key"])
                self._score(f"lasting messages kept {figure}", is_kept)

    def _proposals(self, session: Session, person: str) -> None:
        pairs, earlier = self._sampled(_rows("pairs", person)), times.stamp(times.now() - 30 * times.DAY)
        rows = [{"text": row["old"], "observed_at": earlier} for row in pairs] + [{"text": row["new"]} for row in pairs]
        merging.ingest(session, rows, apply=True)
        self._read(session, "proposals")
        actions = {"replaces": "replace", "same": "merge"}
        due = {(actions[row["label"]], row["old"], row["new"]) for row in pairs if row["label"] in actions}
        items = [item for item in inbox.items(session.across_projects()) if item.proposal]
        made = {(item.proposal["action"], *(each.text for each in item.memories)) for item in items}
        for each in due:
            self._score("changed or repeated facts that got the right proposal", each in made)
        for each in made:
            if each[0] != "over":  # The cases do not say what is over.
                self._score("proposals to replace or merge that were right", each in due)


def _rows(name: str, person: str | None = None) -> list[Json]:
    rows = map(json.loads, (CASES / f"{name}.jsonl").read_text("utf-8").splitlines())
    return [row for row in rows if person in (None, row["user"])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, help="facts, messages and pairs of each person; by default all")
    parser.add_argument("--people", type=int, help="how many of the four")
    arguments, profile = parser.parse_args(), Profile()
    if not (reader := settings.of(profile)):
        parser.error("no reader is set; run `passdown setup --reader`, or set PASSDOWN_READER")
    models = Models(profile.setting("embedder"), "none", hub=profile.setting("model_hub"))
    trial = Trial(reader, models, arguments.sample)
    trial.measure(arguments.people)
    for figure, hits in trial.scores.items():
        print(f"{figure:<60}{sum(hits):>4} of {len(hits):<4}{100 * sum(hits) / len(hits):4.0f}%")
    for check, count in sorted(trial.checks.items()):
        print(f"{check:<60}{count:>4}")


if __name__ == "__main__":
    main()

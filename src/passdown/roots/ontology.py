"""A root's ontology: its store, checked against its index, and the deltas that its sessions carry."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations
from pathlib import Path

from passdown.errors import Error
from passdown.record import Json
from passdown.roots import schema
from passdown.roots.documents import encode_json, read_json
from passdown.roots.errors import BadJson, BadOntology, IndexDrift, MetaDrift, NotInitialized
from passdown.roots.paths import folders_in, guarded
from passdown.roots.schema import Assertion, Delta, Entity

_FILES = ("entities.json", "assertions.json", "index.json", "meta.json")
_SINGLE_VALUED = ("has_status", "has_deadline", "same_as")
_REMEDY = "restore the ontology folder from a backup, or use `passdown roots search`"


@dataclass(frozen=True)
class Ontology:
    entities: Mapping[str, Entity] = field(default_factory=dict)
    assertions: Mapping[str, Assertion] = field(default_factory=dict)

    @cached_property
    def superseded(self) -> set[str]:
        return {old for assertion in self.assertions.values() for old in assertion.supersedes}

    def is_effective(self, assertion: Assertion) -> bool:
        retired = assertion.lifecycle in ("superseded", "expired")
        return not retired and assertion.assertion_id not in self.superseded

    def is_restricted(self, assertion: Assertion) -> bool:
        """By its own mark or an entity's. An entity that is not known here might be restricted."""
        marks = [assertion, *map(self.entities.get, assertion.involved)]
        return any(mark is None or mark.sensitivity == "restricted" for mark in marks)

    def plus(self, deltas: Iterable[Delta]) -> "Ontology":
        """With what sessions keep long-term, in RAM only. A known entity gains aliases, and restriction."""
        entities, assertions = dict(self.entities), dict(self.assertions)
        for delta in deltas:
            for entity in delta.entities:
                known = entities.setdefault(entity.entity_id, entity)
                gains: Json = {"aliases": list(dict.fromkeys(known.aliases + entity.aliases))}
                if entity.sensitivity == "restricted":
                    gains["sensitivity"] = "restricted"
                entities[entity.entity_id] = known.model_copy(update=gains)
            for assertion in delta.assertions:
                if assertion.retention == "long_term":
                    assertions.setdefault(assertion.assertion_id, assertion)
        return Ontology(entities, assertions)

    @cached_property
    def rivals(self) -> dict[str, list[Assertion]]:
        """By id, the assertions that give a single-valued predicate another value at the same time."""
        groups, found = defaultdict(list), defaultdict(list)
        for assertion in filter(self.is_effective, self.assertions.values()):
            if assertion.predicate in _SINGLE_VALUED:
                groups[_topic(assertion)].append(assertion)
        for one, other in (pair for group in groups.values() for pair in permutations(group, 2) if _clash(*pair)):
            found[one.assertion_id].append(other)
        return dict(found)

    def conflicts(self) -> list[Json]:
        groups = defaultdict(list)
        for assertion_id in sorted(self.rivals):
            groups[_topic(self.assertions[assertion_id])].append(assertion_id)
        return [
            {
                "conflict_id": "c:" + _sha256("|".join(ids).encode(errors="replace"))[:16],
                "subject_id": subject,
                "predicate": predicate,
                "scope": scope,
                "assertion_ids": ids,
                "resolution": "needs_time_scope_or_authoritative_evidence",
            }
            for (subject, predicate, scope), ids in sorted(groups.items())
        ]

    def index(self) -> Json:
        """What index.json holds for these records."""
        effective = list(filter(self.is_effective, self.assertions.values()))
        return {
            "schema_version": 1,
            "entity_count": len(self.entities),
            "assertion_count": len(self.assertions),
            "effective_assertion_ids": sorted(one.assertion_id for one in effective),
            "superseded_assertion_ids": sorted(self.superseded),
            "by_entity_type": _grouped((one.entity_type, one.entity_id) for one in self.entities.values()),
            "by_subject": _grouped((one.subject_id, one.assertion_id) for one in effective),
            "by_predicate": _grouped((one.predicate, one.assertion_id) for one in effective),
            "entity_labels": {one.entity_id: one.canonical_name for one in self.entities.values()},
            "conflicts": self.conflicts(),
        }


def has_store(root: Path) -> bool:
    return guarded(root / "ontology").is_dir()


def read_store(root: Path) -> Ontology:
    """The store's records, which must agree with its index and its digest."""
    records = read_records(root)
    verify(root, records)
    return records


def read_records(root: Path) -> Ontology:
    folder = root / "ontology"
    for name in _FILES:
        if not (folder / name).exists():
            raise NotInitialized(f"{folder} lacks {name}; {_REMEDY}")
    entities = schema.read(folder / "entities.json", schema.EntityFile, BadOntology).entities
    assertions = schema.read(folder / "assertions.json", schema.AssertionFile, BadOntology).assertions
    records = Ontology({one.entity_id: one for one in entities}, {one.assertion_id: one for one in assertions})
    if len(records.entities) < len(entities) or len(records.assertions) < len(assertions):
        raise BadOntology(f"{folder} holds an id twice; {_REMEDY}")
    return records


def verify(root: Path, records: Ontology) -> None:
    folder = root / "ontology"
    named = {entity for assertion in records.assertions.values() for entity in assertion.involved}
    if named - records.entities.keys() or records.superseded - records.assertions.keys():
        raise BadOntology(f"an assertion in {folder} names an id that is not there; {_REMEDY}")
    index, meta = records.index(), read_json(folder / "meta.json", BadJson)
    if read_json(folder / "index.json", BadJson) != index:
        raise IndexDrift(f"{folder / 'index.json'} does not match the records; {_REMEDY}")
    expected = {key: index[key] for key in ("schema_version", "entity_count", "assertion_count")}
    expected["index_sha256"] = _sha256(encode_json(index, sort_keys=True))
    if not isinstance(meta, dict) or any(meta.get(key) != value for key, value in expected.items()):
        raise MetaDrift(f"{folder / 'meta.json'} does not match the records; {_REMEDY}")


def read_deltas(root: Path) -> tuple[dict[str, Delta], dict[str, Error]]:
    """By session folder: the deltas, and why the others cannot be read. Old sessions have none."""
    deltas, failures = {}, {}
    for folder in folders_in(guarded(root / "sessions")):
        try:
            if (path := guarded(folder / "ontology.json")).exists():
                deltas[folder.name] = schema.read(path, Delta, BadOntology)
        except Error as error:
            failures[folder.name] = error
    return deltas, failures


def _topic(assertion: Assertion) -> tuple[str, str, str]:
    return assertion.subject_id, assertion.predicate, assertion.scope


def _clash(one: Assertion, other: Assertion) -> bool:
    (start, end), (other_start, other_end) = one.window, other.window
    return one.object != other.object and start <= other_end and other_start <= end


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for key, member in sorted(pairs):
        groups.setdefault(key, []).append(member)
    return groups


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()

"""Roots, registries and requests of our own making."""

import hashlib
import json
import subprocess
import sys

from passdown.roots.ontology import Ontology
from passdown.roots.schema import Assertion, Entity

SESSION = "2026-05-04-0900-kiln"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, str | bytes):
        content = json.dumps(content, ensure_ascii=False, indent=2, sort_keys=True) + "\n"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(path):
    return json.loads(path.read_bytes())


def snapshot(folder):
    """Every file's bytes, and None for every folder."""
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() if path.is_file() else None for path in folder.rglob("*")
    }


def source_name(root):
    return hashlib.sha256(str(root).encode()).hexdigest()


def transcript(*messages):
    turns = [f"## 第 {n} 轮 · {'用户' if n % 2 else '助手'}\n\n{text}\n" for n, text in enumerate(messages, 1)]
    return "\n".join(["# 会话全文：test\n\n- 完整性：complete\n", *turns])


def session(root, *messages, name=SESSION, summary="A talk.", entities=(), assertions=()):
    folder = root / "sessions" / name
    write(folder / "transcript.md", transcript(*messages))
    write(folder / "session.md", f"# {name}\n\n{summary}\n")
    if entities or assertions:
        write(folder / "ontology.json", {"schema_version": 1, "entities": entities, "assertions": assertions})
    return folder


def refs(excerpt, turn=1, name=SESSION):
    return [{"session_id": name, "turn": turn, "role": "user", "excerpt": excerpt}]


def entity(entity_id, name, **changes):
    return {
        "entity_id": entity_id,
        "entity_type": entity_id.partition(":")[0],
        "canonical_name": name,
        "aliases": [],
        "scope": "project:pottery",
        "sensitivity": "normal",
        "status": "active",
        "source_refs": refs(name),
    } | changes


def assertion(assertion_id, subject, predicate, value, **changes):
    """A value with a colon in it is an entity's id."""
    literal = {"kind": "literal", "value": value, "value_type": "string"}
    return {
        "assertion_id": assertion_id,
        "subject_id": subject,
        "predicate": predicate,
        "object": {"kind": "entity", "entity_id": value} if ":" in value else literal,
        "epistemic_status": "user_statement",
        "confidence": "high",
        "lifecycle": "active",
        "retention": "long_term",
        "sensitivity": "normal",
        "scope": "project:pottery",
        "observed_at": "2026-05-04T09:00:00+02:00",
        "valid_from": None,
        "valid_until": None,
        "source_refs": refs(value),
        "reversal": "It changes",
        "supersedes": [],
        "qualifiers": {},
    } | changes


def store(root, entities, assertions):
    folder = root / "ontology"
    index = Ontology(
        {one["entity_id"]: Entity(**one) for one in entities},
        {one["assertion_id"]: Assertion(**one) for one in assertions},
    ).index()
    write(folder / "entities.json", {"schema_version": 1, "entities": entities})
    write(folder / "assertions.json", {"schema_version": 1, "assertions": assertions})
    digest = hashlib.sha256(write(folder / "index.json", index).read_bytes()).hexdigest()
    counts = {"entity_count": len(entities), "assertion_count": len(assertions)}
    write(folder / "meta.json", {"schema_version": 1, "index_sha256": digest} | counts)


def request(task, **changes):
    return {
        "schema_version": 1,
        "request_id": "test-request",
        "task": task,
        "entity_ids": [],
        "entity_types": [],
        "predicates": [],
        "as_of": "2026-06-01T00:00:00Z",
        "max_assertions": 10,
        "include_candidates": False,
        "include_disputed": False,
        "include_restricted": False,
        "authorized_sensitive_read": False,
    } | changes


def run_after(preamble, *arguments):
    """`passdown roots` in a process that first runs `preamble`, to meddle with it from an audit hook."""
    program = f"import os, sys\n{preamble}\nfrom passdown.__main__ import main\nmain()"
    command = [sys.executable, "-c", program, "roots", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300)


def killed_at(step):
    """A preamble that ends the process, with no clean-up, just before its n-th change to a root."""
    return f"""
left = {step}
def watch(event, details):
    global left
    writes = event in ("os.rename", "os.link") or (event == "open" and details[2] & os.O_CREAT)
    if writes and "xbskill" in str(details[0]) and (left := left - 1) == 0:
        os._exit(9)
sys.addaudithook(watch)
"""

"""Each root answers a request for itself, or is reported as unable to."""

import hashlib
import json

import pytest

from passdown.roots import registry
from passdown.roots.query import ask
from tests.roots.building import assertion, entity, read, request, session, snapshot, store, write

KILN, MARA = entity("artifact:kiln", "kiln"), entity("person:mara", "Mara", aliases=["玛拉"])
COLD = assertion("a:cold", "artifact:kiln", "has_status", "cold")
OWNS = assertion("a:owns", "person:mara", "owns", "artifact:kiln")


@pytest.fixture
def query(roots, estate):
    def run(task, *options, status=0, **changes):
        path = write(estate.folder / "request.json", request(task, **changes))
        return roots.json("query", *estate.option, "--request", path, *options, status=status)

    return run


def hits(answer):
    return {
        result["root"]: [hit["assertion_id"] for hit in result["packet"]["assertions"]] for result in answer["results"]
    }


def test_a_hit_is_the_stored_record_with_its_score(query, estate):
    store(estate.home, [KILN, MARA], [COLD, OWNS])
    filters = {"entity_ids": ["person:mara"], "entity_types": ["person", "artifact"], "predicates": ["owns"]}
    packet = query("玛拉 kiln", **filters)["results"][0]["packet"]
    assert packet["assertions"] == [OWNS | {"relevance_score": 100 + 2 * 40 + 60 + 2 * 50 + 2 * 10}]
    assert (packet["entities"], packet["omissions"]["irrelevant"]) == ([KILN, MARA], 1)


@pytest.mark.parametrize(("later_from", "clashes"), [("2026-06-01T00:00:00Z", 1), ("2026-06-01T00:00:01Z", 0)])
def test_values_clash_only_while_both_hold(query, estate, later_from, clashes):
    hot = assertion("a:hot", "artifact:kiln", "has_status", "hot", valid_from=later_from)
    store(estate.home, [KILN], [COLD | {"valid_until": "2026-06-01T00:00:00Z"}, hot])
    assert len(query("kiln")["results"][0]["packet"]["conflicts"]) == clashes


def test_a_restricted_entity_comes_out_only_when_authorised(query, estate):
    store(estate.home, [KILN, MARA | {"sensitivity": "restricted"}], [COLD, OWNS])
    answer = query("kiln")
    assert hits(answer) == {str(estate.home): ["a:cold"]}
    assert "mara" not in json.dumps(answer).lower()
    assert answer["results"][0]["packet"]["omissions"]["sensitivity"] == 1
    authorised = query("kiln", include_restricted=True, authorized_sensitive_read=True)
    assert hits(authorised) == {str(estate.home): ["a:owns", "a:cold"]}


@pytest.mark.parametrize("home_has_store", [True, False])
def test_the_home_alone_answers_for_the_sessions_it_collected(roots, query, estate, home_has_store):
    passing = assertion("a:mood", "artifact:kiln", "prefers", "rest", retention="session_only")
    session(estate.satellite, "The kiln is cold.", entities=[KILN], assertions=[COLD, passing])
    store(estate.satellite, [KILN], [COLD])
    if home_has_store:
        store(estate.home, [MARA], [])
    before = snapshot(estate.home / "ontology")
    roots(*estate.apply)
    assert [root for root, found in hits(query("kiln")).items() if found] == [str(estate.satellite)]
    estate.register(estate.home)
    assert hits(query("kiln")) == {str(estate.home): ["a:cold"]}
    assert snapshot(estate.home / "ontology") == before


def test_a_migrated_sessions_excerpts_are_given_as_hashes(query, estate):
    store(estate.home, [KILN], [COLD | {"qualifiers": {"migration_source": "classification.md"}}])
    packet = query("kiln")["results"][0]["packet"]
    for record, excerpt in ((packet["assertions"][0], b"cold"), (packet["entities"][0], b"kiln")):
        [ref] = record["source_refs"]
        assert ("excerpt" in ref, ref["excerpt_sha256"]) == (False, hashlib.sha256(excerpt).hexdigest())


@pytest.mark.parametrize(
    ("name", "change", "code"),
    [
        ("meta.json", None, "E_NOT_INITIALIZED"),
        ("entities.json", lambda good: b'{"entities": [', "E_JSON_READ"),
        ("entities.json", lambda good: good | {"entities": []}, "E_STORE_SCHEMA"),
        ("entities.json", lambda good: good | {"entities": [KILN, KILN]}, "E_STORE_SCHEMA"),
        ("assertions.json", lambda good: good | {"assertions": [COLD | {"predicate": "is"}]}, "E_STORE_SCHEMA"),
        ("assertions.json", lambda good: good | {"assertions": []}, "E_INDEX_DRIFT"),
        ("meta.json", lambda good: good | {"index_sha256": "0"}, "E_META_DRIFT"),
    ],
)
def test_a_damaged_root_is_an_error_and_the_others_still_answer(query, estate, name, change, code):
    for root in (estate.home, estate.satellite):
        store(root, [KILN], [COLD])
    path = estate.home / "ontology" / name
    write(path, change(read(path))) if change else path.unlink()
    answer = query("kiln", status=1)
    [error] = answer["errors"]
    assert (error["root"], error["code"], error["detail"].partition(":")[0]) == (str(estate.home), "E_QUERY", code)
    assert (answer["status"], hits(answer)) == ("partial_failure", {str(estate.satellite): ["a:cold"]})
    assert answer["skipped"] == [{"root": str(estate.other), "reason": "ontology_not_initialized"}]


def test_a_store_that_takes_too_long_is_an_error(estate):
    store(estate.home, [KILN], [assertion(f"a:{n}", "artifact:kiln", "prefers", "oak") for n in range(1_000)])
    path = write(estate.folder / "request.json", request("kiln"))
    answers = ask(registry.load(estate.registry), path, timeout=0)
    assert (answers.results, "timed out" in answers.errors[estate.home].message) == ([], True)


@pytest.mark.parametrize(
    ("changes", "start", "cause"),
    [
        ({"max_assertions": 51}, "E_QUERY_SCHEMA", "max_assertions"),
        ({"include_disputed": "yes"}, "E_QUERY_SCHEMA", "include_disputed"),
        ({"scope": "all"}, "E_QUERY_SCHEMA", "scope"),
        ({"predicates": ["likes"]}, "E_QUERY_SCHEMA", "'prefers'"),
        ({"as_of": "2026-06-01"}, "E_TIME", "zone"),
        ({"include_restricted": True}, "E_SENSITIVE_AUTH", "authorized_sensitive_read"),
    ],
)
def test_a_bad_request_names_its_fault(roots, query, estate, changes, start, cause):
    store(estate.home, [KILN], [COLD])
    answer = query("kiln", status=1, **changes)
    assert answer["results"] == []
    assert answer["errors"][0]["detail"].startswith(start)
    assert roots("query", *estate.option, "--request", "request.json", status=1).stderr.count(cause) == 1


def test_a_script_is_run_on_each_store_and_cannot_leak_a_restricted_entity(query, estate):
    store(estate.home, [], [])
    packet = {"schema_version": 1, "status": "matched", "conflicts": [], "assertions": [COLD, OWNS]}
    packet["entities"] = [KILN, MARA | {"sensitivity": "restricted"}]
    program = f"import json, sys\nprint(json.dumps({packet!r} | {{'given': sys.argv[1:]}}))"
    answer = query("kiln", "--memory-script", write(estate.folder / "script.py", program))
    given = ["query", "--project-root", str(estate.folder / "studio"), "--request", str(estate.folder / "request.json")]
    assert answer["results"][0]["packet"]["given"] == given
    assert (hits(answer), len(answer["skipped"])) == ({str(estate.home): ["a:cold"]}, 2)
    assert "Mara" not in json.dumps(answer)


@pytest.mark.parametrize(
    ("program", "detail"),
    [
        ("raise SystemExit('E_INDEX_DRIFT: stale')", "E_INDEX_DRIFT: stale"),
        ("print('{}')", "the script printed no valid packet"),
        ("import time; time.sleep(60)", "timed out after 1 s"),
    ],
)
def test_a_script_that_fails_or_hangs_is_an_error(query, estate, program, detail):
    store(estate.home, [], [])
    script = write(estate.folder / "script.py", program)
    answer = query("kiln", "--memory-script", script, "--timeout", 1 if "sleep" in program else 60, status=1)
    assert (answer["results"], answer["errors"][0]["detail"][: len(detail)]) == ([], detail)

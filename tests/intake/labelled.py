"""The labelled prompts under cases/, as rows of the same form as the statements benchmark's."""

from pathlib import Path

CASES = Path(__file__).with_name("cases")
_TRAITS = {  # category, standing, scope
    "instruction": ("preference", True, "user"),
    "rule": (None, True, "project"),
    "fact": (None, False, "project"),
    "none": (None, False, None),
}


def labelled(name):
    rows = []
    for line in (CASES / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            how, _, sort = line.strip("[]").rpartition(" ")
            category, standing, scope = _TRAITS.get(sort, (sort, False, "user"))
            labels = {"asks_to_remember": how == "asked", "durable": sort != "none", "sort": sort}
            labels |= {"category": category, "standing": standing, "scope": scope}
        elif line and (rows or not line.startswith("#")):
            rows.append({"text": line} | labels)
    return rows


def by_label(name):
    """The messages of a file whose lines are `label | message`."""
    cases = {}
    for line in (CASES / f"{name}.txt").read_text(encoding="utf-8").splitlines()[1:]:
        label, _, message = line.partition(" | ")
        cases.setdefault(label, []).append(message)
    return cases

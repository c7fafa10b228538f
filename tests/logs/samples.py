"""A workspace's rules, and short ways to write in it."""

import pytest

import passdown

RULES = """\
[logs]
shared = ["people/*/log.md", "domains/*/log.md"]
[writers.chat]
appends = ["people/*/log.md"]
[writers.minutes]
appends = ["people/*/log.md", "domains/*/log.md"]
owns = ["meetings/*/README.md", "reports/", "people/*/README.md#role"]
[writers.pulse]
appends = ["domains/*/log.md"]
owns = ["people/*/README.md#status"]
"""


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


def read(path):
    return path.read_bytes().decode()


def typed(day, title, source="chat"):
    """An entry of April 2026, as a person would type it."""
    return f"### [{source}] 2026-04-{day:02} - {title}\n- evidence: chat.md L1\n\n"


def add(workspace, day, title, log="people/alice", **others):
    defaults = {"source": "chat", "date": f"2026-04-{day:02}", "evidence": "chat.md L1-L2"}
    return workspace.append(log, title=title, **defaults | others)


def titles(workspace, log="people/alice"):
    return [entry.title for entry in workspace.show(log)]


def found(workspace, **options):
    return [(each.file, each.line, each.rule) for each in workspace.check(**options).violations]


def files(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def refusal(call, *arguments, **options):
    """The error that a call raises, as `E_CODE: message`."""
    with pytest.raises(passdown.Error) as raised:
        call(*arguments, **options)
    return str(raised.value)

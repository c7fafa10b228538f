"""Nothing that users rely on changes by accident."""

from tests.promises.surface import SNAPSHOT, describe


def test_the_public_surface_is_as_pinned():
    pinned, found = (set(text.splitlines()) for text in (SNAPSHOT.read_text("utf-8"), describe()))
    changes = sorted([f"{line}  (gone)" for line in pinned - found] + [f"{line}  (new)" for line in found - pinned])
    assert not changes, "\n".join([*changes, "If this is meant, run: python -m tests.promises.surface"])

"""Keeps the store's observations in step with the logs. No workspace can be trusted yet, so none has any."""

from collections.abc import Callable


def refresh(session: object) -> list[str]:
    return []


def mentions(session: object, covers: Callable[[str], bool]) -> list[str]:
    return []

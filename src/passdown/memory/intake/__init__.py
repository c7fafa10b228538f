"""Reading a user's message: what it asks to have remembered, what else in it lasts, and of what kind."""

from passdown.memory.intake.injected import without_injected
from passdown.memory.intake.meaning import prepare
from passdown.memory.intake.privacy import without_private
from passdown.memory.intake.reading import Reading, Statement, asks_to_remember, read
from passdown.memory.intake.traits import Traits, classify

__all__ = [
    "Reading",
    "Statement",
    "Traits",
    "asks_to_remember",
    "classify",
    "prepare",
    "read",
    "without_injected",
    "without_private",
]

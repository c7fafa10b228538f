"""Reading a user's message: what it asks to have remembered, what else in it lasts, and of what kind."""

from passdown.memory.intake.injected import without_injected
from passdown.memory.intake.reading import Reading, Statement, read
from passdown.memory.intake.traits import Traits, classify

__all__ = ["Reading", "Statement", "Traits", "classify", "read", "without_injected"]

"""A statement's category, whether it is a standing instruction, and whether it is about the person."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from passdown.record import Category

if TYPE_CHECKING:
    from passdown.search.embedder import Embedder


@dataclass(frozen=True)
class Traits:
    category: Category | None
    standing: bool
    personal: bool


def classify(text: str, embedder: "Embedder | None") -> Traits:
    standing = bool(re.search(r"(?i)\b(always|never|must|from now on)\b|以后|一律|必须", text))
    personal = bool(re.search(r"(?i)\b(i|my|me)\b|我(?!们)", text)) and not re.search("repo|project|项目", text)
    liking = standing or re.search(r"prefer|like|喜欢", text)
    return Traits(("preference" if liking else "profile") if personal else None, standing, personal)

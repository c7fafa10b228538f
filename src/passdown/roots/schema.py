"""The records of an xbskill ontology, and the request that queries them."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from passdown.errors import Error
from passdown.roots.documents import read_json
from passdown.roots.errors import BadJson, BadRequest, BadTime, NotAuthorized

EntityType = Literal[
    "person", "organization", "project", "goal", "work_item", "artifact", "decision", "event",
    "constraint", "capability", "preference", "role", "topic",
]  # fmt: skip
Predicate = Literal[
    "has_status", "has_deadline", "same_as", "has_role", "prefers", "resulted_in", "has_goal", "works_on",
    "member_of", "reports_to", "collaborates_with", "owns", "decides", "approves", "depends_on", "produces",
    "constrained_by", "has_capability_evidence", "about", "different_from",
]  # fmt: skip
EpistemicStatus = Literal[
    "user_statement", "observable_event", "assistant_inference", "user_decision", "artifact_evidence"
]
Lifecycle = Literal["active", "candidate", "disputed", "superseded", "expired"]
Sensitivity = Literal["normal", "restricted"]
Scalar = str | bool | int | float

_TIME_FORM = "an ISO 8601 time with a zone, such as 2026-03-20T09:00:00+08:00"


def _is_time(text: str) -> bool:
    try:
        return datetime.fromisoformat(text).tzinfo is not None
    except ValueError:
        return False


def _checked_time(text: str) -> str:
    if not _is_time(text):
        raise ValueError(f"should be {_TIME_FORM}")
    return text


Time = Annotated[str, AfterValidator(_checked_time)]


class _Record(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, extra="allow", defer_build=True)


class SourceRef(_Record):
    session_id: str
    turn: int
    role: Literal["user", "assistant"]
    excerpt: str


class Entity(_Record):
    entity_id: str
    entity_type: EntityType
    canonical_name: str
    aliases: list[str]
    scope: str
    sensitivity: Sensitivity
    status: Literal["active", "candidate", "needs_identity", "retired"]
    source_refs: list[SourceRef]

    @property
    def names(self) -> list[str]:
        return [self.canonical_name, *self.aliases]


class EntityObject(_Record):
    kind: Literal["entity"]
    entity_id: str


class LiteralObject(_Record):
    kind: Literal["literal"]
    value: Scalar
    value_type: str


class Assertion(_Record):
    assertion_id: str
    subject_id: str
    predicate: Predicate
    object: EntityObject | LiteralObject = Field(discriminator="kind")
    epistemic_status: EpistemicStatus
    confidence: Literal["high", "medium", "low"]
    lifecycle: Lifecycle
    retention: Literal["long_term", "session_only"]
    sensitivity: Sensitivity
    scope: str
    observed_at: Time
    valid_from: Time | None
    valid_until: Time | None
    source_refs: list[SourceRef]
    reversal: str
    supersedes: list[str]
    qualifiers: dict[str, Scalar | None]

    @property
    def involved(self) -> set[str]:
        """The ids of the subject, and of the object if it is an entity."""
        return {self.subject_id} | ({self.object.entity_id} if self.object.kind == "entity" else set())

    @property
    def window(self) -> tuple[float, float]:
        """When it holds, in seconds since the epoch. Both ends count."""
        return (
            datetime.fromisoformat(self.valid_from).timestamp() if self.valid_from else float("-inf"),
            datetime.fromisoformat(self.valid_until).timestamp() if self.valid_until else float("inf"),
        )


class EntityFile(_Record):
    schema_version: Literal[1]
    entities: list[Entity]


class AssertionFile(_Record):
    schema_version: Literal[1]
    assertions: list[Assertion]


class Delta(EntityFile, AssertionFile):
    """What one session added to the ontology, with what was to stay in that session."""


class Request(_Record):
    model_config = ConfigDict(extra="forbid")

    schema_version: Literal[1]
    request_id: str = Field(pattern=r"^[a-z0-9][a-z0-9._-]{2,95}$")
    task: str = Field(pattern=r"\S")
    entity_ids: list[str]
    entity_types: list[EntityType]
    predicates: list[Predicate]
    as_of: str | None
    max_assertions: int = Field(ge=1, le=50)
    include_candidates: bool
    include_disputed: bool
    include_restricted: bool
    authorized_sensitive_read: bool


_Shape = TypeVar("_Shape", bound=_Record)


def read(path: Path, shape: type[_Shape], failure: type[Error]) -> _Shape:
    """A JSON file as that shape. The error names the first field at fault, and never its value."""
    try:
        return shape.model_validate(read_json(path, BadJson))
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        cause = f"{place}: {fault['msg']}" if place else "it should be one JSON object"
        raise failure(f"{path} is malformed ({cause}); mend it and try again") from None


def read_request(path: Path) -> Request:
    request = read(path, Request, BadRequest)
    if request.as_of is not None and not _is_time(request.as_of):
        raise BadTime(f"as_of in {path} cannot be read; write null or {_TIME_FORM}")
    if request.include_restricted and not request.authorized_sensitive_read:
        raise NotAuthorized(
            f"{path} sets include_restricted alone; set authorized_sensitive_read too if the user has agreed"
        )
    return request

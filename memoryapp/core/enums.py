"""The fixed words of memory. Their values are stored and served, so none may change."""

from enum import IntEnum, StrEnum

LONGEST_TEXT = 500
LONGEST_EPISODE = 300


class Kind(StrEnum):
    PREFERENCE = "preference"
    TRUSTED_SOURCE = "trusted_source"
    READING_STYLE = "reading_style"
    QUESTION_PATTERN = "question_pattern"
    FACT = "fact"
    DECISION = "decision"
    PROCEDURE = "procedure"
    LESSON = "lesson"
    SESSION = "session"


class Status(StrEnum):
    ACTIVE = "active"
    CONFLICT = "conflict"
    STALE = "stale"
    SUPERSEDED = "superseded"
    EXPIRED = "expired"
    FORGOTTEN = "forgotten"


class Trust(IntEnum):
    OUTSIDE = 0
    AGENT = 1
    TOOL = 2
    PERSON = 3


class Relation(StrEnum):
    """What a link says of its two ends."""

    RELATED = "related"  # topic to topic
    COVERS = "covers"  # a trusted source or a session, to a topic
    ANSWER = "answer"  # a recurring question, to what answers it
    FACT = "fact"  # a procedure, to a fact that it needs
    REASON = "reason"  # a procedure, to the decision or lesson behind it


KIND_LABELS: dict[str, str] = {kind.value: kind.replace("_", " ").capitalize() for kind in Kind}
CURRENT = (Status.ACTIVE, Status.CONFLICT, Status.STALE)
SHOWN = (*CURRENT, Status.SUPERSEDED)  # on a page
# These concern one person, so another person's never reinforces or replaces them.
PERSONAL = (Kind.PREFERENCE, Kind.TRUSTED_SOURCE, Kind.READING_STYLE, Kind.QUESTION_PATTERN)

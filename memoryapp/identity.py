"""Knowing a source again when it is sent a second time, grown or not, from keyed hashes alone.

Two sources wrongly taken for one mix projects and share an exclusion, so in doubt they are two.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC
from pathlib import Path

from django.db.models import QuerySet

from memoryapp.finding import MASK
from memoryapp.growth import label
from memoryapp.models import Source, Store
from memoryapp.redaction import redact
from memoryapp.transcripts import DOCUMENT, Role, Transcript

OPENING_TURNS = 8


@dataclass(frozen=True)
class Identity:
    """A session with an id of its own."""

    key: str
    turn_digests: list[str]
    opening: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        """Tells sessions apart where there is no stored source to go by."""
        return self.key + "".join(self.opening)

    def find(self, sources: QuerySet[Source], project: str, is_incognito: bool) -> Source | None:
        return sources.filter(identity=self.key).first()

    def note(self, source: Source) -> None:
        """Notes on the source how this copy of it looks."""
        source.opening = max(source.opening, self.opening, key=len)

    def unseen(self, source: Source) -> list[int]:
        """The indexes of the turns that the source lacks; a repeated turn counts each time."""
        left, unseen = Counter(self._known(source)), []
        for index, digest in enumerate(self.turn_digests):
            left[digest] -= 1
            if left[digest] < 0:
                unseen.append(index)
        return unseen

    def _known(self, source: Source) -> Sequence[str]:
        return list(source.turns.order_by("number").values_list("digest", flat=True))


@dataclass(frozen=True)
class Unnamed(Identity):
    """A session without an id, known by its start time and first turns."""

    is_dated: bool = False

    def find(self, sources: QuerySet[Source], project: str, is_incognito: bool) -> Source | None:
        alike = [each for each in sources.filter(identity=self.key) if agree(self.opening, each.opening)]
        excluded = [source for source in alike if source.is_incognito]
        stored = [source for source in alike if not source.is_incognito]
        if self.is_dated:
            return next(iter(excluded + stored), None)
        # With no time to go by, all the turns must agree; and a few words, handed in as incognito, must not take
        # with them a longer session that merely starts the same way.
        stored = [s for s in stored if agree(self.turn_digests, self._known(s))]
        same = [source for source in stored if source.turn_count == len(self.turn_digests)]
        shorter = [source for source in stored if source.turn_count < len(self.turn_digests)]
        return next(iter(same + excluded + shorter + ([] if is_incognito else stored)), None)


@dataclass(frozen=True)
class Document(Identity):
    """Known by its whole content, or by where it lies, since any part of it may be rewritten."""

    place: str = ""

    def find(self, sources: QuerySet[Source], project: str, is_incognito: bool) -> Source | None:
        placed = sources.filter(format=DOCUMENT, places__digest=self.place)
        for source in (*placed, *sources.filter(identity=self.key)):
            if not (project and source.project) or _is_kept_as(project, source.project):
                return source
        return None

    def note(self, source: Source) -> None:
        source.identity, source.paragraphs = self.key, self.turn_digests

    def _known(self, source: Source) -> Sequence[str]:
        # Only the last wording, so that a paragraph which comes back is news.
        return list(source.paragraphs)


def identify(store: Store, transcript: Transcript, path: Path | None) -> Identity:
    # Hashed before redaction, so that a new redaction rule does not make old turns look new.
    digests = [store.digest(turn.role, turn.thread, turn.text) for turn in transcript.turns]
    if transcript.external_id:
        return Identity(store.digest(transcript.format, transcript.external_id), digests)
    if transcript.format == DOCUMENT:
        return Document(store.digest(DOCUMENT, *digests), digests, place=store.digest(str(path)) if path else "")
    spoken = [each for each, turn in zip(digests, transcript.turns, strict=True) if turn.role != Role.INJECTED]
    started = transcript.started_at.astimezone(UTC).isoformat() if transcript.started_at else ""
    if started and spoken and transcript.turns[-1].role == Role.AGENT:
        spoken.pop()  # it may be cut short
    key = store.digest(transcript.format, started, *digests[:1])
    return Unnamed(key, digests, spoken[:OPENING_TURNS], is_dated=bool(started))


def _is_kept_as(name: str, kept: str) -> bool:
    """What is kept of a name has lost its secrets, and any words that were erased."""
    if name == kept:
        return True
    name = label(redact(name))
    return len(name) == len(kept) and all(theirs in (ours, MASK) for ours, theirs in zip(name, kept, strict=True))


def agree(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    """Whether one begins with the other."""
    return all(one == other for one, other in zip(ours, theirs, strict=False))

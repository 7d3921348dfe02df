"""Knowing a source again when it is sent a second time, grown or not, from keyed hashes.

Two sources wrongly taken for one mix people and projects, and share an exclusion. So a copy joins a stored source only
on evidence beyond its id. An excluded source has less to go by, and in doubt it keeps the copy out.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC
from itertools import islice, takewhile

from memoryapp.core.hashed_phrases import MASK
from memoryapp.core.text import tokens
from memoryapp.core.transcripts import DOCUMENT, MEMORY_IMPORT, TYPED, Role, Transcript, Turn
from memoryapp.models import Source, Store
from memoryapp.models.sources import OUTLINE_STEP, OUTLINE_TURNS
from memoryapp.redaction import redact
from memoryapp.sources import rewound_turns
from memoryapp.sources.appended_turns import label

OPENING_TURNS = 8
LONGEST_GREETING = 20  # bytes; unrelated sessions share such turns as "hi" and "go on"
LONGEST_STOCK_REPLY = 100  # bytes; and such answers as "Hello! How can I help you today?"
# In the other formats the id is whatever the file's author chose.
FORMATS_WITH_TOOL_IDS = {"chatgpt", "claude-ai", "claude-code", "codex", "cookbook", "specstory"}
RANDOM_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[a-z]+_[0-9a-z]{20,}", re.IGNORECASE)
HOOKED_FORMATS = {"claude-code", "codex"}  # whose hooks take a session back without sending its words
FIXED_TRAITS = {"person", "project", "folder"}  # the others can change from one copy of a session to the next


@dataclass(frozen=True, kw_only=True)
class Identity:
    """A page of imported memory, whose id is made from its path. The base of the other kinds."""

    key: str
    turn_digests: list[str]
    opening: list[str] = field(default_factory=list)
    outline: str = ""  # see memoryapp.sources.candidates
    excluded_outline: str = ""  # the start of it, which any excluded copy shares
    traits: dict[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """Tells sessions apart where there is no stored source to go by."""
        return self.key + "".join(self.opening)

    @property
    def is_wordless(self) -> bool:
        """Whether it has an id but nothing that a person typed, and so may fit several sessions."""
        return False

    def copies(self, candidates: Iterable[Source], project: str, erases: bool) -> Iterator[Source]:
        """Yields the candidates that this is a copy of, the best first. `erases`: it is marked incognito itself."""
        yield from candidates

    def barred_by(self, candidates: Iterable[Source]) -> set[int]:
        """Returns the indexes of the turns that an incognito session had too, though this is no copy of that."""
        return set()

    def note(self, source: Source) -> None:
        """Notes on the source how this copy of it looks."""
        if len(self.outline) >= len(source.outline):
            source.opening, source.outline = max(source.opening, self.opening, key=len), self.outline

    def unseen(self, source: Source) -> list[int]:
        """Returns the indexes of the turns that are neither stored nor kept out. A repeat counts each time."""
        return self._beyond(self.known(source))

    def _beyond(self, left: Counter[str]) -> list[int]:
        unseen = []
        for index, digest in enumerate(self.turn_digests):
            left[digest] -= 1
            if left[digest] < 0:
                unseen.append(index)
        return unseen

    def known(self, source: Source) -> Counter[str]:
        return Counter([*_stored_digests(source), *source.kept_out])


@dataclass(frozen=True, kw_only=True)
class Named(Identity):
    """A session with an id of its own. Its opening is the first turns that a person typed."""

    transcript: Transcript
    rewound_digests: list[str]

    @property
    def is_wordless(self) -> bool:
        return not self.opening

    def rewind(self, source: Source) -> rewound_turns.Rewind:
        return rewound_turns.compare(source, self.transcript, self.turn_digests, self.rewound_digests)

    def unseen(self, source: Source) -> list[int]:
        rewind = self.rewind(source)
        return self._beyond(self.known(source) - rewind.void + rewind.outdated)

    def copies(self, candidates: Iterable[Source], project: str, erases: bool) -> Iterator[Source]:
        def rank(source: Source) -> tuple[bool, bool, int]:
            if self.is_wordless:  # a subagent's log that may be an excluded session's stays out
                return source.is_incognito == (erases or self._is_unique), False, -source.pk
            return source.opening[:1] != self.opening[:1] and not self._is_unique, source.is_incognito, source.pk

        for source in sorted(candidates, key=rank):
            if self._was_excluded_as(source) if source.is_incognito else self._joins(source):
                yield source

    def note(self, source: Source) -> None:
        source.traits = self.traits | source.traits if source.opening else source.traits | self.traits
        if len(self.opening) >= len(source.opening):
            source.opening, source.outline = self.opening, self.outline

    @property
    def _is_unique(self) -> bool:
        """Whether a tool drew the id at random."""
        transcript = self.transcript
        return transcript.format in FORMATS_WITH_TOOL_IDS and RANDOM_ID.fullmatch(transcript.external_id) is not None

    def _differing(self, source: Source) -> set[str]:
        return {name for name, value in self.traits.items() if source.traits.get(name, value) != value}

    def _starts_with(self, source: Source) -> bool:
        if "start" not in self.traits:
            return False
        if "start" in source.traits:
            return bool(self.traits["start"] == source.traits["start"])
        return self.transcript.first_date == source.started_at

    def _joins(self, source: Source) -> bool:
        differing = self._differing(source)
        is_elsewhere = bool(differing & FIXED_TRAITS)
        if self._is_unique:
            is_shared = not set(self.opening).isdisjoint(source.opening)
            return is_shared or not (is_elsewhere and self.opening and source.opening)
        if is_elsewhere:
            return False
        if self.is_wordless or not source.opening:  # such as a subagent's log, which may come first
            has_threads = any(turn.thread for turn in self.transcript.turns) or source.turns.exclude(thread="").exists()
            is_part = self.transcript.format in HOOKED_FORMATS or has_threads
            return is_part or self._starts_with(source) or self._overlaps_whole(source)
        if differing or self._is_described_otherwise(source):
            return self._overlaps_whole(source)
        return self._opens_as(source) or (self._starts_with(source) and self._is_cut_in_first_turn(source))

    def _opens_as(self, source: Source) -> bool:
        """Tells whether it has the source's first typed turn and more to show, or differs in that turn alone."""
        if source.opening[0] in self.rewound_digests:
            return True
        if source.opening[0] == self.opening[0]:
            return self._starts_with(source) or self._goes_on_as(source)
        ours, theirs = self.opening[1:], source.opening[1:]
        return bool(ours and theirs) and agree(ours, theirs) and self._starts_with(source)

    def _goes_on_as(self, source: Source) -> bool:
        """Tells whether two copies with no start time in common share more than their first words."""
        turns = list(zip(self.transcript.turns, self.turn_digests, strict=True))
        shared = {digest for turn, digest in turns if digest in source.opening and not _is_greeting(turn.text)}
        if not (shared or agree(self.opening, source.opening)):
            return False
        ours = next(((turn.text, digest) for turn, digest in turns if _is_reply(turn)), None)
        theirs = source.turns.filter(role=Role.AGENT, thread="").order_by("number").first()
        if shared - {self.opening[0]} or not (ours and theirs):
            return True
        return ours[1] in self.known(source) or agree(redact(ours[0]), theirs.text)  # either may be cut short

    def _is_described_otherwise(self, source: Source) -> bool:
        """Compares the date and the person, for a source of release 0.4, which has no traits."""
        began, person = self.transcript.first_date, self.transcript.person
        is_redated = began and not source.date_from_file and began != source.started_at
        return not source.traits and bool(is_redated or (person and source.person and person != source.person))

    def _was_excluded_as(self, source: Source) -> bool:
        if self._is_unique:
            return True
        differing = self._differing(source)
        if self.is_wordless:
            return not differing & FIXED_TRAITS
        if not source.opening:  # an exclusion of release 0.4 has no traits either, and holds for the id
            return not differing - {"filed"}
        if differing - {"filed"}:
            return agree(self.opening, source.opening) or source.opening[0] in self.rewound_digests
        return self._opens_as(source)

    def _overlaps_whole(self, source: Source) -> bool:
        """Tells whether one of the two has all of the other's main thread."""
        theirs = Counter(source.turns.filter(thread="").values_list("digest", flat=True))
        ours = Counter(self.turn_digests)
        return bool(ours and theirs) and (ours <= self.known(source) or theirs <= ours + Counter(self.rewound_digests))

    def _is_cut_in_first_turn(self, source: Source) -> bool:
        """Tells whether either copy ends inside the first thing typed, as a text file can while it is written."""
        stored = source.turns.filter(role__in=TYPED).order_by("number").first()
        if stored is None:
            return False
        ours = next(turn for turn in self.transcript.turns if turn.role in TYPED)
        is_either_cut = stored.number == source.turn_count - 1 or ours is self.transcript.turns[-1]
        return is_either_cut and agree(ours.text, stored.text)


@dataclass(frozen=True, kw_only=True)
class Unnamed(Identity):
    """A session without an id, known by its start time and first turns."""

    is_dated: bool
    small_talk: list[int]  # the indexes of a greeting that it opens with, and of the reply

    def copies(self, candidates: Iterable[Source], project: str, erases: bool) -> Iterator[Source]:
        alike = [source for source in candidates if agree(self.opening, source.opening)]
        excluded = [source for source in alike if source.is_incognito]
        stored = [source for source in alike if not source.is_incognito]
        if self.is_dated:
            yield from stored + excluded
            return
        # With no time to go by, all the turns must agree; and a few words, marked incognito, must not take with them
        # a longer session that merely starts the same way.
        turns = len(self.turn_digests)
        yield from filter(self._agrees, (source for source in stored if _length(source) == turns))
        yield from (source for source in excluded if not self._only_greets_as(source))
        shorter = sorted((source for source in stored if _length(source) < turns), key=_length, reverse=True)
        yield from filter(self._agrees, shorter)
        if not erases:
            yield from filter(self._agrees, (source for source in stored if _length(source) > turns))

    def barred_by(self, candidates: Iterable[Source]) -> set[int]:
        greeted = [source for source in candidates if source.is_incognito and self._only_greets_as(source)]
        return {index for source in greeted for index in self.small_talk[: len(source.opening)]}

    def _only_greets_as(self, source: Source) -> bool:
        """Tells whether the source had nothing but the small talk that this goes on from, as any session might."""
        length = len(source.opening)
        return length <= len(self.small_talk) and length < len(self.opening) and agree(self.opening, source.opening)

    def _agrees(self, source: Source) -> bool:
        if not source.kept_out:
            return agree(self.turn_digests, _stored_digests(source))
        ours = Counter(self.turn_digests)  # the order of its stored turns has a gap
        return Counter(_stored_digests(source)) <= ours or ours <= self.known(source)


@dataclass(frozen=True, kw_only=True)
class Document(Identity):
    """Known by its whole content, or by where it lies, since any part of it may be rewritten."""

    def copies(self, candidates: Iterable[Source], project: str, erases: bool) -> Iterator[Source]:
        for source in candidates:
            if not (project and source.project) or _is_kept_as(project, source.project):
                yield source

    def note(self, source: Source) -> None:
        source.identity, source.paragraphs = self.key, self.turn_digests

    def known(self, source: Source) -> Counter[str]:
        # Only the last wording, so that a paragraph which comes back is news, unless it was kept out.
        return Counter(source.paragraphs) | Counter(source.kept_out)


def identify(store: Store, transcript: Transcript, filed_under: str) -> Identity:
    """Works out how a transcript is known again. `filed_under` is the project that the sender named, if any."""
    # Hashed before redaction, so that a new redaction rule does not make old turns look new.
    digests = [store.digest(turn.role, turn.thread, turn.text) for turn in transcript.turns]
    if transcript.format == MEMORY_IMPORT:
        return Identity(key=store.digest(MEMORY_IMPORT, transcript.external_id), turn_digests=digests)
    if transcript.external_id:
        return _named(store, transcript, digests, filed_under)
    if transcript.format == DOCUMENT:
        return Document(key=store.digest(DOCUMENT, *digests), turn_digests=digests)
    spoken = [digest for digest, turn in zip(digests, transcript.turns, strict=True) if turn.role != Role.INJECTED]
    started = transcript.started_at.astimezone(UTC).isoformat() if transcript.started_at else ""
    if started and spoken and transcript.turns[-1].role == Role.AGENT:
        spoken.pop()  # it may be cut short
    opening = spoken[:OPENING_TURNS]
    said = (index for index, turn in enumerate(transcript.turns) if turn.role != Role.INJECTED)
    return Unnamed(
        key=store.digest(transcript.format, started, *digests[:1]),
        turn_digests=digests,
        opening=opening,
        outline=outline_of(opening if started else spoken),
        excluded_outline=outline_of(opening),
        is_dated=bool(started),
        small_talk=list(takewhile(lambda index: _is_small_talk(transcript.turns[index]), islice(said, 2))),
    )


def _named(store: Store, transcript: Transcript, digests: list[str], filed_under: str) -> Named:
    typed = [(turn, digest) for turn, digest in zip(transcript.turns, digests, strict=True) if turn.role in TYPED]
    opening = [digest for _, digest in typed[:OPENING_TURNS]]
    is_subagent = bool(transcript.turns) and all(turn.thread for turn in transcript.turns)
    began = None if is_subagent else transcript.first_date
    stated = {
        "start": began.astimezone(UTC).isoformat() if began else "",
        "person": (typed[0][0].speaker if typed else "") or transcript.person,
        "project": transcript.project,
        "folder": transcript.folder,
        "filed": filed_under,
    }
    traits = {name: store.digest(name, value.casefold()) for name, value in stated.items() if value}
    parting = []  # where it first differs from the undated namesakes that open as it does
    if typed and not began:
        replies = [digest for turn, digest in zip(transcript.turns, digests, strict=True) if _is_reply(turn)]
        parting = opening[1:2] if _is_greeting(typed[0][0].text) else replies[:1]
    return Named(
        key=store.digest(transcript.format, transcript.external_id),
        turn_digests=digests,
        opening=opening,
        outline=outline_of([opening[0], *traits.values(), *parting]) if opening else "",
        excluded_outline=outline_of(opening[:1]),
        traits=traits,
        transcript=transcript,
        rewound_digests=[store.digest(turn.role, turn.thread, turn.text) for turn in transcript.rewound],
    )


def _is_greeting(text: str) -> bool:
    return len(text.encode()) <= LONGEST_GREETING


def _is_small_talk(turn: Turn) -> bool:
    """Is stricter than `_is_greeting`, since a mistake lets in the rest of an incognito session."""
    if _is_reply(turn):
        return len(turn.text.encode()) <= LONGEST_STOCK_REPLY
    return _is_greeting(turn.text) and len(tokens(turn.text)) <= 2


def _is_reply(turn: Turn) -> bool:
    return turn.role == Role.AGENT and not turn.thread


def outline_of(digests: Sequence[str]) -> str:
    """Returns a few digits for each of the first digests. Digits sort alike in every collation."""
    return "".join(f"{int(digest[:4], 16):0{OUTLINE_STEP}}" for digest in digests[:OUTLINE_TURNS])


def _stored_digests(source: Source) -> list[str]:
    return list(source.turns.order_by("number").values_list("digest", flat=True))


def _length(source: Source) -> int:
    return source.turn_count + len(source.kept_out)


def _is_kept_as(name: str, kept: str) -> bool:
    """Compares a name with what is kept of one, which has lost its secrets and any words that were erased."""
    if name == kept:
        return True
    name = label(redact(name))
    return len(name) == len(kept) and all(theirs in (ours, MASK) for ours, theirs in zip(name, kept, strict=True))


def agree(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    """Tells whether one begins with the other."""
    return all(one == other for one, other in zip(ours, theirs, strict=False))

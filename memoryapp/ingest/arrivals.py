"""Deciding what becomes of each transcript that is handed in. Nothing here writes.

A session's own `#incognito` line or flag takes it whole, with what is stored of it. A blanket switch (the sender's
option, a rule, a pause) never removes anything: it keeps out a new session whole, and the new turns of a stored one.
A handoff marker is such a switch, since no person has asked for anything to go. It takes a stored session whole only
if that may hold the requests' text already.
"""

import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from memoryapp.access.permissions import Actor, sources_of
from memoryapp.core.handoff_marker import marked_turns
from memoryapp.core.transcripts import DOCUMENT, INCOGNITO_LINE, MEMORY_IMPORT, Role, Transcript
from memoryapp.ingest.filters import Selection
from memoryapp.ingest.handoff_marker import may_hold_requests
from memoryapp.ingest.incognito_rules import Rules
from memoryapp.ingest.project_detection import Project
from memoryapp.ingest.project_names import ProjectNames
from memoryapp.ingest.staging import Staging
from memoryapp.models import Source, Store
from memoryapp.sources import candidates, forks, gaps
from memoryapp.sources.identity import Document, Identity, identify

NOTES = (DOCUMENT, MEMORY_IMPORT)  # the formats that are no sessions


class Parcel(NamedTuple):
    """A file's transcripts."""

    file_name: str
    file_date: datetime
    path: Path | None
    found: Iterable[Transcript]


@dataclass
class Arrival:
    parcel: Parcel
    transcript: Transcript
    identity: Identity
    project: Project
    day: date
    place: str  # a keyed hash of the path of notes
    line: str  # which it shares with its forks
    source: Source | None = None  # if it is known already
    is_incognito: bool = False  # whole
    unseen: list[int] = field(default_factory=list)  # the turns to add
    barred: set[int] = field(default_factory=set)  # those to keep out of a source that is stored
    remaining: list[int] = field(default_factory=list)  # sources that keep part of it, though it came as incognito


@dataclass
class Door:
    """Holds the sender's choices, and notes what they and a pause leave out."""

    store: Store
    actor: Actor
    incognito: bool = False
    project: str = ""
    selection: Selection = field(default_factory=Selection)
    left_out: set[str] = field(default_factory=set)  # a keyed hash of each
    paused_notes: set[str] = field(default_factory=set)  # the names of their files

    @cached_property
    def projects(self) -> ProjectNames:
        return ProjectNames(self.store)


@dataclass
class Screening:
    """One intake's decisions. `growing` has the sources that it has changed, and not yet saved."""

    door: Door
    staging: Staging
    growing: dict[int, Source] = field(default_factory=dict)
    _excluded_lines: set[str] = field(default_factory=set)  # of this intake, and not stored yet
    _excluded_keys: set[str] = field(default_factory=set)  # likewise

    @cached_property
    def _rules(self) -> Rules:
        return Rules.of(self.door.store)

    def arrivals(self, parcel: Parcel) -> Iterator[Arrival]:
        for transcript in parcel.found:
            if arrival := self._screen(parcel, transcript):
                yield arrival

    def _screen(self, parcel: Parcel, transcript: Transcript) -> Arrival | None:
        """Returns None for one that is left out, and can be handed in later."""
        door, store = self.door, self.door.store
        untagged = _without_tag(transcript)  # so that a copy is the same session with the tag or without
        is_marked = transcript.incognito or untagged is not transcript
        identity = identify(store, untagged, door.project)
        # A page of memory lies in its project as any notes do.
        filed = replace(transcript, format=DOCUMENT) if transcript.format == MEMORY_IMPORT else transcript
        own = door.projects.find(filed, parcel.path)
        project = door.projects.named(door.project, own) if door.project else own
        day = (transcript.first_date or parcel.file_date).astimezone(store.tzinfo).date()
        place = store.digest(str(parcel.path)) if _lies_at_path(transcript, parcel.path) else ""
        line = forks.line_of(store, untagged, identity.turn_digests)
        arrival = Arrival(parcel, transcript, identity, project, day, place, line)

        placed = candidates.at_place(place) if place else []
        alike = self._candidates(identity, [pk for pk, format, _ in placed if format == transcript.format])
        copies = list(identity.copies(alike, project.name, is_marked))
        source = arrival.source = self._choose(copies, identity, is_marked)
        arrival.unseen = identity.unseen(source) if source else list(range(len(identity.turn_digests)))
        arrival.barred = set() if source else identity.barred_by(alike)
        # One file can come as a document and as an import. What was excluded the one way must not enter the other.
        has_excluded_twin = any(is_out and format != transcript.format for _, format, is_out in placed)
        was_excluded = source.is_incognito if source else self._is_kept_out_elsewhere(copies, line)
        arrival.is_incognito = is_marked or was_excluded or (has_excluded_twin and not source)
        handed_off = marked_turns(transcript)
        if source and may_hold_requests(source, handed_off):
            arrival.is_incognito = True

        is_wanted = door.selection.admits(project.name, day)
        is_switched = door.incognito or has_excluded_twin or bool(handed_off) or self._has_excluded_parent(transcript)
        is_switched = is_switched or (is_wanted and self._is_ruled_out(arrival, own))
        if not (is_wanted or is_switched or arrival.is_incognito):
            door.left_out.add(identity.name)
            return None
        if transcript.format not in NOTES:
            is_switched = is_switched or self._rules.is_paused
        elif self._rules.is_paused and arrival.unseen and not (is_switched or arrival.is_incognito):
            door.left_out.add(identity.name)  # notes outlast a pause
            door.paused_notes.add(parcel.file_name)
            return None
        self._keep_out(arrival, copies, is_switched)
        if arrival.is_incognito:
            self._excluded_keys.add(identity.key)
        else:
            door.projects.note(project)
        return arrival

    def _keep_out(self, arrival: Arrival, copies: list[Source], is_switched: bool) -> None:
        """Applies the blanket switches, and the gap that they left before."""
        source, transcript = arrival.source, arrival.transcript
        covered = set(arrival.unseen) if is_switched else self._said_in_a_pause(arrival)
        is_switched = is_switched or bool(covered)
        arrival.is_incognito = arrival.is_incognito or (is_switched and not source)
        if source and not arrival.is_incognito:
            barred = covered | gaps.in_gap(source, transcript, arrival.identity, arrival.unseen)
            if barred or source.kept_out:
                barred |= gaps.retellings(transcript, arrival.unseen)
            arrival.barred, arrival.remaining = barred, [source.pk] if is_switched else []
        arrival.unseen = [index for index in arrival.unseen if index not in arrival.barred]
        if arrival.is_incognito or arrival.barred:
            self._excluded_lines.add(arrival.line)
            if source and not source.is_incognito:  # this copy may lack the turns that its forks share
                self._excluded_lines.add(forks.stored_line(source))
        others = [copy.pk for copy in copies if copy is not source and not copy.is_incognito]
        if others and (is_switched or arrival.is_incognito):
            visible = sources_of(self.door.actor, self.door.store).filter(pk__in=others)
            arrival.remaining += visible.order_by("pk").values_list("pk", flat=True)

    def _candidates(self, identity: Identity, placed: list[int]) -> list[Source]:
        self.staging.write_if_alike(identity.key, identity.outline)
        ids = [*(placed if isinstance(identity, Document) else ()), *candidates.with_key(self.door.store, identity)]
        if not self.growing.keys().isdisjoint(ids):
            self.staging.write()
        return [self.growing.get(source.pk, source) for source in candidates.load(ids)]

    def _choose(self, copies: list[Source], identity: Identity, is_marked: bool) -> Source | None:
        """Picks the best copy that the sender may add to. Nobody adds to, or erases, another person's."""
        usable = [source for source in copies if source.is_incognito or self._is_own(source, identity)]
        if is_marked and identity.is_wordless and sum(not source.is_incognito for source in usable) > 1:
            usable = [source for source in usable if source.is_incognito]  # nothing says which of the others is meant
        return next(iter(usable), None)

    def _is_own(self, source: Source, identity: Identity) -> bool:
        actor = self.door.actor
        if actor.owns_all:
            return True
        if source.handed_in_by_id != (actor.user.pk if actor.user else None):
            return False
        if not actor.grant or source.token == (actor.grant.token_id or 0):
            return True
        # Ids show in recall, so a token must have a session's opening to touch one that it did not send.
        return source.turns.filter(number=0, digest__in=identity.turn_digests[:1]).exists()

    def _is_kept_out_elsewhere(self, copies: list[Source], line: str) -> bool:
        """Tells whether a new source would bring in what was kept out of another's copy, or of what it forks."""
        if any(source.kept_out for source in copies):
            return True
        return bool(line) and (line in self._excluded_lines or forks.is_excluded(line))

    def _has_excluded_parent(self, transcript: Transcript) -> bool:
        """Tells whether this is the log of a subagent that an incognito session started, and may have told anything."""
        if not transcript.parent_id:
            return False
        store = self.door.store
        key = store.digest(transcript.format, transcript.parent_id)
        return key in self._excluded_keys or store.sources.filter(identity=key, is_incognito=True).exists()

    def _is_ruled_out(self, arrival: Arrival, own: Project) -> bool:
        parcel, project = arrival.parcel, arrival.project
        places = (arrival.transcript.folder, project.root, parcel.file_name, str(parcel.path or ""))
        return self._rules.match((own.name, project.name), places)

    def _said_in_a_pause(self, arrival: Arrival) -> set[int]:
        transcript = arrival.transcript
        if transcript.format in NOTES or not self._rules.pauses:
            return set()
        turns, began = transcript.turns, transcript.first_date or arrival.parcel.file_date
        return {index for index in arrival.unseen if self._rules.paused_at(turns[index].at or began)}


def _lies_at_path(transcript: Transcript, path: Path | None) -> bool:
    """Tells whether these are notes that their path identifies. A pipe's path, or a zip's, does not."""
    return transcript.format in NOTES and path is not None and path.is_file() and not zipfile.is_zipfile(path)


def _without_tag(transcript: Transcript) -> Transcript:
    """Removes the `#incognito` tag. Returns the transcript itself if nobody typed one."""
    turns = [
        replace(turn, text=INCOGNITO_LINE.sub("", turn.text).strip())
        if turn.role in (Role.HUMAN, Role.COMMAND, Role.DOCUMENT) and _has_tag(turn.text)
        else turn
        for turn in transcript.turns
    ]
    return transcript if turns == transcript.turns else replace(transcript, turns=[t for t in turns if t.text])


def _has_tag(text: str) -> bool:
    return "#" in text and INCOGNITO_LINE.search(text) is not None

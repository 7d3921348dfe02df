"""Stores the transcripts of a file, or of several small ones: staged, then published at once or not at all."""

import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from memoryapp import exclusion, forks
from memoryapp.access import Actor
from memoryapp.audit import record_events
from memoryapp.blocks import masker
from memoryapp.finding import Finder
from memoryapp.growth import Growth, grow, label, labels_of
from memoryapp.identity import Document, Identity, identify
from memoryapp.incognito import Rules
from memoryapp.locks import exclusive, repository_lock
from memoryapp.models import Source, Store, Turn
from memoryapp.projects import Project, find_project
from memoryapp.readers.memory_folder import FORMAT as IMPORT
from memoryapp.redaction import redact, redact_all
from memoryapp.selection import Selection, Survey
from memoryapp.staging import NewTurn, Staging, discard_staged
from memoryapp.transcripts import DOCUMENT, INCOGNITO_LINE, Role, Transcript
from memoryapp.words import printable

# Not `turns_read`: a dream may be moving that on meanwhile.
GROWING_FIELDS = (
    *("title", "project", "project_root", "person", "outcome", "started_at", "date_from_file"),
    *("skipped_records", "turn_count", "human_turns", "opening", "identity", "paragraphs"),
)


@dataclass
class Ingested:
    source: Source
    state: str  # new, grown, unchanged or incognito


class Parcel(NamedTuple):
    file_name: str
    file_date: datetime
    path: Path | None
    found: Iterable[Transcript]


class Arrival(NamedTuple):
    transcript: Transcript
    identity: Identity
    project: Project
    source: Source | None  # if it is known already
    is_incognito: bool
    line: str  # which it shares with its forks


@dataclass
class Intake:
    store: Store
    actor: Actor
    file_name: str
    file_date: datetime
    path: Path | None = None
    incognito: bool = False
    project: str = ""
    selection: Selection = field(default_factory=Selection)
    left_out: set[str] = field(default_factory=set)
    roots: dict[str, str] = field(default_factory=dict)  # the project of each repository met so far
    taken: int = field(default=0, init=False)  # parcels
    _erases: bool = field(default=False, init=False)
    _results: list[Ingested] = field(default_factory=list, init=False)
    _seen: dict[int, Ingested] = field(default_factory=dict, init=False)  # those of the results that have an id
    _places: list[tuple[Source, str]] = field(default_factory=list, init=False)
    _shortened: list[Source] = field(default_factory=list, init=False)  # documents that only lost paragraphs
    _mended: list[Turn] = field(default_factory=list, init=False)
    _excluded_lines: set[str] = field(default_factory=set, init=False)  # of this intake, and not stored yet

    def take(self, found: Iterable[Transcript]) -> list[Ingested]:
        return self.take_all([Parcel(self.file_name, self.file_date, self.path, found)])

    def take_all(self, parcels: Iterable[Parcel]) -> list[Ingested]:
        """Stops after one that excludes a stored source, which is an erasure with a receipt of its own. See `taken`."""
        # One intake at a time, so whatever is staged when this one starts was left by a crash.
        with exclusive(f"intake-{self.store.pk}"):
            discard_staged(self.store)
            try:
                for self.file_name, self.file_date, self.path, found in parcels:
                    for arrival in self._arrivals(found):
                        self._stage(arrival)
                    self.taken += 1
                    if self._erases:
                        break
                self._staging.write()
                self._publish()
            except BaseException:
                discard_staged(self.store)
                raise
        return self._results

    def survey(self, found: Iterable[Transcript], survey: Survey) -> None:
        for transcript, identity, project, source, is_incognito, _ in self._arrivals(found):
            unseen = identity.unseen(source) if source else range(len(transcript.turns))
            if is_incognito:
                survey.incognito.add(identity.name)
            elif unseen:
                texts = [transcript.turns[index].text for index in unseen]
                survey.count(identity.name, redact(project.name), self._day(transcript), texts)
            else:
                survey.unchanged.add(identity.name)

    def _arrivals(self, found: Iterable[Transcript]) -> Iterator[Arrival]:
        rules = self._rules
        for transcript in found:
            untagged = _without_tag(transcript)  # so that a copy is the same session with the tag or without
            identity = identify(self.store, untagged, self._page_path(transcript))
            own = find_project(transcript, self.path, self.roots)
            project = Project(printable(self.project or own.name), printable(own.root))
            is_incognito = self.incognito or transcript.incognito or untagged is not transcript
            may_be_known = self._staging.knows(identity.key) or isinstance(identity, Document)
            source = identity.find(self._own_sources(identity), project.name, is_incognito) if may_be_known else None
            is_wanted = self.selection.admits(project.name, self._day(transcript))

            # A rule or a pause takes a stored session only when more of it comes.
            places = (transcript.folder, project.root, self.file_name, str(self.path or ""))
            is_ruled_out = rules.match((own.name, project.name), places)
            is_notes, began = isinstance(identity, Document), transcript.first_date or self.file_date
            is_paused = rules.paused_at(turn.at or began for turn in transcript.turns if not is_notes)
            if (is_ruled_out or is_paused) and is_wanted and (source is None or identity.unseen(source)):
                # Notes outlast a pause, and can be handed in after it.
                is_wanted, is_incognito = False, is_incognito or is_ruled_out or not is_notes
            is_incognito = is_incognito or bool(source and source.is_incognito) or self._is_excluded_twin(transcript)
            line = forks.line_of(self.store, untagged, identity.turn_digests)
            if line and source is None and not is_incognito:
                is_incognito = line in self._excluded_lines or forks.is_excluded(line)
            if is_incognito:
                self._excluded_lines.add(line)
                if source and not source.is_incognito:  # this copy may lack the turns that its forks share
                    self._erases = True
                    self._excluded_lines.add(forks.stored_line(source))
            elif project.root:
                self.roots.setdefault(project.root, project.name)
            if is_wanted or is_incognito:
                yield Arrival(transcript, identity, project, source, is_incognito, line)
            else:
                self.left_out.add(identity.name)

    def _place(self, transcript: Transcript) -> str:
        return self.store.digest(str(path)) if (path := self._page_path(transcript)) else ""

    def _page_path(self, transcript: Transcript) -> Path | None:
        """A pipe's path, or a zip's, does not say which document this is."""
        path = self.path if transcript.format in (DOCUMENT, IMPORT) else None
        return path if path and path.is_file() and not zipfile.is_zipfile(path) else None

    def _is_excluded_twin(self, transcript: Transcript) -> bool:
        """One file can come as a document and as an import. What was excluded the one way must not enter the other."""
        if not (place := self._place(transcript)):
            return False
        twins = self.store.sources.filter(is_incognito=True, places__digest=place)
        return twins.exclude(format=transcript.format).exists()

    def _day(self, transcript: Transcript) -> date:
        return (transcript.first_date or self.file_date).astimezone(self.store.tzinfo).date()

    def _stage(self, arrival: Arrival) -> None:
        result = self._result_for(arrival)
        source = result.source
        if place := self._place(arrival.transcript) or (arrival.line if arrival.is_incognito else ""):
            self._places.append((source, place))
        if arrival.is_incognito:
            result.state = "incognito"
        turns = [] if result.state == "incognito" else self._grow(result, arrival)
        if source.pk and not source.is_published:
            source.save()
        elif turns and not source.has_staged_turns:
            source.has_staged_turns = True
            source.save(update_fields=["has_staged_turns"])
        if turns or not source.pk:
            self._staging.add(source, turns)

    def _result_for(self, arrival: Arrival) -> Ingested:
        """One for each source, however often the file has it."""
        source = arrival.source or self._new_source(arrival.transcript, arrival.identity)
        if source.pk:
            self._staging.write()
            self._seen.update((each.source.pk, each) for each in self._results[len(self._seen) :])
        if source.pk not in self._seen:
            state = "incognito" if source.is_incognito else "unchanged" if source.is_published else "new"
            self._results.append(Ingested(source, state))
        return self._seen.get(source.pk, self._results[-1])

    def _grow(self, result: Ingested, arrival: Arrival) -> list[NewTurn]:
        """Brings the source up to this copy of it, and returns the turns to add."""
        source, (transcript, identity, project, *_) = result.source, arrival
        growth = Growth()
        if unseen := identity.unseen(source) if source.pk else list(range(len(transcript.turns))):
            clean = _redacted(transcript, project, self.file_name, self._mask)
            self._describe(source, transcript, project, clean)
            growth = grow(source, transcript, identity.turn_digests, unseen, clean, self.file_date, self._exported_to)
            source.turn_count += len(growth.added)
            source.human_turns += sum(turn.role == Role.HUMAN for turn in growth.added)
            self._mended += growth.mended
            if source.is_published and (growth.added or growth.mended):
                result.state = "grown"
        if result.state != "unchanged":
            identity.note(source)
        elif isinstance(identity, Document) and source.paragraphs != identity.turn_digests:
            identity.note(source)
            self._shortened.append(source)
        return growth.added

    @cached_property
    def _rules(self) -> Rules:
        return Rules.of(self.store)

    @cached_property
    def _staging(self) -> Staging:
        return Staging(self.store)

    @cached_property
    def _exported_to(self) -> list[str]:
        return list(self.store.exports.values_list("path", flat=True))

    @cached_property
    def _mask(self) -> Finder:
        return masker(self.store)

    def _own_sources(self, identity: Identity) -> QuerySet[Source]:
        """Two people may use the same id, and neither may add to the other's session."""
        sources, own = self.store.sources.order_by("pk"), Q(handed_in_by=self.actor.user)
        if grant := self.actor.grant:
            # Ids show in recall, so a token must have a session's opening to touch one that it did not send.
            opening = Turn.objects.filter(source=OuterRef("pk"), number=0, digest__in=identity.turn_digests[:1])
            own &= Q(token=grant.token_id or 0) | Q(Exists(opening))
        return sources if self.actor.owns_all else sources.filter(own | Q(is_incognito=True))

    def _new_source(self, transcript: Transcript, identity: Identity) -> Source:
        derived = self.store.digest(identity.key, *identity.turn_digests)[:16]
        return Source(
            store=self.store,
            format=transcript.format,
            external_id=label(self._mask(redact(transcript.external_id))) or derived,
            identity=identity.key,
            opening=identity.opening,
            handed_in_by=self.actor.user,
            token=self.actor.grant.token_id if self.actor.grant else None,
            has_staged_turns=True,
        )

    def _describe(self, source: Source, transcript: Transcript, project: Project, clean: Mapping[str, str]) -> None:
        source.title = label(clean[transcript.title]) or source.title
        source.person = source.person or label(clean[transcript.person])
        source.path = source.path or clean[self.file_name]
        source.outcome = transcript.outcome or source.outcome
        if not source.project:
            source.project, source.project_root = label(clean[project.name]), clean[project.root]
        for name, count in transcript.skipped.items():
            name = label(clean[name])
            source.skipped_records[name] = max(count, source.skipped_records.get(name, 0))
        dated = transcript.first_date
        if dated and source.started_at and not source.date_from_file:
            dated = min(dated, source.started_at)
        if dated or not source.started_at:
            source.started_at, source.date_from_file = dated or self.file_date, not dated

    def _publish(self) -> None:
        changed = [each for each in self._results if each.state != "unchanged" and not each.source.is_incognito]
        for source, place in self._places:
            source.places.get_or_create(digest=place)
        Source.objects.bulk_update(self._shortened, ["identity", "paragraphs"])
        if not changed:
            return
        excluded = [each.source for each in changed if each.state == "incognito"]
        with repository_lock(self.store) if excluded else nullcontext(), transaction.atomic():
            self.store.sources.filter(has_staged_turns=True).update(is_published=True, has_staged_turns=False)
            for turn in self._mended:
                untaken = Turn.objects.filter(pk=turn.pk, source__turns_taken__lte=turn.number)  # still, by now
                untaken.update(text=turn.text, digest=turn.digest)
            for each in changed:
                if each.state == "grown":
                    each.source.save(update_fields=GROWING_FIELDS)
            kept = [each for each in changed if each.state != "incognito"]
            events = [(f"source.{e.state}", {"source": e.source.pk, "turns": e.source.turn_count}) for e in kept]
            record_events(self.store, events, actor=self.actor)
            if excluded:
                exclusion.make_incognito(self.store, excluded, actor=self.actor)


def _without_tag(transcript: Transcript) -> Transcript:
    """The transcript itself, if nobody typed the tag."""
    turns = [
        replace(turn, text=INCOGNITO_LINE.sub("", turn.text).strip())
        if turn.role in (Role.HUMAN, Role.COMMAND, Role.DOCUMENT) and _has_tag(turn.text)
        else turn
        for turn in transcript.turns
    ]
    return transcript if turns == transcript.turns else replace(transcript, turns=[t for t in turns if t.text])


def _has_tag(text: str) -> bool:
    return "#" in text and INCOGNITO_LINE.search(text) is not None


def _redacted(transcript: Transcript, project: Project, file_name: str, mask: Finder) -> dict[str, str]:
    """Each text's clean form. All at once, since a secret that one turn explains may stand bare in another."""
    about = [transcript.title, transcript.person, project.name, project.root, file_name, *transcript.skipped]
    labels = {each for turn in transcript.turns for each in labels_of(turn)}
    raw = [*about, *labels, *(turn.text for turn in transcript.turns)]
    return dict(zip(raw, mask.mask_all(redact_all(raw)), strict=True))

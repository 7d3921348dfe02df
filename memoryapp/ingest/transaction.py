"""Stores the transcripts of a file, or of several small ones: staged, then published at once or not at all."""

from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from datetime import UTC
from functools import cached_property

from django.db import transaction

from memoryapp.access.audit_chain import record_events
from memoryapp.core.hashed_phrases import Finder
from memoryapp.core.off_record import NOTES, off_the_record
from memoryapp.core.transcripts import Role, Transcript
from memoryapp.db.locks import exclusive, repository_lock
from memoryapp.erasure import exclusion
from memoryapp.erasure.late_secrets import mask_stored_secrets, stored_secrets
from memoryapp.ingest.arrivals import Arrival, Door, Parcel, Screening
from memoryapp.ingest.filters import Survey
from memoryapp.ingest.project_detection import Project
from memoryapp.ingest.staging import Staging, discard_staged
from memoryapp.models import Erasure, Place, Source, Turn
from memoryapp.privacy.blocklist import masker
from memoryapp.privacy.closures import close_for_request
from memoryapp.readers.roles import stored_roles
from memoryapp.redaction import Redacted, redact, redact_session
from memoryapp.sources import awaited, forks, gaps, rewound_turns
from memoryapp.sources.appended_turns import Copy, NewTurn, grow, label, labels_of
from memoryapp.sources.identity import Document, Identity, Named

KNOWING_FIELDS = ("identity", "opening", "outline", "traits", "paragraphs", *gaps.FIELDS)
# Not `turns_read`: a dream may be moving that on meanwhile.
GROWING_FIELDS = (
    *("title", "project", "project_root", "remote", "person", "outcome", "started_at", "date_from_file"),
    *("skipped_records", "turn_count", "human_turns", *KNOWING_FIELDS),
)


@dataclass
class Ingested:
    source: Source
    state: str  # new, grown, unchanged or incognito
    turns_kept_out: int = 0  # of a source that stays
    turns_off_record: int = 0  # left out because someone in the session asked for that
    turns_rewound: int = 0  # stored earlier, and taken back in this copy
    remaining: set[int] = field(default_factory=set)  # sources that keep part of it, though it came as incognito
    erasure: Erasure | None = None  # of what was stored, if the session itself asked for that
    has_lost_secret: bool = False  # in its stored part, which this copy showed to be one
    is_outside: bool = False  # notes that came in from a chat export

    @property
    def is_change(self) -> bool:
        return self.state != "unchanged" and not (self.source.is_published and self.source.is_incognito)


class Intake:
    """One transaction's worth of files. Changes to published sources wait here until `_publish` makes them all."""

    def __init__(self, door: Door) -> None:
        self.door, self.store, self.actor = door, door.store, door.actor
        self.taken = 0  # parcels
        self._staging = Staging(self.store)
        self._screening = Screening(door, self._staging)
        self._must_publish = False
        self._results: list[Ingested] = []
        self._seen: dict[int, Ingested] = {}  # those of the results that have an id
        self._places: list[tuple[Source, str]] = []
        self._noted: dict[int, Source] = {}  # published sources whose row has changed
        self._widened: list[tuple[Source, int]] = []  # gaps, each by so many turns
        self._revealed: list[tuple[Source, set[str]]] = []  # secrets in stored turns
        self._rewinds: list[tuple[Source, rewound_turns.Rewind, list[Role]]] = []
        self._mended: list[Turn] = []

    def take(self, parcels: Iterable[Parcel]) -> list[Ingested]:
        """Stores the parcels, and counts them in `taken`.

        It stops after one that excludes a stored source, which is an erasure with a receipt of its own, and after one
        that changes the hashes by which the next might find a stored source.
        """
        # One intake at a time, so whatever is staged when this one starts was left by a crash.
        with exclusive(f"intake-{self.store.pk}"):
            discard_staged(self.store)
            try:
                for parcel in parcels:
                    for arrival in self._screening.arrivals(parcel):
                        self._stage(arrival)
                    self.taken += 1
                    if self._must_publish:
                        break
                self._staging.write()
                self._publish()
            except BaseException:
                discard_staged(self.store)
                raise
        return self._results

    def survey(self, parcel: Parcel, survey: Survey) -> None:
        """Counts what `take` would do, and stores nothing."""
        for arrival in self._screening.arrivals(parcel):
            name, source = arrival.identity.name, arrival.source
            if arrival.is_incognito:
                survey.incognito.add(name)
                survey.erased.update([source.pk] if source and not source.is_incognito else [])
            elif arrival.unseen:
                texts = [arrival.transcript.turns[index].text for index in arrival.unseen]
                survey.count(name, redact(arrival.project.name), arrival.day, texts)
            else:
                survey.unchanged.add(name)
        self.taken += 1

    def _stage(self, arrival: Arrival) -> None:
        result, identity = self._result_for(arrival), arrival.identity
        source = result.source
        result.remaining.update(arrival.remaining)
        if place := arrival.place or (arrival.line if arrival.is_incognito or arrival.barred else ""):
            self._places.append((source, place))
        if arrival.is_incognito:
            result.state = "incognito"
            self._must_publish |= bool(source.turn_count) and not source.is_incognito
        turns = [] if result.state == "incognito" else self._grow(result, arrival)
        result.is_outside |= bool(turns) and arrival.transcript.is_outside
        if source.pk and not source.is_published:
            source.save()
        elif turns and not source.has_staged_turns:
            source.has_staged_turns = True
            source.save(update_fields=["has_staged_turns"])
        if turns or not source.pk:
            outline = identity.excluded_outline if source.is_incognito else identity.outline
            self._staging.add(source, turns, "" if isinstance(identity, Named) else outline)

    def _result_for(self, arrival: Arrival) -> Ingested:
        """Returns the one result of the arrival's source, however often the file has it."""
        source = arrival.source or self._new_source(arrival)
        if source.pk:
            self._staging.write()
            self._seen.update((result.source.pk, result) for result in self._results[len(self._seen) :])
        if source.pk not in self._seen:
            state = "incognito" if source.is_incognito else "unchanged" if source.is_published else "new"
            self._results.append(Ingested(source, state))
        result = self._seen.get(source.pk, self._results[-1])
        if source.pk:
            self._screening.growing[source.pk] = result.source
        return result

    def _grow(self, result: Ingested, arrival: Arrival) -> list[NewTurn]:
        """Brings the source up to this copy of it, and returns the turns to add."""
        source, identity = result.source, arrival.identity
        if arrival.barred:
            gaps.widen(source, arrival.transcript, identity.turn_digests, arrival.barred)
            self._widened.append((source, len(arrival.barred)))
        is_rewinding = self._rewind(result, identity)
        added = self._new_turns(result, arrival, is_rewinding) if arrival.unseen else []
        result.turns_kept_out = len(source.kept_out)
        is_reworded = isinstance(identity, Document) and source.paragraphs != identity.turn_digests
        if result.state != "unchanged" or arrival.barred or is_reworded:
            identity.note(source)
            if source.is_published:
                self._noted[source.pk] = source
                self._must_publish |= not isinstance(identity, Named)
        return added

    def _new_turns(self, result: Ingested, arrival: Arrival, is_rewinding: bool) -> list[NewTurn]:
        """Redacts the unseen turns, counts them on the source, and returns their rows."""
        source, unseen, parcel = result.source, arrival.unseen, arrival.parcel
        transcript = off_the_record(arrival.transcript)
        result.turns_off_record += sum(transcript.turns[index].text in NOTES for index in unseen)
        clean, secrets = _redacted(transcript, arrival.project, parcel.file_name, self._mask)
        if words := stored_secrets(source, secrets):
            self._revealed.append((source, words))
            result.has_lost_secret = True
        self._describe(source, transcript, arrival, clean)
        copy = Copy(transcript, arrival.identity.turn_digests, stored_roles(transcript, self._exported_to), clean)
        added, mended = grow(source, copy, unseen, parcel.file_date, is_rewinding=is_rewinding)
        source.turn_count += len(added)
        source.human_turns += sum(turn.role == Role.HUMAN for turn in added)
        self._mended += mended
        if source.is_published and (added or mended):
            result.state = "grown"
        return added

    def _rewind(self, result: Ingested, identity: Identity) -> bool:
        """Notes the stored turns that this copy takes back, and returns whether there are any."""
        if not isinstance(identity, Named) or not (rewind := identity.rewind(result.source)).taken_back:
            return False
        self._rewinds.append((result.source, rewind, stored_roles(identity.transcript, self._exported_to)))
        result.turns_rewound += len(rewind.taken_back)
        if result.source.is_published:
            result.state = "grown"
        return True

    @cached_property
    def _exported_to(self) -> list[str]:
        return list(self.store.exports.values_list("path", flat=True))

    @cached_property
    def _mask(self) -> Finder:
        return masker(self.store)

    def _new_source(self, arrival: Arrival) -> Source:
        transcript, identity = arrival.transcript, arrival.identity
        derived = self.store.digest(identity.key, *identity.turn_digests)[:16]
        return Source(
            store=self.store,
            format=transcript.format,
            external_id=label(self._mask(redact(transcript.external_id))) or derived,
            identity=identity.key,
            opening=identity.opening,
            outline=identity.outline,
            traits=identity.traits,
            is_incognito=arrival.is_incognito,
            handed_in_by=self.actor.user,
            token=self.actor.grant.token_id if self.actor.grant else None,
            has_staged_turns=True,
        )

    def _describe(self, source: Source, transcript: Transcript, arrival: Arrival, clean: Mapping[str, str]) -> None:
        project = arrival.project
        if not source.kept_out:  # or the title may have been made from those turns
            source.title = label(clean[transcript.title]) or source.title
        source.person = source.person or label(clean[transcript.person])
        source.path = source.path or clean[arrival.parcel.file_name]
        source.outcome = transcript.outcome or source.outcome
        if not source.project:
            source.project, source.project_root = label(clean[project.name]), clean[project.root]
            source.remote = self.door.projects.digest(project.remote)
        for name, count in transcript.skipped.items():
            name = label(clean[name])
            source.skipped_records[name] = max(count, source.skipped_records.get(name, 0))
        dated = transcript.first_date and transcript.first_date.astimezone(UTC)
        if dated and source.started_at and not source.date_from_file:
            dated = min(dated, source.started_at)
        if dated or not source.started_at:
            source.started_at, source.date_from_file = dated or arrival.parcel.file_date, not dated

    def _publish(self) -> None:
        """Makes the staged rows visible, with every other change and its audit event, in one transaction."""
        changed = [result for result in self._results if result.is_change]
        places = self._new_places()
        if not (changed or places or self._noted):
            return
        kept = [result for result in changed if result.state != "incognito"]
        excluded = [result for result in changed if result.state == "incognito"]
        may_erase = excluded or self._revealed
        with repository_lock(self.store) if may_erase else nullcontext(), transaction.atomic():
            Place.objects.bulk_create(places)
            self.store.sources.filter(has_staged_turns=True).update(is_published=True, has_staged_turns=False)
            self._update_stored(grown={result.source.pk for result in kept if result.state == "grown"})
            events = [(f"source.{r.state}", {"source": r.source.pk, "turns": r.source.turn_count}) for r in kept]
            events += [("source.kept_out", {"source": source.pk, "turns": turns}) for source, turns in self._widened]
            if events:
                record_events(self.store, events, actor=self.actor)
            for result in kept:
                if result.turns_off_record:
                    close_for_request(result.source)
            awaited.welcome(self.store, [result.source.pk for result in kept])
            if excluded:
                erasure = exclusion.make_incognito(self.store, [r.source for r in excluded], actor=self.actor)
                for result in excluded:
                    result.erasure = erasure if erasure and result.source.pk in erasure.source_ids else None

    def _update_stored(self, grown: set[int]) -> None:
        """Makes the changes that waited, to sources and turns that were published before."""
        for source in self._noted.values():
            source.save(update_fields=GROWING_FIELDS if source.pk in grown else KNOWING_FIELDS)
        for source, words in self._revealed:
            mask_stored_secrets(source, words, actor=self.actor)
        for turn in self._mended:
            untaken = Turn.objects.filter(pk=turn.pk, source__turns_taken__lte=turn.number)  # still, by now
            untaken.update(text=turn.text, digest=turn.digest)
        for source, rewind, roles in self._rewinds:
            rewound_turns.apply(source, rewind, roles)
        forks.note_lines(self.store, {source.pk for source, _ in self._widened})

    def _new_places(self) -> list[Place]:
        places = {(source.pk, digest) for source, digest in self._places}
        known = {source.pk for source, _ in self._places if source.is_published}
        places -= set(Place.objects.filter(source__in=known).values_list("source", "digest"))
        return [Place(source_id=pk, digest=digest) for pk, digest in sorted(places)]


def _redacted(transcript: Transcript, project: Project, file_name: str, mask: Finder) -> Redacted:
    """Redacts all the texts at once, since a secret that one turn explains may stand bare in another."""
    about = [transcript.title, transcript.person, project.name, project.root, file_name, *transcript.skipped]
    labels = {name for turn in transcript.turns for name in labels_of(turn)}
    texts, secrets = redact_session(transcript.turns, [*about, *labels])
    return Redacted(dict(zip(texts, mask.mask_all(list(texts.values())), strict=True)), secrets)

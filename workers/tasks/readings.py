"""A reading's turns as an analyzer sees them, and what the analyzer found as it is stored."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from django.utils import timezone

from memoryapp.core.enums import Kind
from memoryapp.core.local_time import local_time
from memoryapp.core.off_record import Note, covered_turns
from memoryapp.core.transcripts import Outcome, Role, Transcript, Turn
from memoryapp.privacy.blocklist import masker
from memoryapp.privacy.closures import close_for_request
from reviewapp.models import Reading
from workers.claims.verifier import Dropped, Finding

FAR_AHEAD = timedelta(days=366)
DATED_NOTE = re.compile(r"[\s*•-]*(20\d\d-\d\d-\d\d)\**\s*[:—–-]")


@dataclass
class Result:
    fields: dict[str, Any] = field(default_factory=dict)  # of the reading
    dropped: list[Dropped] = field(default_factory=list)


def transcript_of(reading: Reading) -> Transcript:
    """Loads the source up to the reading's end, without what is off the record, rewound or erased."""
    transcript = _transcript(reading)  # whole, since a turn that came after the dream began can take earlier ones back
    if covered := covered_turns(transcript.turns):
        close_for_request(reading.source, covered)  # again, for what a dream in flight has proposed since
        transcript = _without(transcript, covered)
    return replace(transcript, turns=transcript.turns[: reading.end_turn])


def as_saved(finding: Finding, transcript: Transcript) -> dict[str, Any]:
    claim, turns = finding.claim, [transcript.turns[span.turn] for span in finding.spans]
    people = [turn.speaker or transcript.person for turn in turns if turn.role == Role.HUMAN]
    observed_at, now = max(turn.at for turn in turns if turn.at), timezone.now()
    return {
        "kind": claim.kind,
        "text": " ".join(claim.text.split()),
        "subject": " ".join(claim.subject.split()),
        "attribute": claim.attribute,
        "episodes": claim.episodes,
        "about": claim.about,
        "keys": claim.keys,
        "hints": asdict(claim.hints),
        "spans": [asdict(span) for span in finding.spans],
        "trust": finding.trust,
        "person": people[-1] if people and claim.kind != Kind.SESSION else "",
        # A date far ahead is a mistake, and would overtake every later value.
        "observed_at": (observed_at.astimezone(UTC) if observed_at < now + FAR_AHEAD else now).isoformat(),
    }


def _transcript(reading: Reading) -> Transcript:
    source = reading.source
    rows = source.turns.filter(number__lt=source.turn_count).order_by("number")
    values = list(
        rows.values_list("role", "text", "at", "utc_offset", "speaker", "tool", "call_id", "is_error", "thread")
    )
    # Under a legal hold, erased words still stand in the rows.
    title, *texts = masker(source.store).mask_all([source.title, *(row[1] for row in values)])
    zone = source.store.tzinfo
    turns = [
        _as_read(Turn(Role(row[0]), text, local_time(row[2], zone, row[3]), *row[4:]))
        for row, text in zip(values, texts, strict=True)
    ]
    return Transcript(
        format=source.format,
        turns=turns,
        external_id=source.external_id,
        title=title,
        started_at=source.started_at and local_time(source.started_at, zone, values[0][3] if values else None),
        person=source.person,
        outcome=Outcome(source.outcome),
        project=source.project,
    )


def _without(transcript: Transcript, covered: Collection[int]) -> Transcript:
    """Replaces the turns that are off the record with the harness's own text, which nothing may quote."""
    turns = [
        Turn(Role.INJECTED, Note.HERE.value, turn.at) if number in covered else turn
        for number, turn in enumerate(transcript.turns)
    ]
    return replace(transcript, turns=turns, title="")


def _as_read(turn: Turn) -> Turn:
    """The turn as an analyzer sees it. A rewound one keeps its number, but not its words."""
    return Turn(Role.INJECTED, "[rewound]", turn.at) if turn.role == Role.REWOUND else _dated(turn)


def _dated(turn: Turn) -> Turn:
    """Dates a note by the day that it opens with, if that is earlier than its file's."""
    if turn.role == Role.DOCUMENT and turn.at and (opening := DATED_NOTE.match(turn.text)):
        with suppress(ValueError):
            return replace(turn, at=min(turn.at, datetime.fromisoformat(opening[1]).replace(tzinfo=UTC)))
    return turn

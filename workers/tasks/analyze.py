"""The job that analyzes one source's unread turns, and saves the claims that hold."""

import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from memoryapp.core.enums import LONGEST_TEXT, Kind
from memoryapp.core.off_record import Note, covered_turns
from memoryapp.core.text import shorten
from memoryapp.core.transcripts import Outcome, Role, Transcript, Turn
from memoryapp.db.jobs import Lease
from memoryapp.models import Store
from memoryapp.privacy.blocklist import blocked_in, masker
from memoryapp.privacy.closures import close_for_request, close_if_repeating
from reviewapp.dreams.lifecycle import organize_when_read
from reviewapp.models import Dream, DroppedClaim, Reading
from reviewapp.spending.caps import Account
from reviewapp.spending.estimates import kept_for_judge
from reviewapp.spending.providers import BUILTIN, VERBATIM_FORMATS, NotNow
from workers.analyzers import verbatim
from workers.claims.verifier import Dropped, Fault, Finding, Verifier

KEEP_REPLIES = timedelta(days=7)
FAR_AHEAD = timedelta(days=366)
DATED_NOTE = re.compile(r"[\s*•-]*(20\d\d-\d\d-\d\d)\**\s*[:—–-]")
MOST_DROPPED_SHOWN = 50  # for one source; all are counted
BUILTIN_NAMES = {"embeddings": BUILTIN, "lexical": f"{BUILTIN}, without the embedding model"}
INVENTED = (Fault.NO_QUOTE, Fault.NO_TURN, Fault.NOT_IN_TURN)


@dataclass
class Result:
    fields: dict[str, Any] = field(default_factory=dict)  # of the reading
    dropped: list[Dropped] = field(default_factory=list)


def run(lease: Lease) -> None:
    reading = _waiting(lease).select_related("source__store", "dream__store").first()
    result = Result()
    try:
        if reading:  # it is gone if its source has turned incognito
            result = _read(reading, lease)
    except NotNow as reason:
        result = Result({"state": Reading.State.SKIPPED, "error": str(reason)})
    with lease.commit():
        counts = Counter(str(drop.reason) for drop in result.dropped)
        if _waiting(lease).update(**{"state": Reading.State.READ, "dropped": counts, **result.fields}) and reading:
            _save_dropped(reading, result.dropped)
            close_if_repeating(reading.source, reading.first_turn, reading.end_turn)
        if not reading or _is_last_of_its_batch(reading):
            organize_when_read(lease.job.store)


def give_up(lease: Lease, error: str) -> None:
    """Marks the reading as failed. The source stays unread, and the dream goes on without it."""
    _waiting(lease).update(state=Reading.State.FAILED, error=error)
    organize_when_read(lease.job.store)


def drop_used_replies(store: Store) -> None:
    """Deletes the saved replies that are old, or whose source has been read."""
    if not store.dreams.filter(state=Dream.State.RUNNING).exists():
        is_old = Q(at__lt=timezone.now() - KEEP_REPLIES)
        store.saved_replies.filter(is_old | Q(source__turns_read__gte=F("source__turn_count"))).delete()


def _waiting(lease: Lease) -> QuerySet[Reading]:
    return Reading.objects.filter(pk=lease.job.target, state=Reading.State.WAITING)


def _is_last_of_its_batch(reading: Reading) -> bool:
    return not Reading.objects.filter(dream=reading.dream_id, batch=reading.batch, state=Reading.State.WAITING).exists()


def _read(reading: Reading, lease: Lease) -> Result:
    transcript, first = _transcript(reading), reading.first_turn
    if covered := covered_turns(transcript.turns):
        close_for_request(reading.source)  # again, for what a dream in flight has proposed since
        transcript = _without(transcript, covered)
    is_verbatim = reading.source.format in VERBATIM_FORMATS
    if reading.dream.analyzer != BUILTIN and not is_verbatim:
        return _read_with_model(reading, transcript, lease)
    if is_verbatim:
        claims, name, zone = verbatim.analyze(transcript, first), "verbatim", None
    else:
        from workers.analyzers import builtin  # loads NumPy

        claims, name = builtin.analyze(transcript, first), BUILTIN_NAMES[builtin.method()]
        zone = reading.source.store.tzinfo
    findings, dropped = Verifier(transcript, first, zone).sift(claims)
    return Result({"model": name, "findings": [_saved(finding, transcript) for finding in findings]}, dropped)


def _read_with_model(reading: Reading, transcript: Transcript, lease: Lease) -> Result:
    # These load pydantic, which a dream without a model is spared.
    from workers.llm.analyzing import NO_SUMMARY, Analyzer
    from workers.llm.asking import Asker
    from workers.llm.briefing import Briefing
    from workers.prompts.analyze import ANALYZE

    source, dream = reading.source, reading.dream

    def before_sending() -> None:
        lease.check()  # an erasure takes the job over, too
        if not _waiting(lease).filter(source__is_incognito=False).exists():
            raise NotNow("It has turned incognito.")

    asker = Asker(Account.of(dream, source, kept_for_judge(dream)), before_sending)
    prompt = ANALYZE.with_instructions(source.store.instructions)
    verifier = Verifier(transcript, reading.first_turn, source.store.tzinfo)
    analyzer = Analyzer(asker, prompt, verifier, Briefing(source).on)
    claims, has_failed = analyzer.analyze()
    if has_failed and not source.outcome:
        verifier = replace(verifier, transcript=replace(verifier.transcript, outcome=Outcome.FAILURE))
    findings, dropped = verifier.sift(claims)

    model = ", ".join(analyzer.models)
    fields = {"model": model, "prompt_version": prompt.version}
    has_held = any(finding.claim.text != NO_SUMMARY for finding in findings)
    if len(dropped) > 1 and not has_held and all(drop.reason in INVENTED for drop in dropped):
        source.saved_replies.all().delete()  # or the next dream would be given the same
        error = f"{model} invented every quote that it gave. Try another analyze_model."
        return Result({**fields, "state": Reading.State.FAILED, "error": error}, dropped)
    return Result({**fields, "findings": [_saved(finding, verifier.transcript) for finding in findings]}, dropped)


def _transcript(reading: Reading) -> Transcript:
    source = reading.source
    rows = source.turns.filter(number__lt=reading.end_turn).order_by("number")
    values = list(rows.values_list("role", "text", "at", "speaker", "tool", "call_id", "is_error", "thread"))
    # Under a legal hold, erased words still stand in the rows.
    title, *texts = masker(source.store).mask_all([source.title, *(row[1] for row in values)])
    return Transcript(
        format=source.format,
        turns=[_as_read(Turn(Role(row[0]), text, *row[2:])) for row, text in zip(values, texts, strict=True)],
        external_id=source.external_id,
        title=title,
        started_at=source.started_at,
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


def _save_dropped(reading: Reading, dropped: list[Dropped]) -> None:
    if not dropped:
        return
    is_blocked = blocked_in(reading.source.store)
    # Those of an earlier attempt at this reading would be shown twice.
    DroppedClaim.objects.filter(dream=reading.dream, source=reading.source, reason__in=list(Fault)).delete()
    DroppedClaim.objects.bulk_create(
        DroppedClaim(
            dream=reading.dream,
            source=reading.source,
            text="" if is_blocked(drop.claim.text) else shorten(" ".join(drop.claim.text.split()), LONGEST_TEXT),
            reason=drop.reason,
        )
        for drop in dropped[:MOST_DROPPED_SHOWN]
    )


def _saved(finding: Finding, transcript: Transcript) -> dict[str, Any]:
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
        "hints": asdict(claim.hints),
        "spans": [asdict(span) for span in finding.spans],
        "trust": finding.trust,
        "person": people[-1] if people and claim.kind != Kind.SESSION else "",
        # A date far ahead is a mistake, and would overtake every later value.
        "observed_at": (observed_at if observed_at < now + FAR_AHEAD else now).isoformat(),
    }

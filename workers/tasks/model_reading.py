"""Has a model read a group of sources together, and gives each its own result."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from django.conf import settings

from memoryapp.core.transcripts import Outcome
from memoryapp.db.jobs import Lease
from memoryapp.models import Store
from reviewapp.models import Reading
from reviewapp.spending.caps import Account
from reviewapp.spending.estimates import kept_for_judge
from reviewapp.spending.grouping import EVERYTHING, SESSION_HEADER, room_for, size_of
from reviewapp.spending.providers import NotNow
from workers.claims.claim import Claim
from workers.claims.verifier import Verifier
from workers.llm.analyzing import OWN_FAULTS, Analyzer, Invented, next_base, summaries_of
from workers.llm.asking import Asker, ModelFailed
from workers.llm.attribution import Session
from workers.llm.briefing import Briefing
from workers.llm.chunks import Piece
from workers.llm.recurrence import Recurrence
from workers.llm.selection import left_out, select
from workers.prompts.analyze import ANALYZE
from workers.tasks.readings import Result, as_saved, transcript_of


def read_with_model(readings: list[Reading], lease: Lease) -> list[Result]:
    first, dream, store = readings[0].source, readings[0].dream, readings[0].source.store
    # An erasure or an exclusion takes the job over, so the lease shows whether what was loaded may still be sent.
    asker = Asker(Account.of(dream, first, kept_for_judge(dream, len(readings))), lease.check)
    sessions: list[Session] = []
    for reading in readings:
        verifier = Verifier(transcript_of(reading), reading.first_turn, store.tzinfo)
        sessions.append(Session(reading.source_id, verifier, next_base(sessions[-1].end) if sessions else 0))
    recurrence = Recurrence([reading.source for reading in readings])
    room = room_for([size_of(session.unread) for session in sessions]) - SESSION_HEADER * len(sessions)
    everything = settings.CONFIG.model_reads == EVERYTHING
    pieces = select([session.unread for session in sessions], room, recurrence.runs(), everything=everything)

    prompt = ANALYZE.with_instructions(store.instructions)
    Analyzer(asker, prompt, sessions, Briefing(first).on, recurrence.said_before).analyze(pieces)
    if any(isinstance(session.error, Invented) for session in sessions):
        first.saved_replies.all().delete()  # or the next dream would be given the same
    results = [_result(store, session, pieces, is_alone=len(sessions) == 1) for session in sessions]
    return [replace(result, fields=result.fields | {"prompt_version": prompt.version}) for result in results]


def _result(store: Store, session: Session, pieces: list[Piece], *, is_alone: bool) -> Result:
    if error := session.error:
        # An outage is no one session's fault, and must not park a whole group.
        is_outage = isinstance(error, ModelFailed) and error.ending not in OWN_FAULTS and not is_alone
        state = Reading.State.SKIPPED if is_outage or isinstance(error, NotNow) else Reading.State.FAILED
        return Result({"state": state, "error": str(error)})
    verifier = session.verifier
    if session.has_failed and not session.transcript.outcome:
        verifier = replace(verifier, transcript=replace(session.transcript, outcome=Outcome.FAILURE))
    findings, dropped = verifier.sift([*session.claims.values(), *summaries_of(session)])
    own = [piece for piece in pieces if session.base <= piece.number < session.end]
    held = {claim.text for claim in session.claims.values()} - {drop.claim.text for drop in dropped}
    fields = {
        "model": ", ".join(session.models),
        "findings": [
            *(as_saved(finding, verifier.transcript) for finding in findings),
            *(
                saved
                for earlier, claim in session.said_before
                if claim.text in held
                for saved in _recalled(store, earlier, claim)
            ),
        ],
        "sent_bytes": sum(len(piece.text.encode()) for piece in own),
        "left_out": left_out(session.unread, own),
    }
    return Result(fields, [*dropped, *(drop for text, drop in session.dropped.items() if text not in session.claims)])


def _recalled(store: Store, session: Session, claim: Claim) -> Iterator[dict[str, Any]]:
    """Yields a claim as an earlier session bears it out, with only digests of the quotes, which must go with it."""
    assert session.earlier
    for finding in session.verifier.sift([claim])[0]:
        spans = [
            {
                "turn": session.earlier.number,
                "start": span.start,
                "end": span.end,
                "digest": store.digest("quote", span.quote),
            }
            for span in finding.spans
        ]
        yield as_saved(finding, session.transcript) | {"source": session.source, "spans": spans}

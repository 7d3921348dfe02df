"""The analyzer that asks a model. It reads a project's sessions together, and makes no queries."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import ceil

from django.conf import settings

from memoryapp.core.enums import Kind
from memoryapp.core.errors import DreamdeskError
from memoryapp.core.text import shorten
from memoryapp.core.transcripts import MEMORY_MARKER, Role
from reviewapp.spending.grouping import EARLIER_BYTES, KNOWN_BYTES, SESSION_HEADER, WRITTEN
from reviewapp.spending.providers import ModelRole, NotNow
from workers.claims.claim import Claim, Quote
from workers.claims.verifier import Dropped, Fault, Verifier, is_too_short
from workers.llm.asking import Asker, ModelFailed, Replied, TooMuch
from workers.llm.attribution import WORTH, Attribution, Outcome, Session, session_at
from workers.llm.borrowing import Borrowing
from workers.llm.briefing import json_line, section
from workers.llm.chunks import Piece, chunks_of, lead_in, piece_of, render
from workers.llm.handoff import Awaiting
from workers.llm.recurrence import Earlier
from workers.llm.wire import Ending
from workers.prompts import Prompt
from workers.prompts.analyze import ANALYZE, Analysis

MOST_SPLITS, SMALLEST_SPLIT = 3, 2_000  # of one session; bytes
LEAD_IN_BYTES, LEAST_LEAD_IN = 3_000, 500  # in a request; for each session that has grown
MEND_AROUND = 2  # pieces on each side of a quoted one
# One session's content can cause these, and the others need not share its fate.
OWN_FAULTS = (Ending.REFUSED, Ending.INVALID, Ending.REJECTED, Ending.TRUNCATED, Ending.TOO_LONG, Ending.USED_TOOL)
INVENTED = (Fault.NO_QUOTE, Fault.NO_TURN, Fault.NOT_IN_TURN)
MENDABLE = (*INVENTED, Fault.SHORT, Fault.LITERAL, Fault.ELSEWHERE, Fault.BORROWED, Fault.LONG)
MEND = (
    "Code checked an earlier reply to a longer input, and dropped what is listed under `dropped`. Give again those that"
    " the turns above do bear out, mended. Leave out the rest, all other claims, and the summaries."
)
NO_SUMMARY = "This session has no summary: the model's was not borne out by its quotes."


class Invented(DreamdeskError):
    """Nothing that a reply quoted is in the request."""


@dataclass
class Analyzer:
    asker: Asker
    prompt: Prompt[Analysis]
    sessions: Sequence[Session]  # in the order of their numbers
    brief: Callable[[str, int], str]  # what the store knows about a text, in at most so many bytes
    said_before: Callable[[list[str], int], list[Earlier]]  # other sessions' turns that are like these, likewise

    def analyze(self, pieces: list[Piece]) -> None:
        """Fills each session with what the model proposed, borne out or not, or with the reason why it was not read."""
        chunks, awaiting = self._chunks(pieces), None
        for place, chunk in enumerate(chunks):
            try:
                self._read(chunk, f"{place}/{len(chunks)}", MOST_SPLITS)
            except Awaiting as unanswered:
                awaiting = unanswered
            except (NotNow, ModelFailed) as error:
                for session in self._among([piece for rest in chunks[place:] for piece in rest]):
                    session.error = session.error or error
                break
        if awaiting:
            raise awaiting

    def _chunks(self, pieces: list[Piece]) -> list[list[Piece]]:
        provider = self.asker.provider
        # Long standing instructions take their room from the transcripts.
        excess = max(len(self.prompt.text.encode()) - len(ANALYZE.text.encode()), 0)
        most = max(min(provider.chunk_bytes, provider.room * 3 // 4 - excess), provider.chunk_bytes // 2)
        size = sum(piece.size for piece in pieces)
        even = ceil(size / max(ceil(size / most), 1)) + SESSION_HEADER * 10
        return min(chunks_of(pieces, min(even, most)), chunks_of(pieces, most), key=len)

    def _read(self, chunk: list[Piece], part: str, splits_left: int) -> None:
        sessions, size = self._among(chunk), sum(piece.size for piece in chunk)
        if all(session.error for session in sessions):
            return
        is_several = len(sessions) > 1
        try:
            self._take(chunk, sessions, part, can_split=is_several or (splits_left > 0 and size > SMALLEST_SPLIT))
            return
        except TooMuch:
            pass
        except (ModelFailed, Invented) as error:
            if isinstance(error, ModelFailed) and error.ending not in OWN_FAULTS:
                if not (is_several and error.ending == Ending.TIMED_OUT):  # a slow model may manage less
                    raise
            elif not is_several:
                sessions[0].error = error
                return
        middle = sessions[len(sessions) // 2].base
        halves = [[piece for piece in chunk if (piece.number >= middle) == is_later] for is_later in (False, True)]
        for place, half in enumerate(halves if is_several else chunks_of(chunk, size * 3 // 5)):
            self._read(half, f"{part}.{place}", splits_left - (not is_several))

    def _take(self, chunk: list[Piece], sessions: list[Session], part: str, *, can_split: bool) -> None:
        provider = self.asker.provider
        spare = provider.room - provider.chunk_bytes
        typed = [piece for piece in chunk if self._role(piece) in WRITTEN]
        earlier = self._earlier(typed, min(EARLIER_BYTES, spare // 5))
        shown = self._with_lead_ins(chunk, spare // 5)
        shown += filter(None, (piece_of(*session.turns()[0]) for session in earlier))
        turns = render(shown, lambda number: _heading(session_at([*sessions, *earlier], number)))
        briefing = self.brief(turns, min(KNOWN_BYTES, spare // 2))
        # A saved reply is good although a review or a newer session has since changed what goes with people's words.
        ranges = [(session.source, session.verifier.first_unread, session.end) for session in sessions]
        key = f"{settings.CONFIG.model_reads} {part} {ranges} {typed}"
        replied = self._ask(briefing + turns, key, can_split=can_split)

        said = [*(piece.text for piece in typed), *(session.transcript.turns[0].text for session in earlier)]
        borrowing = Borrowing(said, briefing)
        attribution = Attribution([*sessions, *earlier], shown, f"{sessions[0].source}-{part}", borrowing)
        inside = (piece.text for piece in shown if not piece.label.startswith(Role.OUTSIDE))
        vouched = " ".join([briefing, *map(_heading, sessions), *inside])
        outcomes = _outcomes(replied.reply, attribution, vouched)
        summaries = list(_summaries(replied.reply, attribution))
        _check_not_invented(replied.model, outcomes, summaries)
        lost = [outcome for outcome in outcomes if outcome.loss and outcome.loss[1].reason in MENDABLE]
        # A second request has its price, so it is kept for where much is at stake.
        if len(lost) * 3 > len(outcomes) or any(
            _dropped(outcome).claim.hints.worth == WORTH["high"] for outcome in lost
        ):
            outcomes = _mended(outcomes, self._ask_again(lost, shown, attribution, key, vouched))

        for session, summary, has_failed in summaries:
            session.summaries.append(summary)
            session.has_failed = has_failed
        for outcome in outcomes:
            _keep(outcome)
        for session in sessions:
            session.models += [replied.model] * (replied.model not in session.models)

    def _with_lead_ins(self, chunk: list[Piece], most_bytes: int) -> list[Piece]:
        """Puts before each session that was read in part the turns that its next ones follow."""
        parts = [(session, list(pieces)) for session, pieces in groupby(chunk, self._session_of)]
        before = {session: session.turns(end=self._first_new(pieces[0], session)) for session, pieces in parts}
        begun = max(sum(map(bool, before.values())), 1)
        share = min(max(LEAD_IN_BYTES // begun, LEAST_LEAD_IN), most_bytes // begun)
        return [piece for session, pieces in parts for piece in (*lead_in(before[session], share), *pieces)]

    def _ask_again(
        self, lost: list[Outcome], shown: list[Piece], attribution: Attribution, key: str, vouched: str
    ) -> list[Outcome]:
        """Asks for the lost claims again, with only the turns around those that they quoted."""
        quoted = {number for outcome in lost for number in outcome.turns}
        places = {min(range(len(shown)), key=lambda place: abs(shown[place].number - number)) for number in quoted}
        near = {place + step for place in places for step in range(-MEND_AROUND, MEND_AROUND + 1)}
        pieces = [piece for place, piece in enumerate(shown) if place in near]
        drops = map(_dropped, lost)
        faults = [{"text": shorten(drop.claim.text, 600), "why": drop.reason, "at": drop.detail} for drop in drops]
        listed = section("dropped", faults, self.asker.provider.reply_tokens)
        turns = render(pieces, lambda number: _heading(attribution.session_of(number)))
        try:
            replied = self._ask(f"{turns}\n\n{listed}{MEND}", f"{key} again")
        except (ModelFailed, NotNow):  # the first reply stands, and what it lost is shown as dropped
            return []
        return _outcomes(replied.reply, attribution, vouched)

    def _ask(self, data: str, key: str, *, can_split: bool = False) -> Replied[Analysis]:
        return self.asker.ask(ModelRole.ANALYZE, self.prompt, data, key=key, can_split=can_split)

    def _earlier(self, typed: list[Piece], most_bytes: int) -> list[Session]:
        zone, first = self.sessions[0].verifier.zone, next_base(self.sessions[-1].end)
        turns = self.said_before([piece.text for piece in typed if self._role(piece) == Role.HUMAN], most_bytes)
        return [
            Session(turn.source, Verifier(turn.transcript, 0, zone), number, turn)
            for number, turn in enumerate(turns, first)
        ]

    def _among(self, pieces: Sequence[Piece]) -> list[Session]:
        return list(dict.fromkeys(map(self._session_of, pieces)))

    def _session_of(self, piece: Piece) -> Session:
        return session_at(self.sessions, piece.number)

    def _role(self, piece: Piece) -> Role:
        session = self._session_of(piece)
        return session.transcript.turns[piece.number - session.base].role

    def _first_new(self, piece: Piece, session: Session) -> int:
        """Returns the turn before which the session has been read: by an earlier request, or an earlier dream."""
        return piece.number - session.base if session.models else session.verifier.first_unread


def next_base(end: int) -> int:
    """Returns the number for the next session's first turn. A round one shows where a session begins."""
    return ceil(end / 100) * 100


def summaries_of(session: Session) -> list[Claim]:
    """Returns the summaries of a session's first and last parts; or else one that was dropped, and a stock one."""
    if held := [summary for summary in session.summaries if not session.verifier.dropped([summary])]:
        return list(dict.fromkeys((held[0], held[-1])))
    # A session without a record could never be opened to deep recall.
    for number, turn in session.unread:
        is_said = turn.role in (*WRITTEN, Role.AGENT) and MEMORY_MARKER not in turn.text
        if is_said and not is_too_short(opening := turn.text.strip()[:24]):
            quote = Quote(number - session.base, opening)
            return [*session.summaries[-1:], Claim(Kind.SESSION, NO_SUMMARY, (quote,), session.transcript.title)]
    return session.summaries[-1:]


def _heading(session: Session) -> str:
    transcript = session.transcript
    facts = {"session": session.source, "date": transcript.first_date and transcript.first_date.date().isoformat()}
    if session.earlier:
        return f"earlier {json_line(facts)}"
    facts |= {name: shorten(getattr(transcript, name), 100) for name in ("title", "project", "person", "outcome")}
    return f"session {json_line(facts)}"


def _outcomes(reply: Analysis, attribution: Attribution, vouched: str) -> list[Outcome]:
    descriptions = {page.subject.casefold(): page.description for page in reply.pages}
    return [attribution.outcome(proposed, descriptions, vouched) for proposed in reply.claims]


def _summaries(reply: Analysis, attribution: Attribution) -> Iterator[tuple[Session, Claim, bool]]:
    for summary in reply.summaries:
        quotes = attribution.quotes(summary.quotes)
        # One that draws on two sessions would tell of each in the other's record.
        if len(quotes) != 1 or (session := next(iter(quotes))).earlier:
            continue
        if not attribution.borrowing.detail_in(summary.text, session.has):
            claim = Claim(Kind.SESSION, summary.text, tuple(quotes[session]), subject=session.transcript.title)
            yield session, claim, summary.outcome == "failure"


def _check_not_invented(model: str, outcomes: list[Outcome], summaries: list[tuple[Session, Claim, bool]]) -> None:
    faults = [outcome.loss[1].reason for outcome in outcomes if outcome.loss]
    faults += [drop.reason for session, summary, _ in summaries for drop in session.verifier.dropped([summary])]
    if len(faults) == len(outcomes) + len(summaries) > 1 and all(fault in INVENTED for fault in faults):
        raise Invented(f"{model} invented every quote that it gave. Try another analyze_model.")


def _mended(first: list[Outcome], second: list[Outcome]) -> list[Outcome]:
    def names(claim: Claim) -> tuple[str, str, str]:
        return claim.kind, claim.subject, claim.attribute

    held = {(session, claim.quotes) for outcome in first for session, claim in outcome.held.items()}
    mended = [
        outcome
        for outcome in second
        if outcome.held and held.isdisjoint((session, claim.quotes) for session, claim in outcome.held.items())
    ]
    # One that came back under other words is no longer a loss to report.
    made_good = {names(claim) for outcome in mended for claim in outcome.held.values()}
    return [outcome for outcome in first if outcome.held or names(_dropped(outcome).claim) not in made_good] + mended


def _dropped(outcome: Outcome) -> Dropped:
    assert outcome.loss
    return outcome.loss[1]


def _keep(outcome: Outcome) -> None:
    if outcome.loss:
        session, dropped = outcome.loss
        session.dropped.setdefault(dropped.claim.text.casefold(), dropped)
        return
    present = [session for session in outcome.held if not session.earlier]
    for session, claim in outcome.held.items():
        if session.earlier:
            present[0].said_before.append((session, claim))
        else:
            session.claims.setdefault(claim.text.casefold(), claim)

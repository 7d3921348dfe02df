"""The analyzer that asks a model. It reads a transcript chunk by chunk, and makes no queries."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from memoryapp.core.enums import Kind
from memoryapp.core.text import shorten
from memoryapp.core.transcripts import MEMORY_MARKER, Role, Transcript
from reviewapp.spending.caps import CapReached
from reviewapp.spending.providers import ModelRole
from workers.claims.claim import Claim, Hints, Quote
from workers.claims.literals import first_unsupported
from workers.claims.verifier import SHORTEST_QUOTE, Dropped, Fault, Verifier
from workers.llm.asking import Asker, ModelFailed, TooMuch
from workers.llm.briefing import json_line, section
from workers.llm.chunks import Piece, chunks_of, lead_in, pieces_of, render
from workers.prompts import Prompt
from workers.prompts.analyze import ANALYZE, Analysis, Proposed, Quoted

WORTH = {"low": 0.3, "medium": 0.6, "high": 0.9}
LONGEST_NAME, MOST_EPISODES, MOST_SUMMARY_QUOTES = 80, 3, 12
MOST_SPLITS, SMALLEST_SPLIT = 3, 2_000  # bytes
MENDABLE = (Fault.NO_QUOTE, Fault.NO_TURN, Fault.NOT_IN_TURN, Fault.SHORT, Fault.LITERAL, Fault.ELSEWHERE, Fault.LONG)
MEND = (
    "Code checked an earlier reply to this, and dropped what is listed under `dropped`. Give again those that the turns"
    " above do bear out, mended, and leave out the rest and all other claims. Give the summary again too."
)
NO_SUMMARY = "This session has no summary: the model's was not borne out by its quotes."


@dataclass
class Analyzer:
    asker: Asker
    prompt: Prompt[Analysis]
    verifier: Verifier
    brief: Callable[[str, int], str]  # what the store knows about a text, in at most so many bytes

    models: list[str] = field(default_factory=list)  # those that answered
    _claims: dict[str, Claim] = field(default_factory=dict)
    _summary: Claim | None = None
    _dropped_summary: Claim | None = None
    _has_failed: bool = False

    @property
    def transcript(self) -> Transcript:
        return self.verifier.transcript

    def analyze(self) -> tuple[list[Claim], bool]:
        """All that the model proposed, borne out or not; and whether it says that the session ended in failure."""
        pieces = pieces_of(self.transcript, self.verifier.first_unread)
        provider = self.asker.provider
        # Long standing instructions take their room from the transcript.
        excess = max(len(self.prompt.text.encode()) - len(ANALYZE.text.encode()), 0)
        most = max(min(provider.chunk_bytes, provider.room * 3 // 4 - excess), provider.chunk_bytes // 2)
        for chunk in chunks_of(pieces, most):
            self._read(chunk, MOST_SPLITS)
        summaries = (self._summary,) if self._summary else (self._dropped_summary, self._stock_summary())
        return [*self._claims.values(), *(summary for summary in summaries if summary)], self._has_failed

    def _read(self, chunk: list[Piece], splits_left: int) -> None:
        provider, size = self.asker.provider, sum(piece.size for piece in chunk)
        spare = min(provider.room - provider.chunk_bytes, max(size, SMALLEST_SPLIT * 4), 16_000)
        facts = {name: shorten(getattr(self.transcript, name), 200) for name in ("title", "project", "person")}
        facts |= {"outcome": self.transcript.outcome, "summary_so_far": self._summary.text if self._summary else ""}
        turns = render([*lead_in(self.transcript, chunk[0].number, spare // 4), *chunk])
        source = f"source:\n{json_line(facts)}\n\n{turns}"
        briefing = self.brief(turns, spare * 2 // 3)
        try:
            reply = self._ask(briefing, source, can_split=splits_left > 0 and size > SMALLEST_SPLIT)
        except TooMuch:
            for half in chunks_of(chunk, size * 3 // 5):
                self._read(half, splits_left - 1)
            return

        self._has_failed = reply.outcome == "failure"
        claims, summary = [_claim(proposed) for proposed in reply.claims], self._summary_of(reply)
        faulty = [drop for drop in self.verifier.dropped([*claims, summary]) if drop.reason in MENDABLE]
        # A second request costs as much as the first, so it is kept for where much is at stake.
        if len(faulty) * 3 > len(claims) or any(drop.claim.hints.worth == WORTH["high"] for drop in faulty):
            claims, summary = self._mended(briefing, source, claims, summary, faulty)
        inside = (piece.text for piece in chunk if not piece.label.startswith(Role.OUTSIDE))
        vouched = " ".join([briefing, *facts.values(), *inside])
        for claim in claims:
            # These name a page and are not quoted, so an address or a path must not get in by them.
            if first_unsupported([claim.subject, claim.attribute], vouched):
                claim = replace(claim, subject="", attribute="")
            earlier = self._claims.setdefault(claim.text.casefold(), claim)
            if earlier is not claim and self.verifier.dropped([earlier]):
                self._claims[claim.text.casefold()] = claim
        if self.verifier.dropped([summary]):
            self._dropped_summary = summary
        else:
            self._summary = summary

    def _mended(
        self, briefing: str, source: str, claims: list[Claim], summary: Claim, faulty: list[Dropped]
    ) -> tuple[list[Claim], Claim]:
        faults = [{"text": shorten(drop.claim.text, 600), "why": drop.reason, "at": drop.detail} for drop in faulty]
        listed = section("dropped", faults, self.asker.provider.reply_tokens)
        try:
            reply = self._ask(briefing, f"{source}\n\n{listed}{MEND}")
        except (ModelFailed, CapReached):  # the first reply stands, and what it lost is shown as dropped
            return claims, summary
        held = {claim.quotes for claim in claims if not self.verifier.dropped([claim])}
        mended = [claim for claim in map(_claim, reply.claims) if not self.verifier.dropped([claim])]
        mended = [claim for claim in mended if claim.quotes not in held]
        # One that came back under other words is no longer a loss to report.
        names = {(claim.kind, claim.subject, claim.attribute) for claim in mended}
        made_good = [
            drop.claim for drop in faulty if (drop.claim.kind, drop.claim.subject, drop.claim.attribute) in names
        ]
        kept = [claim for claim in claims if claim not in made_good]
        return kept + mended, self._summary_of(reply) if self.verifier.dropped([summary]) else summary

    def _ask(self, briefing: str, source: str, *, can_split: bool = False) -> Analysis:
        # A saved reply is good although a review has changed the briefing since.
        replied = self.asker.ask(ModelRole.ANALYZE, self.prompt, briefing + source, key=source, can_split=can_split)
        if replied.model not in self.models:
            self.models.append(replied.model)
        return replied.reply

    def _summary_of(self, reply: Analysis) -> Claim:
        """The reply's summary as a claim. It extends that of the chunks before, and so rests on their quotes too."""
        quotes = (*(self._summary.quotes if self._summary else ()), *_quotes(reply.summary.quotes))
        if len(quotes) > MOST_SUMMARY_QUOTES:
            quotes = (*quotes[: MOST_SUMMARY_QUOTES // 2], *quotes[-MOST_SUMMARY_QUOTES // 2 :])
        return Claim(Kind.SESSION, reply.summary.text, quotes, subject=self.transcript.title)

    def _stock_summary(self) -> Claim | None:
        """A summary that says nothing, since a session without a record could never be opened to deep recall."""
        first = self.verifier.first_unread
        for number, turn in enumerate(self.transcript.turns[first:], first):
            is_said = turn.role in (Role.HUMAN, Role.COMMAND, Role.DOCUMENT, Role.AGENT)
            if is_said and MEMORY_MARKER not in turn.text and len(opening := turn.text.strip()[:24]) >= SHORTEST_QUOTE:
                return Claim(Kind.SESSION, NO_SUMMARY, (Quote(number, opening),), subject=self.transcript.title)
        return None


def _claim(proposed: Proposed) -> Claim:
    hints = Hints(worth=WORTH[proposed.worth], bundle=proposed.bundle, is_global=proposed.scope == "everywhere")
    if proposed.stance == "changed":
        hints = replace(hints, is_update=True, replaces=shorten(proposed.replaces, 200))
    return Claim(
        Kind(proposed.kind),
        proposed.text,
        _quotes(proposed.quotes),
        subject=shorten(proposed.subject, LONGEST_NAME),
        attribute=shorten(" ".join(proposed.attribute.split()), LONGEST_NAME),
        episodes=tuple(" ".join(episode.split()) for episode in proposed.episodes if episode.strip())[:MOST_EPISODES],
        hints=replace(hints, is_tentative=proposed.stance == "tentative"),
    )


def _quotes(quoted: list[Quoted]) -> tuple[Quote, ...]:
    """Leaves out quotes as short as "yes", which show nothing and should not cost the claim."""
    telling = [quote for quote in quoted if len(quote.text.strip()) >= SHORTEST_QUOTE]
    return tuple(Quote(quote.turn, quote.text) for quote in telling or quoted)

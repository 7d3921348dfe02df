"""Gives each claim of a reply to the sessions that it quotes.

A request numbers the turns of all its sessions in one run. A session counts as a claim's evidence only if its own
quotes bear the claim out, and it has the claim's details, so that excluding one session leaves none of them
resting on another's.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from memoryapp.core.enums import Kind
from memoryapp.core.errors import DreamdeskError
from memoryapp.core.text import shorten, terms
from memoryapp.core.transcripts import Transcript, Turn
from workers.claims.claim import Claim, Hints, Quote
from workers.claims.literals import first_unsupported
from workers.claims.verifier import Dropped, Fault, Verifier, is_too_short
from workers.llm.borrowing import Borrowing
from workers.llm.chunks import Piece
from workers.llm.recurrence import Earlier
from workers.prompts.analyze import Proposed, Quoted

WORTH = {"low": 0.3, "medium": 0.6, "high": 0.9}
LONGEST_NAME, LONGEST_DESCRIPTION, MOST_EPISODES = 80, 200, 3
TELLING = 16  # characters; a shorter quote could stand in any turn by chance


@dataclass(eq=False)
class Session:
    """A source in a request, and what the model has made of it so far."""

    source: int
    verifier: Verifier
    base: int  # the request's number for its turn 0
    earlier: Earlier | None = None  # set if it is only a turn of another session, shown for what recurs

    claims: dict[str, Claim] = field(default_factory=dict)  # by text
    dropped: dict[str, Dropped] = field(default_factory=dict)  # likewise
    summaries: list[Claim] = field(default_factory=list)
    said_before: list[tuple["Session", Claim]] = field(
        default_factory=list
    )  # its claims, as earlier turns bear them out
    has_failed: bool = False  # the model says that its task was left undone
    models: list[str] = field(default_factory=list)  # those that answered
    error: DreamdeskError | None = None  # why it was not read whole

    @property
    def transcript(self) -> Transcript:
        return self.verifier.transcript

    def turns(self, first: int = 0, end: int | None = None) -> list[tuple[int, Turn]]:
        return list(enumerate(self.transcript.turns[first:end], self.base + first))

    @property
    def unread(self) -> list[tuple[int, Turn]]:
        return self.turns(self.verifier.first_unread)

    @property
    def end(self) -> int:
        return self.base + len(self.transcript.turns)

    def has(self, name: str) -> bool:
        return name.casefold() in self._words or bool(self.earlier and self.earlier.has(name))

    @cached_property
    def _words(self) -> str:
        transcript = self.transcript
        turns = (f"{turn.speaker} {turn.text}" for turn in transcript.turns)
        return " ".join([transcript.title, transcript.project, transcript.person, *turns]).casefold()


@dataclass(frozen=True)
class Outcome:
    """What became of one proposed claim."""

    held: dict[Session, Claim]
    loss: tuple[Session, Dropped] | None = None  # set if no session that is being read bears it out
    turns: tuple[int, ...] = ()  # that it quotes, by the request's numbers


class Attribution:
    def __init__(self, sessions: Sequence[Session], shown: Sequence[Piece], request: str, borrowing: Borrowing) -> None:
        """`sessions` are those that the request showed, in the order of their numbers. `request` names it."""
        self.borrowing = borrowing
        self._sessions, self._shown, self._request = sessions, shown, request

    def session_of(self, number: int) -> Session:
        return session_at(self._sessions, number)

    def quotes(self, quoted: Sequence[Quoted]) -> dict[Session, list[Quote]]:
        """Sorts quotes by session. One as short as "yes" is left out: it shows nothing, and should cost nothing."""
        telling = [quote for quote in quoted if not is_too_short(quote.text)]
        by_session = defaultdict(list)
        for quote in telling or quoted:
            session = self.session_of(number := self._number(quote))
            by_session[session].append(Quote(number - session.base, quote.text))
        return by_session

    def outcome(self, proposed: Proposed, descriptions: Mapping[str, str], vouched: str) -> Outcome:
        whole = _named_safely(_claim(proposed, descriptions, self._request), vouched)
        quotes = self.quotes(proposed.quotes) or {self._sessions[0]: []}
        episodes = _episodes_by_session(whole.episodes, quotes)
        held, losses = {}, []
        for session, own in quotes.items():
            bare = replace(whole, quotes=tuple(own), episodes=())
            sound = (
                text for text in episodes[session] if not session.verifier.dropped([replace(bare, episodes=(text,))])
            )
            claim = _with_own_details(replace(bare, episodes=tuple(sound)), session, self.borrowing)
            faults = session.verifier.dropped([claim])
            if not faults and (detail := self.borrowing.detail_in(claim.text, session.has)):
                faults = [Dropped(claim, Fault.BORROWED, detail)]
            if faults:
                losses += [] if session.earlier else [(session, faults[0])]
            else:
                held[session] = claim
        turns = tuple(session.base + quote.turn for session, own in quotes.items() for quote in own)
        if any(not session.earlier for session in held):
            return Outcome(held, None, turns)
        return Outcome({}, losses[0] if losses else (self._sessions[0], Dropped(whole, Fault.READ)), turns)

    def _number(self, quote: Quoted) -> int:
        """Returns the turn that holds the quote. Among hundreds of turns, a model may give a neighbour's number."""
        words = quote.text.strip()
        holding = (piece.number for piece in self._shown if len(words) >= TELLING and words in piece.text)
        return min(holding, key=lambda number: abs(number - quote.turn), default=quote.turn)


def session_at(sessions: Sequence[Session], number: int) -> Session:
    """Returns the session that a request's turn belongs to."""
    return sessions[max(bisect_right(sessions, number, key=lambda session: session.base) - 1, 0)]


def _claim(proposed: Proposed, descriptions: Mapping[str, str], request: str) -> Claim:
    hints = Hints(
        worth=WORTH[proposed.worth],
        bundle=proposed.bundle and f"{request} {proposed.bundle}",  # another request may hit on the same label
        is_global=proposed.scope == "everywhere",
        is_tentative=proposed.stance == "tentative",
        page_description=shorten(_one_line(descriptions.get(proposed.subject.casefold(), "")), LONGEST_DESCRIPTION),
    )
    if proposed.stance == "changed":
        hints = replace(hints, is_update=True, replaces=shorten(proposed.replaces, 200))
    return Claim(
        Kind(proposed.kind),
        proposed.text,
        quotes=(),
        subject=shorten(proposed.subject, LONGEST_NAME),
        attribute=shorten(_one_line(proposed.attribute), LONGEST_NAME),
        episodes=tuple(filter(None, map(_one_line, proposed.episodes)))[:MOST_EPISODES],
        hints=hints,
        about=tuple(shorten(_one_line(name), LONGEST_NAME) for name in proposed.about if name.strip()),
        keys=tuple(proposed.keys),
    )


def _named_safely(claim: Claim, vouched: str) -> Claim:
    """Clears a page's name or description if it has an address or a path of its own, since neither is quoted."""
    if first_unsupported([claim.subject, claim.attribute], vouched):
        claim = replace(claim, subject="", attribute="")
    if not claim.subject or first_unsupported([claim.hints.page_description], vouched):
        claim = replace(claim, hints=replace(claim.hints, page_description=""))
    return claim


def _with_own_details(claim: Claim, session: Session, borrowing: Borrowing) -> Claim:
    """Leaves out the episodes, keys and page description that have a detail of which only other sessions tell."""

    def own(*texts: str) -> tuple[str, ...]:
        return tuple(text for text in texts if not borrowing.detail_in(text, session.has))

    hints = replace(claim.hints, page_description="".join(own(claim.hints.page_description)))
    return replace(claim, episodes=own(*claim.episodes), keys=own(*claim.keys), hints=hints)


def _episodes_by_session(episodes: Iterable[str], quotes: Mapping[Session, list[Quote]]) -> dict[Session, list[str]]:
    """Ties each episode to the one session whose quotes share most words with it, so that it goes with that session."""
    words = {session: set(terms(" ".join(quote.text for quote in own))) for session, own in quotes.items()}
    by_session = defaultdict(list)
    for episode in episodes:
        own = set(terms(episode))
        by_session[max(words, key=lambda session: (not session.earlier, len(words[session] & own)))].append(episode)
    return by_session


def _one_line(text: str) -> str:
    return " ".join(text.split())

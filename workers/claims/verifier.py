"""Checks each claim against its transcript. What passes is a finding; what fails is dropped, with the reason."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import tzinfo
from enum import StrEnum
from functools import cached_property

from memoryapp.core.enums import LONGEST_EPISODE, LONGEST_TEXT, Kind, Trust
from memoryapp.core.local_time import local_time
from memoryapp.core.person_names import FIRST_PERSON, SPEAKER, Names, name_key
from memoryapp.core.text import UNSPACED_RUN, phrase_pattern, terms
from memoryapp.core.transcripts import MEMORY_MARKER, Outcome, Role, Transcript, Turn
from workers.claims import placeholders, relative_dates
from workers.claims.claim import Claim, Quote
from workers.claims.search_keys import usable_keys
from workers.claims.support import TRUST, Quoted, Support

SHORTEST_QUOTE = 4
COPIED = 40  # bytes in a row that are no coincidence: some seven words, or thirteen Chinese characters
ECHO = 0.6  # a claim with this share of a recalled line's words, or the reverse, repeats it
# What a model calls a person who has no name.
UNNAMED = re.compile(r"\b(?:the (?:user|speaker|person))\b|^(?:user|speaker|me|i)$|用户|ユーザー", re.IGNORECASE)
# A model that copies a quote may straighten these, or curl them.
LOOKALIKES = {ord(mark): f"[{group}]" for group in ("'‘’", '"“”') for mark in group}


class Fault(StrEnum):
    """Why a claim was dropped. They are counted by these words."""

    NO_QUOTE = "it has no text or no quote"
    LONG = "it is too long"
    SHORT = "its quote is too short to show anything"
    NO_TURN = "it quotes a turn that does not exist"
    NOT_IN_TURN = "its quote is not in that turn"
    INJECTED = "it quotes text that the harness injected"
    MEMORY = "it quotes memory itself"
    ECHO = "the agent only repeats what it recalled from memory"
    READ = "it quotes only turns that were read before"
    LITERAL = "a command, flag, path or number in it is not in its quotes"
    ELSEWHERE = "its quotes are about something else"
    BORROWED = "a detail in it comes from another session"
    FAILED = "it is a procedure that was not seen to work"


@dataclass(frozen=True)
class Span:
    turn: int
    start: int
    end: int
    quote: str


@dataclass(frozen=True)
class Finding:
    claim: Claim
    spans: tuple[Span, ...]
    trust: Trust


@dataclass(frozen=True)
class Dropped:
    claim: Claim
    reason: Fault
    detail: str = ""  # the words at fault


class Unsupported(Exception):
    pass


@dataclass(frozen=True)
class Verifier:
    transcript: Transcript
    first_unread: int
    zone: tzinfo | None  # in which "today" was said, unless its turn has an offset; None adds no dates

    def sift(self, claims: Iterable[Claim]) -> tuple[list[Finding], list[Dropped]]:
        findings, dropped = [], []
        for claim in claims:
            try:
                findings.append(self._check(claim))
            except Unsupported as error:
                dropped.append(Dropped(claim, *error.args))
        kept = [finding for finding in findings if finding.claim.kind != Kind.SESSION]
        claimed = [words for finding in kept for words in (*(span.quote for span in finding.spans), finding.claim.text)]
        return [self._dated(_masked(finding, claimed)) for finding in findings], dropped

    def dropped(self, claims: Iterable[Claim]) -> list[Dropped]:
        return self.sift(claims)[1]

    def _check(self, claim: Claim) -> Finding:
        transcript = self.transcript
        if not claim.text.strip() or not claim.quotes:
            raise Unsupported(Fault.NO_QUOTE)
        spans = tuple(dict.fromkeys(self._locate(quote) for quote in claim.quotes))
        claim = _with_visible_placeholders(claim, " ".join(span.quote for span in spans))
        if len(claim.text) > LONGEST_TEXT or any(len(episode) > LONGEST_EPISODE for episode in claim.episodes):
            raise Unsupported(Fault.LONG)
        speakers = (transcript.turns[span.turn].speaker for span in spans)
        names = " ".join([transcript.project, transcript.person, *speakers])
        if claim.kind == Kind.SESSION and (at := transcript.turns[spans[0].turn].at or transcript.first_date):
            names += f" {at.date()}"  # a record may give its own day
        support = Support((claim.text, *claim.episodes), transcript.title, names)
        quotes = [self._quoted(span) for span in spans]
        trust = min(quote.trust for quote in quotes) if claim.kind == Kind.SESSION else support.trust(quotes)
        if trust > Trust.OUTSIDE:  # a page that it does not need must not be served as its evidence
            spans = tuple(span for span in spans if transcript.turns[span.turn].role != Role.OUTSIDE)
            quotes = [quote for quote in quotes if quote.role != Role.OUTSIDE]
        if all(span.turn < self.first_unread for span in spans):
            raise Unsupported(Fault.READ)
        if literal := support.first_unsupported(quotes):
            raise Unsupported(Fault.LITERAL, literal)

        turns = [transcript.turns[span.turn] for span in spans]
        if claim.kind != Kind.SESSION:
            if not support.is_on_topic(quotes):
                raise Unsupported(Fault.ELSEWHERE)
            if all(turn.role == Role.AGENT for turn in turns) and self._is_echo(claim.text, spans[-1].turn):
                raise Unsupported(Fault.ECHO)
            if all(turn.role == Role.HUMAN for turn in turns) and support.is_only_agreed_to(quotes, self._told(spans)):
                trust = Trust.AGENT
        vouching = [quote.text for quote in quotes if quote.role != Role.AGENT]
        if self._is_from_outside(support.wordings, vouching):
            trust = Trust.OUTSIDE
        if claim.kind == Kind.PROCEDURE and (transcript.outcome == Outcome.FAILURE or self._all_failed(turns)):
            if trust < Trust.PERSON:
                raise Unsupported(Fault.FAILED)
            claim = replace(claim, kind=Kind.FACT, episodes=())  # a person says so, though this session did not show it
        evidence = " ".join([*(span.quote for span in spans), names])
        keys = usable_keys(claim.keys, claim.text, evidence) if claim.kind != Kind.SESSION else ()
        keys = tuple(key for key in keys if not self._is_from_outside([key], vouching))
        return Finding(replace(claim, about=self._about(claim, quotes), keys=keys), spans, trust)

    def _quoted(self, span: Span) -> Quoted:
        turn = self.transcript.turns[span.turn]
        dates = " ".join(day for _, day in self._dates_in(span))
        return Quoted(span.turn, turn.role, span.quote, dates and f"{dates} {dates.replace('-0', '-')}")

    def _told(self, spans: Iterable[Span]) -> str:
        """Returns what the agent said just before each of these turns."""
        before = (self.transcript.turns[span.turn - 1] for span in spans if span.turn)
        return " ".join(turn.text for turn in before if turn.role == Role.AGENT)

    def _about(self, claim: Claim, quotes: list[Quoted]) -> tuple[str, ...]:
        """Returns the names that the quoted turns show, and the speaker if they talk of themself."""
        turns, about = self.transcript.turns, [name for name in claim.about if not UNNAMED.search(name)]
        if about:
            seen = [turns[quote.turn] for quote in quotes]
            shown = Names(about).found_in([self.transcript.person, *(f"{t.speaker}: {t.text}" for t in seen)])
            about = [name for name in about if name_key(name) in shown]
        said = [quote for quote in quotes if quote.role == Role.HUMAN]
        is_stated = any(map(UNNAMED.search, claim.about))
        # "The user" stands for their "I", unless they spoke of a user themself.
        own = (FIRST_PERSON.search(quote.text) and not UNNAMED.search(quote.text) for quote in said)
        is_implied = UNNAMED.search(claim.text) and any(own)
        if said and claim.kind != Kind.SESSION and (is_stated or is_implied):
            about.insert(0, turns[said[-1].turn].speaker or self.transcript.person or SPEAKER)
        return tuple({name_key(name): name for name in about}.values())

    def _locate(self, quote: Quote) -> Span:
        if is_too_short(quote.text):
            raise Unsupported(Fault.SHORT, quote.text)
        if not 0 <= quote.turn < len(self.transcript.turns):
            raise Unsupported(Fault.NO_TURN, quote.text)
        turn = self.transcript.turns[quote.turn]
        if turn.role not in TRUST:
            raise Unsupported(Fault.INJECTED)
        if MEMORY_MARKER in turn.text:
            raise Unsupported(Fault.MEMORY)
        if (start := turn.text.find(words := quote.text.strip())) >= 0:
            return Span(quote.turn, start, start + len(words), words)
        found = re.search(r"\s+".join(re.escape(word).translate(LOOKALIKES) for word in words.split()), turn.text)
        if not found:
            raise Unsupported(Fault.NOT_IN_TURN, quote.text)
        return Span(quote.turn, found.start(), found.end(), found[0])

    @cached_property
    def _recalled(self) -> list[tuple[int, set[str]]]:
        """The words of each line of memory that the agent was shown, with the turn."""
        shown = ((number, turn.text) for number, turn in enumerate(self.transcript.turns) if MEMORY_MARKER in turn.text)
        return [(number, set(terms(line))) for number, text in shown for line in text.split("\n")]

    def _is_echo(self, text: str, turn: int) -> bool:
        words = set(terms(text))
        lines = (line for number, line in self._recalled if number < turn and len(line) > 2)
        return any(len(words & line) >= ECHO * min(len(words), len(line)) for line in lines)

    @cached_property
    def _outside(self) -> bytes:
        return _bare(turn.text for turn in self.transcript.turns if turn.role == Role.OUTSIDE)

    def _is_from_outside(self, wordings: Iterable[str], vouching: list[str]) -> bool:
        """Whether it has a page's own words, which the agent or an analyzer has passed on without quoting the page."""
        said, own = _bare(wordings), _bare([self.transcript.title, *vouching])
        runs = (said[at : at + COPIED] for at in range(0, len(said) - COPIED + 1, 4)) if self._outside else ()
        return any(run not in own and run in self._outside for run in runs)

    @cached_property
    def _failed_calls(self) -> set[str]:
        last = {turn.call_id: turn for turn in self.transcript.turns if turn.call_id}
        return {call for call, turn in last.items() if turn.is_error}

    def _all_failed(self, turns: list[Turn]) -> bool:
        """Whether it rests on tool calls of which none worked, and on no person's word."""
        calls = [turn for turn in turns if turn.role in (Role.TOOL_CALL, Role.TOOL_RESULT)]
        is_vouched_for = any(TRUST[turn.role] == Trust.PERSON for turn in turns)
        failed = [turn for turn in calls if turn.is_error or turn.call_id in self._failed_calls]
        return bool(calls) and failed == calls and not is_vouched_for

    def _dated(self, finding: Finding) -> Finding:
        """Puts beside each relative date the one day that it meant in the quoted turns, which may be weeks apart."""
        claim = finding.claim
        # A summary shows its own date, and must keep the very words by which a claim is masked in it.
        if claim.kind == Kind.SESSION:
            return finding
        meant = {pair for span in finding.spans for pair in self._dates_in(span)}
        counts = Counter(words for words, _ in meant)
        dates = {words: day for words, day in meant if counts[words] == 1}

        def within(text: str, limit: int) -> str:
            return dated if len(dated := relative_dates.annotated(text, dates)) <= limit else text

        episodes = tuple(within(episode, LONGEST_EPISODE) for episode in claim.episodes)
        return replace(finding, claim=replace(claim, text=within(claim.text, LONGEST_TEXT), episodes=episodes))

    def _dates_in(self, span: Span) -> list[tuple[str, str]]:
        turn = self.transcript.turns[span.turn]
        at = turn.at or self.transcript.first_date
        if at is None or self.zone is None or turn.role == Role.OUTSIDE:  # a page was not written when it was fetched
            return []
        return relative_dates.dates_in(turn.text, local_time(at, self.zone).date(), span.start, span.end)


def _bare(texts: Iterable[str]) -> bytes:
    return "\n".join(re.sub(r"\W+", " ", text).strip().casefold() for text in texts).encode(errors="replace")


def is_too_short(quote: str) -> bool:
    """Tells whether it is as short as "yes". Three Chinese characters can be a whole rule."""
    words = quote.strip()
    return len(words) < SHORTEST_QUOTE - bool(UNSPACED_RUN.fullmatch(words))


def _with_visible_placeholders(claim: Claim, quoted: str) -> Claim:
    episodes = tuple(placeholders.as_code(episode, quoted) for episode in claim.episodes)
    return replace(claim, text=placeholders.as_code(claim.text, quoted), episodes=episodes)


def _masked(finding: Finding, claimed: list[str]) -> Finding:
    """Masks the claims' words in a summary, which is approved apart and would carry them past a rejection."""
    if finding.claim.kind != Kind.SESSION:
        return finding
    text, subject = finding.claim.text, finding.claim.subject
    flat = " ".join(f"{text} {subject}".casefold().split())
    # A plain search first, since compiling a pattern for each quote is slow.
    for quote in (words for words in claimed if " ".join(words.casefold().split()).rstrip(".!。 ") in flat):
        words = phrase_pattern(quote)
        text, subject = words.sub("[…]", text), words.sub("[…]", subject)
    return replace(finding, claim=replace(finding.claim, text=text, subject=subject))

"""Claims from a value that a person asked for and the agent then set. Their words alone seldom say what it is of."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from memoryapp.core.enums import LONGEST_TEXT, Kind
from memoryapp.core.transcripts import MEMORY_MARKER, Role, Transcript, Turn
from workers.analyzers.builtin import cues
from workers.analyzers.builtin.changes import is_update
from workers.analyzers.builtin.classifier import Label, judge
from workers.analyzers.builtin.runs import Run, is_edit, relayed
from workers.analyzers.builtin.selection import is_barred, is_question
from workers.analyzers.builtin.sentences import own_words, paragraphs
from workers.analyzers.builtin.settings import LONGEST_CHAT, is_coding
from workers.analyzers.builtin.shell import PLACE_FLAG, Command, main_command
from workers.analyzers.builtin.uses import FOR_THE_MOMENT, occasion
from workers.analyzers.builtin.wording import bare, leans_back, telling_words, tidy
from workers.claims.claim import Claim, Hints, Quote
from workers.claims.verifier import SHORTEST_QUOTE

LONGEST_CONFIRMATION = 160
SETS = re.compile(r"(?:^|[-_:])(?:set|config|configure|update|edit|patch|modify|put|alter|change|tune)(?:$|[-_:])")
ORDERS = cues.cue(
    r"(?:make (?:it|that|them)|(?:bump|raise|lower|drop|cut|change|set|up|push|extend|shorten|increase|reduce|loosen"
    r"|tighten|switch|move|put|double|halve)(?: \S+){0,5} (?:to|at)|go (?:up |down )?to) \S*\d\S*"
)
CORRECTS = cues.cue(r"(?:no,? )?(?:it|that)(?:'s| is| should be) (?:actually |now )?\S*\d\S*")
NAME = re.compile(r"[A-Za-z][\w ./-]{3,60}")
CARRIED_OUT = Hints(worth=0.55, is_update=True, is_carried_out=True)
FIGURE = re.compile(r"(?<![\w.:-])\d+(?:[.:]\d+)?")
ASSIGNMENT = re.compile(r"(?<!\S)-{0,2}(?P<key>[A-Za-z][\w./-]*)[= ][\"']?(?P<value>\d[\w.:%]*)")
WAS = re.compile(r"\b(?:was|from|previously|old(?: value)?)[:=]? (\d[\w.:%]*)|(\d[\w.:%]*) ?(?:->|→|=>)")


@dataclass(frozen=True)
class _Order:
    said: Quote
    figures: frozenset[str]


def adjusted(transcript: Transcript, runs: list[Run], stated: list[Claim]) -> tuple[list[Claim], set[Run]]:
    """The stated claims, with an adjustment in place of any that says the same; and the runs that those tell of."""
    turns, told = transcript.turns, set()
    people = [number for number, turn in enumerate(turns) if turn.role == Role.HUMAN and not turn.thread]
    for start, end in () if is_coding(turns) else pairwise([*people, len(turns)]):
        done = [run for run in runs if start < run.call < end and run.error is None and not run.only_looks]
        has_acted, assumed = bool(done) or any(map(is_edit, turns[start:end])), _assumed(turns, start)
        if not (has_acted or assumed) or not (orders := list(_orders(turns[start], start))):
            continue
        found: dict[Quote, Claim] = {}
        for order in orders:
            confirmation = _confirmation(turns, order, end)
            if setting := _setting(order, done):
                told.add(setting[0])
                found[order.said] = _set(transcript, order, *setting, confirmation)
            elif any(map(_is_for_the_moment, done)):
                continue
            elif has_acted and ORDERS.search(order.said.text):
                if claim := _set_by_tool(transcript, order, done, confirmation):
                    found[order.said] = claim
            elif confirmation and assumed and assumed not in order.figures and CORRECTS.match(bare(order.said.text)):
                found[order.said] = _confirmed(transcript, order, confirmation, assumed)
        stated = _merged(stated, found)
    return stated, told


def _orders(turn: Turn, number: int) -> Iterator[_Order]:
    if len(turn.text) > LONGEST_CHAT or MEMORY_MARKER in turn.text or not FIGURE.search(turn.text):
        return
    said = [each for sentences in paragraphs(own_words(turn.text)) for each in sentences]
    if any(cues.THIS_ONCE.search(each) for each in said):
        return
    for each in said:
        is_idle = is_barred(each) or cues.PASSING.search(each) or judge(bare(each)).of(Label.IDEA) > 0.5
        if (figures := FIGURE.findall(each)) and not is_idle and len(each) >= SHORTEST_QUOTE:
            yield _Order(Quote(number, each), frozenset(figures))


def _setting(order: _Order, done: list[Run]) -> tuple[Run, Command, re.Match[str]] | None:
    """The command that set one of its figures."""
    for run in (each for each in done if not each.tool):
        for command in filter(None, map(main_command, re.split(r" (?:&&|;) ", run.command.text))):
            if any(SETS.search(name) for name in command.names[:3]):
                for given in ASSIGNMENT.finditer(command.text):
                    if order.figures & set(FIGURE.findall(given["value"])):
                        return run, command, given
    return None


def _confirmation(turns: list[Turn], order: _Order, end: int) -> Quote | None:
    """The agent's last words before the person speaks again, where they give the figure and say what it is of."""
    reply = turns[end - 1]
    if reply.role != Role.AGENT or end - 1 in relayed(turns[:end]):
        return None
    for each in (each for sentences in paragraphs(reply.text[:1000]) for each in sentences):
        is_firm = not (is_barred(each) or is_question(each) or cues.UNSURE.search(each) or leans_back(each))
        is_telling = len(telling_words(each)) > 2 and len(each) <= LONGEST_CONFIRMATION
        if is_firm and is_telling and order.figures & set(FIGURE.findall(each)) and not cues.PASSING.search(each):
            return Quote(end - 1, each)
    return None


def _set(
    transcript: Transcript, order: _Order, run: Run, command: Command, given: re.Match[str], confirmed: Quote | None
) -> Claim:
    was = WAS.search(transcript.turns[run.result].text[:300])
    is_change = bool(was or ORDERS.search(order.said.text)) or is_update(order.said.text, "")
    told = order.said if _stands_alone(order) else confirmed
    lead = tidy(told.text) if told else f"{occasion(transcript)}{given['key']} is {given['value']}."
    quotes = (order.said, Quote(run.call, command.text), *([confirmed] if confirmed and told == confirmed else []))
    hints = Hints(worth=0.65, is_update=is_change, replaces=was[1] or was[2] if was else "", is_carried_out=True)
    attribute = " ".join([*command.names[1:], *PLACE_FLAG.findall(command.text), given["key"]])
    return Claim(Kind.FACT, f"{lead} Set with `{command.text}`.", quotes, command.names[0], attribute, hints=hints)


def _assumed(turns: list[Turn], number: int) -> str:
    """The one figure in a short remark that the agent made just before."""
    before = turns[max(0, number - 1)]
    is_short = before.role == Role.AGENT and len(before.text) <= LONGEST_CONFIRMATION
    figures = FIGURE.findall(before.text) if is_short else []
    return str(figures[0]) if len(figures) == 1 else ""


def _set_by_tool(transcript: Transcript, order: _Order, done: list[Run], confirmation: Quote | None) -> Claim | None:
    """Where no shell command shows it. A tool's other argument then names the thing, or else the agent does."""
    claim = _confirmed(transcript, order, confirmation) if confirmation else None
    for run in (each for each in done if SETS.search(each.tool)):
        values = [line.partition(": ")[2] for line in run.command.text.splitlines()]
        figures = [figure for value in values for figure in FIGURE.findall(value) if figure in order.figures]
        names = [value for value in values if NAME.fullmatch(value)]
        if figures and names:
            text, quotes = f"{occasion(transcript)}`{names[0]}` is set to {figures[0]}.", (Quote(run.call, names[0]),)
            claim = claim or Claim(Kind.FACT, text, (order.said, *quotes), hints=CARRIED_OUT)
            return replace(claim, attribute=f"{run.tool} {names[0]}")
    return claim


def _confirmed(transcript: Transcript, order: _Order, confirmation: Quote, old: str = "") -> Claim:
    hints = replace(CARRIED_OUT, replaces=old)
    return Claim(Kind.FACT, occasion(transcript) + tidy(confirmation.text), (order.said, confirmation), hints=hints)


def _merged(stated: list[Claim], found: dict[Quote, Claim]) -> list[Claim]:
    """A statement of one value keeps its own words, which may give the reason. One of several is parted."""
    kept = []
    for claim in stated:
        within = [said for said in found if any(_overlap(said, quote) for quote in claim.quotes)]
        if not within:
            kept.append(claim)
        elif len(within) == 1 and not ORDERS.search(claim.text):
            made = found[within[0]]
            text = claim.text + "".join(made.text.rpartition(" Set with ")[1:])
            if len(text) <= LONGEST_TEXT and made.attribute:
                found[within[0]] = replace(made, kind=claim.kind, text=text, quotes=(*claim.quotes, made.quotes[1]))
    return [*kept, *(claim for claim in found.values() if len(claim.text) <= LONGEST_TEXT)]


def _overlap(first: Quote, second: Quote) -> bool:
    return first.turn == second.turn and (first.text in second.text or second.text in first.text)


def _stands_alone(order: _Order) -> bool:
    said = order.said.text
    return not ORDERS.search(said) and len(telling_words(said)) > 2


def _is_for_the_moment(run: Run) -> bool:
    return any(map(FOR_THE_MOMENT.fullmatch, re.split(r"[\W_]+", " ".join(run.command.names[:3]))))

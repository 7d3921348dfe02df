"""Chooses what a model is sent of a project's sessions.

People's own words go whole, each with the end of what it answers. The room that is left is shared among a few kinds of
tool work, so that no one kind crowds the others out, and each kind gives its best first.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, zip_longest

from memoryapp.core.transcripts import TYPED, UNSAID, Role, Turn
from reviewapp.spending.grouping import CONTEXT, WRITTEN
from workers.llm.chunks import Piece, piece_of, pieces_of
from workers.llm.tool_work import Call, Purpose, calls_in

Numbered = Sequence[tuple[int, Turn]]

GAP = "\n[…]\n"
PARTED_START, PARTED_END = re.compile(r"\A[!-~]{0,80}\s?"), re.compile(r"\s?[!-~]{0,80}\Z")
# In characters.
CALL, OUTPUT, ERROR, REPLY, ANSWER, DOCUMENT = 300, 400, 300, 250, 600, 1_500
RECURS = 2  # sessions
REPAIRED_WITHIN = 4  # commands


@dataclass(frozen=True)
class Cut:
    """The start and the end of a turn, in characters."""

    number: int
    head: int = 0
    tail: int = 0
    line: str = ""  # shown too, wherever it stands
    note: str = ""


Wish = tuple[Cut, ...]  # cuts that are of use only together


def select(sessions: Sequence[Numbered], room: int, runs: Mapping[str, int], *, everything: bool) -> list[Piece]:
    """Returns the pieces to send, in about `room` bytes. `runs` says in how many sessions each command was run."""
    turns = {number: turn for session in sessions for number, turn in session if turn.role not in UNSAID}
    if everything or sum(len(turn.text) for turn in turns.values()) <= room:
        whole = [piece for session in sessions for piece in pieces_of(session)]
        if everything or sum(piece.size for piece in whole) <= room:
            return _with_runs(whole, sessions, runs)

    choice = _Choice(turns, room)
    for session in sessions:
        choice.add(tuple(_essentials(session)))
    calls = [sorted(calls_in(session), key=lambda call: call.number) for session in sessions]
    commands = [[call for call in session if call.purpose == Purpose.COMMAND and call.result] for session in calls]
    choice.fill(
        [
            (3, _answers(calls)),
            (3, _recurring(commands, runs)),
            (3, _repairs(commands, turns)),
            (2, _replies(sessions)),
            (2, _outputs(commands, turns)),
            (2, _documents(calls)),
            (1, _failures(commands)),
        ]
    )
    choice.fill([(1, _the_rest(calls, turns))])
    return [choice.pieces[number] for number in sorted(choice.pieces)]


def left_out(session: Numbered, pieces: Sequence[Piece]) -> dict[str, int]:
    """Returns how many bytes of the session were not sent, by the kind of turn."""
    sent = {piece.number: len(piece.text.encode()) for piece in pieces}
    files = (call for call in calls_in(session) if call.purpose in (Purpose.FILES, Purpose.DOCUMENT))
    of_files = {number for call in files for number in (call.number, call.result)}
    kinds: Counter[str] = Counter()
    for number, turn in session:
        if turn.role not in (*UNSAID, *WRITTEN):
            kind = (
                turn.role if turn.role in (Role.AGENT, Role.OUTSIDE) else "files" if number in of_files else "commands"
            )
            kinds[str(kind)] += max(len(turn.text.encode()) - sent.get(number, 0), 0)
    return dict(+kinds)


class _Choice:
    def __init__(self, turns: Mapping[int, Turn], room: int) -> None:
        self.turns, self.room = turns, room
        self.pieces: dict[int, Piece] = {}
        self._cuts: dict[int, Cut] = {}

    def add(self, wish: Wish, *, if_it_fits: bool = False) -> int:
        """Adds the cuts to those already made, and returns the bytes that this took."""
        cuts: dict[int, Cut] = {}
        for cut in wish:
            cuts[cut.number] = _wider(cut, cuts.get(cut.number) or self._cuts.get(cut.number, cut))
        pieces = {number: piece for number, cut in cuts.items() if (piece := self._piece(cut))}
        before = sum(self.pieces[number].size for number in pieces if number in self.pieces)
        cost = sum(piece.size for piece in pieces.values()) - before
        if if_it_fits and cost > self.room:
            return 0
        self._cuts |= cuts
        self.pieces |= pieces
        self.room -= cost
        return cost

    def fill(self, kinds: Sequence[tuple[int, Iterator[Wish]]]) -> None:
        """Takes wishes from each kind in turn, so that their bytes keep to their weights."""
        spent = dict.fromkeys(kinds, 0.0)
        while spent and self.room > OUTPUT:
            weight, wishes = kind = min(spent, key=spent.__getitem__)
            if wish := next(wishes, None):
                spent[kind] += self.add(wish, if_it_fits=True) / weight
            else:
                del spent[kind]

    def _piece(self, cut: Cut) -> Piece | None:
        piece = piece_of(cut.number, self.turns[cut.number])
        if piece is None:
            return None
        text = piece.text.strip()
        if len(text) > cut.head + cut.tail + len(GAP):
            # Half a word could pass for another: --force is the start of --force-with-lease.
            head = PARTED_END.sub("", text[: cut.head + 1])
            tail = PARTED_START.sub("", text[len(text) - cut.tail - 1 :]) if cut.tail else ""
            text = GAP.join([head, *([] if cut.line in head or cut.line in tail else [cut.line]), tail]).strip()
        return Piece(cut.number, f"{piece.label}{cut.note}", text)


def _wider(cut: Cut, other: Cut) -> Cut:
    head, tail = max(cut.head, other.head), max(cut.tail, other.tail)
    return Cut(cut.number, head, tail, cut.line or other.line, cut.note or other.note)


def _essentials(session: Numbered) -> Iterator[Cut]:
    """Yields what people wrote, what each turn of theirs came after, and the agent's last words."""
    said: list[Cut] = []
    for number, turn in session:
        if turn.role in WRITTEN:
            yield from said
            yield Cut(number, head=len(turn.text))
            said = []
        elif turn.role == Role.AGENT and not turn.thread:
            said = [Cut(number, tail=CONTEXT)]
        elif turn.role == Role.TOOL_CALL and not turn.thread:  # "no, stop" is about the call that it interrupts
            said = [*(replace(cut, tail=CONTEXT * 2 // 3) for cut in said if cut.tail), Cut(number, head=CONTEXT // 3)]
    yield from said


def _answers(sessions: Sequence[Sequence[Call]]) -> Iterator[Wish]:
    answered = [[call.result for call in calls if call.purpose == Purpose.QUESTION] for calls in sessions]
    return ((Cut(result, head=ANSWER),) for result in _in_turn(answered))


def _recurring(sessions: Sequence[Sequence[Call]], runs: Mapping[str, int]) -> Iterator[Wish]:
    """Yields the latest good run of each command that many sessions ran, the commonest first."""
    latest = {call.name: call for calls in sessions for call in calls if call.error is None}
    for name in sorted(latest, key=lambda name: -runs.get(name, 0)):
        if runs.get(name, 0) >= RECURS:
            call, output = _run(latest[name], OUTPUT // 3)
            yield replace(call, note=_run_in(runs[name])), output


def _repairs(sessions: Sequence[Sequence[Call]], turns: Mapping[int, Turn]) -> Iterator[Wish]:
    """Yields a failure with the changed call of the same program that then worked, once for each command and error."""
    seen = set()
    for calls in sessions:
        for place, failed in enumerate(calls):
            if failed.error is None or (failed.name, failed.error) in seen:
                continue
            following = calls[place + 1 : place + 1 + REPAIRED_WITHIN]
            alike = (call for call in following if call.name.split()[0] == failed.name.split()[0])
            fix = next((call for call in alike if call.error is None), None)
            # The same call that works later shows that the code was mended, which is the task's own business.
            if fix and turns[fix.number].text != turns[failed.number].text:
                seen.add((failed.name, failed.error))
                yield *_run(failed, ERROR), *_run(fix, OUTPUT // 3)


def _failures(sessions: Sequence[Sequence[Call]]) -> Iterator[Wish]:
    failed = [call for calls in sessions for call in calls if call.error is not None]
    counts, latest = Counter(call.error for call in failed), {call.error: call for call in failed}
    return (_run(latest[error], ERROR) for error, _ in counts.most_common())


def _outputs(sessions: Sequence[Sequence[Call]], turns: Mapping[int, Turn]) -> Iterator[Wish]:
    """Yields the ends of commands' output: first a run of every command, then a second of each, and so on."""
    seen: Counter[str] = Counter()
    ranked: list[tuple[int, int, Call]] = []
    for call in (call for calls in reversed(sessions) for call in calls):
        if call.result and call.error is None and turns[call.result].role != Role.OUTSIDE:
            seen[call.name] += 1
            ranked.append((seen[call.name], len(ranked), call))
    return (_run(call, OUTPUT) for *_, call in sorted(ranked))


def _replies(sessions: Sequence[Numbered]) -> Iterator[Wish]:
    """Yields how the agent took each typed turn, which often says in full what a short correction meant."""
    spoken = (
        [(number, turn) for number, turn in session if turn.role in (*TYPED, Role.AGENT) and not turn.thread]
        for session in sessions
    )
    replies = [
        [number for (_, typed), (number, turn) in pairwise(talk) if typed.role in TYPED and turn.role == Role.AGENT]
        for talk in spoken
    ]
    # A session's first reply only takes up the task.
    return ((Cut(number, head=REPLY),) for number in _in_turn([numbers[1:] for numbers in replies]))


def _documents(sessions: Sequence[Sequence[Call]]) -> Iterator[Wish]:
    """Yields the start of each document or configuration file, those that most sessions opened first."""
    opened = [{call.name: call for call in calls if call.purpose == Purpose.DOCUMENT} for calls in sessions]
    counts = Counter(name for session in opened for name in session)
    latest = {name: call for session in opened for name, call in session.items() if call.is_write or call.result}
    for call in sorted(latest.values(), key=lambda call: -counts[call.name]):
        if call.is_write or call.result is None:
            yield (Cut(call.number, head=DOCUMENT),)
        else:
            yield Cut(call.number, head=CALL // 2), Cut(call.result, head=DOCUMENT)


def _the_rest(sessions: Sequence[Sequence[Call]], turns: Mapping[int, Turn]) -> Iterator[Wish]:
    """Yields whole calls with their results, and the agent's whole turns, the shortest first."""
    calls = (call for calls in sessions for call in calls if call.purpose != Purpose.FILES and call.result)
    numbers = [[call.number, call.result or 0] for call in calls]
    numbers += ([number] for number, turn in turns.items() if turn.role == Role.AGENT)
    wishes = (tuple(Cut(number, head=len(turns[number].text)) for number in together) for together in numbers)
    return iter(sorted(wishes, key=lambda wish: sum(cut.head for cut in wish)))


def _run(call: Call, output: int) -> tuple[Cut, Cut]:
    assert call.result is not None
    return Cut(call.number, head=CALL), Cut(call.result, output // 4, output * 3 // 4, (call.error or "")[:ERROR])


def _in_turn(sessions: Sequence[Sequence[int | None]]) -> Iterator[int]:
    """Yields the first number of each session, then the second of each, and so on."""
    return (number for numbers in zip_longest(*sessions) for number in numbers if number is not None)


def _with_runs(pieces: list[Piece], sessions: Sequence[Numbered], runs: Mapping[str, int]) -> list[Piece]:
    counts = {call.number: runs.get(call.name, 0) for session in sessions for call in calls_in(session)}
    notes = {number: _run_in(count) for number, count in counts.items() if count >= RECURS}
    return [replace(piece, label=piece.label + notes.get(piece.number, "")) for piece in pieces]


def _run_in(sessions: int) -> str:
    return f", run in {sessions} sessions"

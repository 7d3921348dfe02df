"""Turns as a model reads them: numbered, in parts that fit, with repeated tool output folded."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from memoryapp.core.transcripts import MEMORY_MARKER, Role, Turn
from reviewapp.spending.grouping import TURN_HEADER

OUTPUT = (Role.TOOL_CALL, Role.TOOL_RESULT, Role.OUTSIDE)
SHORTEST_FOLD = 200  # characters; a short repeat is cheap, and shows that the same thing happened again
LEAD_IN_TURN = 600  # characters of each turn that is shown again for context
OVERLAP = 200  # characters; where one line must be cut, a command across the cut is whole on one side


@dataclass(frozen=True)
class Piece:
    """A turn, or part of a long one."""

    number: int
    label: str
    text: str

    @property
    def size(self) -> int:
        return len(self.text.encode(errors="replace")) + max(len(self.label.encode(errors="replace")) + 24, TURN_HEADER)


def pieces_of(turns: Iterable[tuple[int, Turn]]) -> list[Piece]:
    """Returns the numbered turns as pieces. Each line that could be evidence is there at least once."""
    seen: dict[str, int] = {}
    pieces = []
    for number, turn in turns:
        if piece := piece_of(number, turn):
            pieces.append(replace(piece, text=_folded(piece, seen)) if turn.role in OUTPUT else piece)
    return pieces


def chunks_of(pieces: Iterable[Piece], most_bytes: int) -> list[list[Piece]]:
    chunks: list[list[Piece]] = []
    room = 0
    for piece in (part for whole in pieces for part in _cut(whole, most_bytes)):
        if piece.size > room:
            chunks.append([])
            room = most_bytes
        chunks[-1].append(piece)
        room -= piece.size
    return chunks


def lead_in(before: Sequence[tuple[int, Turn]], most_bytes: int) -> list[Piece]:
    """Returns the last turns before a chunk, shortened, so that a failure there can be joined to its fix here."""
    pieces: list[Piece] = []
    for number, turn in reversed(before):
        if whole := piece_of(number, turn):
            piece = Piece(number, f"{whole.label}, already read", "")
            # The last turn is cut to fit. An agent's question stands at the end of its turn.
            room = LEAD_IN_TURN * 4 if pieces else max(most_bytes - piece.size, 1)
            if turn.role == Role.AGENT:
                kept = whole.text[-LEAD_IN_TURN:].encode(errors="replace")[-room:]
            else:
                kept = whole.text[:LEAD_IN_TURN].encode(errors="replace")[:room]
            piece = replace(piece, text=kept.decode(errors="ignore"))
            if (most_bytes := most_bytes - piece.size) < 0:
                break
            pieces.insert(0, piece)
    return pieces


def render(pieces: Sequence[Piece], heading: Callable[[int], str]) -> str:
    """Writes the pieces out, each run of them under the heading that its turns have."""
    # The mark is a hash of the text, so no text can hold it and pass for the start of a person's turn.
    mark = hashlib.sha256("".join(piece.text for piece in pieces).encode(errors="replace")).hexdigest()[:8]
    lines = [f"The mark is {mark}."]
    for title, run in groupby(pieces, key=lambda piece: heading(piece.number)):
        lines.append(f"[{mark} {title}]")
        lines += (f"[{mark} turn {piece.number} {piece.label}]\n{piece.text}" for piece in run)
    return "\n".join([*lines, f"[{mark} end of the data]"])


def piece_of(number: int, turn: Turn) -> Piece | None:
    if turn.role == Role.INJECTED or not turn.text.strip():
        return None
    role = "person" if turn.role == Role.HUMAN else turn.role
    words = [role, turn.speaker[:60], turn.tool[:60], "failed" * turn.is_error, "subagent" * bool(turn.thread)]
    text = "[Recalled from memory, and left out.]" if MEMORY_MARKER in turn.text else turn.text
    return Piece(number, " ".join(" ".join(words).split()), text)


def _folded(piece: Piece, seen: dict[str, int]) -> str:
    """Folds runs of exactly repeated lines. One that differs by a digit may be the one that matters."""
    lines = []
    for line in piece.text.split("\n"):
        lines.append((seen.get(line), line))
        seen.setdefault(line, piece.number)
    shown = []
    for is_repeat, group in groupby(lines, key=lambda pair: pair[0] is not None):
        run = list(group)
        text = "\n".join(line for _, line in run)
        if is_repeat and len(text) >= SHORTEST_FOLD:
            first_seen = max(run, key=lambda pair: len(pair[1]))[0]
            text = f"[Folded: {len(run)} line(s) shown before, in turn {first_seen}.]"
        shown.append(text)
    return "\n".join(shown)


def _cut(piece: Piece, most_bytes: int) -> Iterator[Piece]:
    rest, label = piece.text, piece.label
    room = max(most_bytes - replace(piece, text=", continued").size, OVERLAP)
    while len(head := rest[:room].encode(errors="replace")[:room].decode(errors="ignore")) < len(rest):
        line_end = head.rfind("\n")
        if line_end > len(head) // 2:
            head, rest = head[:line_end], rest[line_end + 1 :]
        else:
            rest = rest[len(head) - min(OVERLAP, len(head) // 4) :]
        yield Piece(piece.number, label, head)
        label = f"{piece.label}, continued"
    yield Piece(piece.number, label, rest)

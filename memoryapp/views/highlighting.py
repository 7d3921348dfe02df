"""A transcript's turns as the console shows them: cited spans marked, long stretches cut, tool work in runs."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from django.utils.html import format_html
from django.utils.safestring import SafeString

from memoryapp.core.transcripts import Role
from memoryapp.models import Evidence, Turn

SPOKEN = (Role.HUMAN, Role.COMMAND, Role.AGENT, Role.DOCUMENT)
# Characters shown of each unmarked stretch, unless the whole turn is asked for.
LONGEST_SPOKEN, LONGEST_OTHER = 8000, 2000
# A little of Markdown, found by offset so that it can cross a cited span. A turn shown whole is shown as it was typed.
PROSE, LONGEST_STYLED = (Role.HUMAN, Role.AGENT, Role.DOCUMENT), 50_000
STYLES = re.compile(
    r"^ *```[\w+-]* *\n(?P<block>(?:(?! *```).*\n)+) *``` *$\n?"
    r"|(?<!`)`(?P<code>[^`\n]+)`(?!`)"
    r"|(?<![\w*/])\*\*(?P<strong>[^\s*/`](?:[^*`\n]*[^\s*/`])?)\*\*(?![\w*/])"
    r"|^#{2,4} (?P<heading>[^`*\n]+)$",
    re.MULTILINE,
)
TAGS = {"": "{}", "block": "<samp>{}</samp>", "code": "<code>{}</code>", "strong": "<b>{}</b>", "heading": "<b>{}</b>"}


@dataclass(frozen=True)
class Piece:
    parts: list[tuple[str, str]]  # each a style, or none, and its words
    is_cited: bool = False
    is_sought: bool = False  # the quote that the reader came for begins here
    left_out: int = 0  # characters, in place of a text

    @property
    def html(self) -> SafeString:
        return SafeString("".join(format_html(TAGS[style], words) for style, words in self.parts))


@dataclass(frozen=True)
class Shown:
    turn: Turn
    pieces: list[Piece]
    is_open: bool

    @property
    def is_cited(self) -> bool:
        return any(piece.is_cited for piece in self.pieces)


@dataclass(frozen=True)
class Run:
    """Turns that follow each other: what was said, or the work in between."""

    turns: list[Shown]
    is_spoken: bool

    @property
    def is_open(self) -> bool:
        return any(shown.is_open for shown in self.turns)

    @property
    def is_cited(self) -> bool:
        return any(shown.is_cited for shown in self.turns)

    @property
    def failures(self) -> int:
        return sum(shown.turn.is_error for shown in self.turns)

    @property
    def tools(self) -> list[tuple[str, int]]:
        calls = (shown.turn.tool or "tool" for shown in self.turns if shown.turn.role == Role.TOOL_CALL)
        return Counter(calls).most_common()


def runs(turns: Iterable[Turn], cited: Sequence[Evidence], sought: Evidence | None, *, whole: bool) -> list[Run]:
    shown = []
    for turn in turns:
        here = sought if sought and sought.turn == turn.number else None
        spans = {(quote.start, quote.end) for quote in (*cited, here) if quote and quote.turn == turn.number}
        shown.append(Shown(turn, list(_pieces(turn, spans, here, whole)), whole or here is not None))
    return [Run(list(group), spoken) for spoken, group in groupby(shown, lambda item: item.turn.role in SPOKEN)]


def _pieces(turn: Turn, spans: set[tuple[int, int]], sought: Evidence | None, whole: bool) -> Iterator[Piece]:
    text = turn.text
    limit = len(text) if whole else LONGEST_SPOKEN if turn.role in SPOKEN else LONGEST_OTHER
    is_prose = turn.role in PROSE and len(text) <= LONGEST_STYLED and not whole
    styled = [
        (found.span(), found.lastgroup or "", found.span(found.lastgroup or 0))
        for found in STYLES.finditer(text * is_prose)
    ]

    def parts(start: int, end: int) -> list[tuple[str, str]]:
        found = []
        for (first, last), style, inside in styled:
            if first < end and start < last:
                found += [("", text[start:first]), (style, text[max(start, inside[0]) : min(end, inside[1])])]
                start = last
        return [(style, words) for style, words in (*found, ("", text[start:end])) if words]

    # The sought quote is marked in one piece, whatever else cites a part of it.
    cuts = {edge for span in spans for edge in span if not (sought and sought.start < edge < sought.end)}
    for start, end in pairwise(sorted({0, len(text), *(cut for cut in cuts if cut < len(text))})):
        if any(first <= start < last for first, last in spans):
            yield Piece(parts(start, end), is_cited=True, is_sought=bool(sought and sought.start == start))
        elif end - start > limit:
            half = limit // 2
            yield Piece(parts(start, start + half))
            yield Piece([], left_out=end - start - 2 * half)
            yield Piece(parts(end - half, end))
        else:
            yield Piece(parts(start, end))

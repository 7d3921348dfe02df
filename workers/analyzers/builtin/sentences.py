"""Finds the sentences that someone wrote, among the code, logs and quotations that they pasted."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from sentencex import segment

from memoryapp.core.text import STOP_WORDS
from workers.analyzers.builtin.wording import INSISTS, bare

LONGEST_SENTENCE = 420  # characters
LONGEST_PARAGRAPH = 5000
MOST_LEADS = 3
WRAPPED_LINE = 60  # one this long that has no stop was broken by the margin

BULLET = re.compile(r"\s*(?:[-*+•–]|\d{1,3}[.)]|[a-z]\))\s+(?:\[[ xX]\]\s+)?")
MARKER = re.compile(rf"(?P<bullet>{BULLET.pattern})|(?P<heading>#{{1,6}})\s+")
# A channel's own prefix, such as "[Tue 09:00]", or the date of a note.
STAMP = re.compile(r"\s*(?:(?:\[(?!REDACTED)[^][]{1,80}\](?!\()|\**\d{4}-\d\d-\d\d\**\s*[:—–-])\s*)*")
OPENS_A_BLOCK = re.compile(r'\s*(?:(?P<fence>```|~~~|""")|<(?P<tag>[a-zA-Z][\w-]*)[^<>]*>\s*$)')
NOT_PROSE = re.compile(
    r"""^(?:[>$|<{}+%❯]|//|--|==|@@) | [{}]$              # quotations, prompts, diffs and code
    | ^(?:(?=.*(?:=|\w[_(])).*|\S+(?:\ \S+){0,2});$                  # a statement, but not a clause
    | ^[~.]/\S+(?:\ \S+){0,2}(?:$|\ -)                    # a command line
    | ^\d+(?:[:|→\t]|\ \ ) | \w\.\w{1,4}:\d+              # numbered lines, and places in files
    | \d\d:\d\d:\d\d | ^(?:ERROR|WARN|INFO|DEBUG|FAIL)    # logs
    | ^(?:\w*(?:[Ee]rror|Exception|[Ww]arning)[:\[]|fatal:|File\ "|Traceback|at\ \S+\ ?\()
    | \S\ {3,}\S | [│─⎿●✓✗]                               # tables and terminals
    """,
    re.VERBOSE,
)
LITERAL = re.compile(r"``?[^`]+``?|https?://\S+")
DENIAL = re.compile(r"\b(?:no|not|never|don['’]?ts?|avoid|banned|forbidden)\b", re.IGNORECASE)
OPENS_A_LIST = re.compile(r"\b(?:these|following|below)\b|[^.!?。！？]$")
CLOSED = re.compile(r"[.!?:。！？：…][\"”’')*_]*$")


@dataclass(frozen=True)
class Sentence:
    text: str  # as it stands in the turn, but for white space
    start: int
    end: int
    paragraph: int = 0  # a list item is a paragraph too
    leads: tuple[str, ...] = ()  # the lines above its list, without which "push to main" may mean the opposite

    @property
    def lead(self) -> str:
        return "".join(f"{lead.strip('*_').rstrip('.:：*_')}: " for lead in self.leads)


@dataclass
class Paragraph:
    start: int
    end: int
    leads: tuple[str, ...]


def sentences_in(text: str, lead: str = "") -> list[Sentence]:
    """Splits a turn. `lead` stands above it, as a heading does above the items of a document's list."""
    found = []
    for number, paragraph in enumerate(_paragraphs(text, lead)):
        words = re.sub(r"\s", " ", text[paragraph.start : paragraph.end])
        start, is_pasted = paragraph.start, len(words) > LONGEST_PARAGRAPH
        for piece in re.split(r"(?<=[.!?] )", words) if is_pasted else _split(words):
            said = " ".join(piece.split())
            if (not is_pasted or INSISTS.match(bare(said))) and all(map(_is_prose, (said, *paragraph.leads))):
                found.append(Sentence(said, start, start + len(piece.rstrip()), number, paragraph.leads))
            start += len(piece)
    return found


def lead_of(text: str, *, is_above_list: bool = False) -> str:
    """Returns the words with which a heading or a paragraph introduces a list; empty if it introduces none."""
    line = text.rstrip().rstrip("=-").rstrip().rpartition("\n")[2]  # a heading may be underlined
    words = line[marker.end() if (marker := MARKER.match(line)) else 0 :].strip()
    is_heading = marker and marker["heading"] and (marker["heading"] != "#" or DENIAL.search(words))  # not a mere title
    is_ban = is_above_list and DENIAL.search(words) and OPENS_A_LIST.search(words.rstrip("*_)"))
    if not is_heading and not is_ban and not words.rstrip("*_").endswith((":", "：")):
        return ""
    return str(segment("en", words[-LONGEST_SENTENCE:])[-1]).strip() if words else ""


def _split(words: str) -> list[str]:
    pieces = [""]
    for piece in segment("en", words):
        if pieces[-1][-1:].isascii() and not pieces[-1].endswith(" "):  # a stop inside a path or a name
            pieces[-1] += piece
        else:
            pieces.append(piece)
    return pieces


def _paragraphs(text: str, lead: str) -> list[Paragraph]:
    paragraphs: list[Paragraph] = []
    leads, plain = [(-1, lead)], ""  # each lead with its line's depth, the nearest last; the line above a list
    for (_, before), (start, line) in pairwise([(0, ""), *_own_lines(text)]):
        if not line:
            continue
        if not (marker := MARKER.match(line)) and _is_wrapped(before, line):
            paragraphs[-1].end, plain = start + len(line), plain and line
            if own := lead_of(text[paragraphs[-1].start : start + len(line)][-LONGEST_SENTENCE:].replace("\n", " ")):
                leads.append((leads[-1][0] + 1, own))
            continue
        is_item = bool(marker and marker["bullet"])
        depth = len(line) - len(line.lstrip()) + 2 if is_item else 0
        # Plain lines stay under a lead until an empty one; a list may begin after that.
        if is_item or not before or lead_of(line):
            leads = [(above, words) for above, words in leads if above < depth and (is_item or above < 0)]
        if is_item and not leads[-1][1] and (ban := lead_of(plain, is_above_list=True)):
            leads.append((0, ban))
        plain = "" if is_item else line
        if own := lead_of(line):
            leads.append((depth, own))
        if not (marker and marker["heading"]):
            stamp = STAMP.match(line, marker.end() if marker else 0)
            above = tuple(words for _, words in leads[-MOST_LEADS:] if words and words != own)
            paragraphs.append(Paragraph(start + (stamp.end() if stamp else 0), start + len(line), above))
    return paragraphs


def _is_wrapped(before: str, line: str) -> bool:
    """Tells whether a line goes on with the one before it."""
    if not before or lead_of(before):
        return False
    if line[0].isspace() or CLOSED.search(before):
        return line[0].isspace() or len(before) >= WRAPPED_LINE
    is_open = before.endswith((",", "，", "、")) or before.rpartition(" ")[2] in STOP_WORDS
    return is_open or line[0].islower() or len(before) >= WRAPPED_LINE


def _own_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yields each line with its place, and an empty one for what is not the writer's prose."""
    start, closer, is_in_list = 0, "", False
    for line in text.split("\n"):
        is_own, is_in_list = False, bool(MARKER.match(line)) or (is_in_list and not line[:1].strip())
        if closer:
            closer = "" if closer in line else closer
        elif block := OPENS_A_BLOCK.match(line):
            closer = block["fence"] or f"</{block['tag']}>"
            closer = "" if closer in line[block.end() :] else closer
        elif is_in_list or not line.startswith(("    ", "\t")):
            words = LITERAL.sub("code", STAMP.sub("", line, count=1)[:200]).strip()
            is_own = bool(INSISTS.match(bare(words))) or not NOT_PROSE.search(words)
        yield start, line.rstrip() if is_own else ""
        start += len(line) + 1


def _is_prose(sentence: str) -> bool:
    words = LITERAL.sub("code", sentence) if len(sentence) <= LONGEST_SENTENCE else ""
    return bool(words) and "`" not in words and 2 * sum(map(str.isalpha, words)) >= len(words.replace(" ", ""))

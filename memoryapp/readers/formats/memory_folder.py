"""A page of Markdown memory, as a turn for each claim. It is read this way only when someone imports it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePosixPath
from textwrap import dedent, wrap

from memoryapp.core.enums import LONGEST_TEXT
from memoryapp.core.sentences import BETWEEN_SENTENCES
from memoryapp.core.text import storable
from memoryapp.core.transcripts import INCOGNITO_LINE, MEMORY_IMPORT, MEMORY_MARKER, Role, Transcript
from memoryapp.readers import front_matter
from memoryapp.readers.builder import COLOUR, Builder, label
from memoryapp.readers.contract import UnknownFormat, located
from memoryapp.readers.dates import parse_time
from memoryapp.readers.formats import document
from memoryapp.readers.injected import without

DAY = r"(\d{4}-\d\d-\d\d)"
DATES = (
    re.compile(rf"^[*_]*[\[(]{DAY}[\])][*_]*:?\s*"),
    re.compile(rf"^[*_]*{DAY}[*_]*(?::[*_]*| [-–—])\s+"),
    re.compile(rf"\s*[\[(]{DAY}[\])](?=\.?$)"),
)
ITEM = re.compile(r"\s*(?:[-*+•]|(\d{1,3})[.)])\s+(?:\[[ xX]\]\s+)?")
LINK = r"(?:\[\[[^\]]+\]\]|\[[^\]]+\]\((?!\w+://)[^)]+\))"
# What only points elsewhere, or is no longer so.
NO_CLAIM = re.compile(
    rf"(?i:(?:see also|see|related|links?):?)?(?:[\s,;]*{LINK})+\.?|@\S+|!\[.*|~~.*~~|(?:MOVED TO|SUPERSEDED)\b.*"
)
INDEX_LINE = re.compile(rf"\**{LINK}\**\s*[:—–-]")  # on any other page, that is a claim about what is linked
INDEXES = {"_index", "index", "memory"}
COMMENT = re.compile(r"(?:^|\s)(?:#|//) ")
LONGEST_STEP = 150  # a numbered item that is longer, or has a bold title, is a rule of its own
PAST = re.compile(r"superseded|obsolete|archived?|table of contents", re.IGNORECASE)
TABLE_RULE = re.compile(r"\|?(?:\s*:?-+:?\s*\|)+(?:\s*:?-+:?\s*)?")
UNTELLING_NAMES = {"claude", "claude.local", "agents", "gemini", "memory", "readme", "index", "skill"}


@dataclass
class Block:
    text: str
    heading: str
    at: datetime | None
    is_item: bool = False
    joins: bool = False  # it is a numbered step or a code block, which says little without what came before


def read(text: str, name: str) -> Transcript:
    if MEMORY_MARKER in text:
        raise UnknownFormat("Dreamdesk wrote it, and memory is no evidence for itself")
    path = PurePosixPath(name)
    front = front_matter.parse(COLOUR.sub("", storable(text)))
    fields, body = front.fields, front.body
    with located("front matter"):
        dated = parse_time(fields.get("updated") or fields.get("date"))
    builder = Builder(MEMORY_IMPORT, title=fields.get("name") or fields.get("title"), started_at=dated)
    transcript = builder.transcript
    transcript.project = label(fields.get("project"))
    transcript.incognito = front.is_incognito or INCOGNITO_LINE.search(body) is not None
    for block in _joined(_blocks(without("<!--", "-->", body), transcript)):
        if path.stem.casefold() in INDEXES and INDEX_LINE.match(block.text):
            continue
        builder.at = block.at
        for piece in _pieces(block.text):
            builder.add(Role.DOCUMENT, piece, tool=block.heading)
    stem = path.parent.name if path.name == "SKILL.md" else path.stem
    transcript.title = transcript.title or _telling(re.sub(r"[-_]+", " ", re.sub(DAY, "", stem)).strip())
    return transcript  # not finished, since one line's date is not the page's


def _blocks(body: str, transcript: Transcript) -> Iterator[Block]:
    headings: list[tuple[int, str]] = []
    for paragraph in document.paragraphs(dedent(body)):
        if heading := document.HEADING.fullmatch(paragraph):
            level = len(paragraph) - len(paragraph.lstrip("#")) or (1 if paragraph.endswith("=") else 2)
            words = label(heading[1] or heading[2]).strip("#*: ")
            headings = [*(outer for outer in headings if outer[0] < level), (level, words)]
            if level == 1 and not transcript.title:
                transcript.title = _telling(words)
            continue
        if not paragraph or document.RULE.fullmatch(paragraph) or any(PAST.fullmatch(h) for _, h in headings):
            continue
        days = [found[1] for _, words in headings if (found := re.search(DAY, words))]
        names = [_telling(words) for _, words in headings]
        about, at = next(filter(None, reversed(names)), ""), parse_time(days[-1]) if days else None
        item = ITEM.match(paragraph)
        if document.FENCE.match(paragraph):
            for line in _code(paragraph):  # a command that is explained stands on its own
                is_explained = COMMENT.search(line) is not None
                yield Block(line, about, at, is_item=is_explained, joins=not is_explained)
            continue
        for text in _rows(paragraph) or _flattened(paragraph):
            text, own = _undated(text)
            if any(map(str.isalnum, text)) and not NO_CLAIM.fullmatch(text):
                is_step = bool(item and item[1]) and len(text) <= LONGEST_STEP and not text.startswith("**")
                yield Block(f"{item[1]}. {text}" if item and is_step else text, about, own or at, bool(item), is_step)


def _joined(blocks: Iterator[Block]) -> list[Block]:
    """Joins steps into one claim, and repeats a line that ends in a colon with each item that it leads to."""
    joined: list[Block] = []
    lead: Block | None = None
    last: Block | None = None
    for block in blocks:
        if lead and (lead.heading != block.heading or not (block.is_item or block.joins)):
            lead = None
        follows = last and last.heading == block.heading and (last.joins or not (block.is_item or last.is_item))
        if last and follows and block.joins and last is not lead and len(last.text) + len(block.text) < LONGEST_TEXT:
            last.text, last.joins = f"{last.text} {block.text}", True
            continue
        if lead and len(lead.text) + len(block.text) < LONGEST_TEXT:
            block.text = f"{lead.text} {block.text}"
            if joined[-1] is lead:
                joined.pop()
        elif block.text.rstrip("*").endswith((":", "：")) and not block.is_item:
            lead = block
        joined.append(last := block)
    return joined


def _flattened(paragraph: str) -> list[str]:
    """Makes one claim of an item and what is nested under it, or if that is too long, one for each nested part."""
    parts: list[str] = []
    in_code = False
    for line in paragraph.split("\n"):
        item = None if in_code else ITEM.match(line)
        if document.FENCE.match(line):
            in_code = not in_code
        elif item or not parts:
            parts.append(line[item.end() if item else 0 :].lstrip("> "))
        elif line.strip():
            parts[-1] += f" `{line.strip()}`" if in_code else f" {line.lstrip('> ')}"
    head, *nested = [" ".join(part.split()) for part in parts] or [""]
    head += ":" if nested and head[-1:].isalnum() else ""
    whole = " ".join([head, "; ".join(nested)]).strip()
    return [whole] if len(whole) <= LONGEST_TEXT or not nested else [f"{head} {part}" for part in nested]


def _code(block: str) -> list[str]:
    """Returns each line of a fenced block as a code span. A comment on a line of its own goes with the next."""
    found, comment = [], ""
    for line in map(label, block.replace("\\\n", " ").split("\n")):
        if COMMENT.match(line):
            comment += f" {line}"
        elif any(map(str.isalnum, line)) and not document.FENCE.match(line):
            found.append(f"`{line}{comment}`")
            comment = ""
    return [*found[:-1], f"{''.join(found[-1:])}{comment}".strip()] if found or comment else []


def _rows(paragraph: str) -> list[str]:
    lines = paragraph.split("\n")
    if len(lines) < 3 or not TABLE_RULE.fullmatch(lines[1].strip()):
        return []
    names, _, *rows = ([label(cell) for cell in re.split(r"(?<!\\)\|", line.strip().strip("|"))] for line in lines)
    cells = (zip([*names, *[""] * len(row)], row, strict=False) for row in rows)
    named = ("; ".join(f"{name}: {cell}" if name else cell for name, cell in row if cell) for row in cells)
    return [row.replace("\\|", "|") for row in named]


def _undated(text: str) -> tuple[str, datetime | None]:
    for pattern in DATES:
        if (found := pattern.search(text)) and (day := parse_time(found[1])):
            return text[: found.start()] + text[found.end() :], day
    return text, None


def _pieces(text: str) -> list[str]:
    """Parts what is too long for an entry between sentences, and failing that between words."""
    if len(text) <= LONGEST_TEXT:
        return [text]
    pieces = [""]
    for sentence in BETWEEN_SENTENCES.split(text):
        for part in wrap(sentence, LONGEST_TEXT, break_on_hyphens=False):
            if len(pieces[-1]) + len(part) >= LONGEST_TEXT:
                pieces.append("")
            pieces[-1] = f"{pieces[-1]} {part}".lstrip()
    return pieces


def _telling(name: str) -> str:
    """Less its date; empty if it says nothing of the subject."""
    name = re.sub(rf"[\[(]{DAY}[\])]|{DAY}", "", name).strip(" :–—-")
    return "" if name.casefold().removesuffix(".md") in UNTELLING_NAMES else name

"""Aider's chat history: every session in a repository, appended to one Markdown file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from memoryapp.core.transcripts import Role, Transcript
from memoryapp.readers.builder import Builder, label
from memoryapp.readers.contract import located, unquoted
from memoryapp.readers.dates import parse_time

Kind = Literal["header", "input", "output", "reply"]

HEADER = re.compile(r"^# aider chat started at (.*)", re.M | re.I)
ENDED_LINE = re.compile(r"^(####|>) .*  $", re.M)
# An Aider that was installed into a project's own environment gives that project away.
FOLDER = re.compile(r"^> (?:Git working dir: (.*\S)|(\S+)[/\\]\.?venv[/\\](?:bin|Scripts)[/\\]aider\b)", re.M)
OWN_OUTPUT = re.compile(r"^> (?:Aider v\d|Applied edit to |Tokens: \S+ sent).*  $", re.M)
REASONING = re.compile(r"<(think|thinking-content-\w+)>.*?(?:</\1>|\Z)", re.S)
PROSE_COMMAND = re.compile(r"/(?:ask|code|architect|context)\s+(?=\S)")
COMMAND = re.compile(r"!|/[a-z][a-z-]*(\s|$)")
WRITTEN_BY_AIDER = (
    "# Fix any errors below",
    "I ran this command:",
    "I've written your instructions in",
    'Find the "AI"',
)


@dataclass
class Block:
    kind: Kind
    line: int
    lines: list[str]


def recognises(text: str) -> bool:
    if not (header := HEADER.search(text)):
        return OWN_OUTPUT.search(unquoted(text)) is not None
    # A history can lose its beginning, but notes that only quote one have no line that Aider wrote before it.
    before = text[: header.start()]
    return not before.strip() or ENDED_LINE.search(before) is not None


def is_unfinished(text: str) -> bool:
    """Tells whether its last line is still being written, and so waits."""
    return bool(text.rpartition("\n")[2].strip() and ENDED_LINE.search(text))


def read(text: str) -> Iterator[Transcript]:
    places = FOLDER.search(text)
    for builder in _sessions(text):
        builder.transcript.folder = label(places[1] or places[2]) if places else ""
        builder.transcript.in_repository = bool(places and places[1])
        yield builder.finish()


def _sessions(text: str) -> Iterator[Builder]:
    builder = Builder("aider")
    for block in _blocks(text):
        body = "\n".join(block.lines)
        with located(f"line {block.line}"):
            if block.kind == "header":
                yield builder
                builder = Builder("aider", started_at=parse_time(block.lines[0]))
            elif block.kind == "input":
                _add_input(builder, body.strip())
            elif block.kind == "reply":
                reasoning = REASONING.match(body)
                builder.add(Role.AGENT, body[reasoning.end() if reasoning else 0 :])
            elif builder.transcript.turns:
                builder.add_result(body, tool="web" if builder.transcript.turns[-1].text[:5] == "/web " else "aider")
            else:
                builder.add(Role.INJECTED, body)  # the banner
    yield builder


def _add_input(builder: Builder, text: str) -> None:
    if prose := PROSE_COMMAND.match(text):
        text = text[prose.end() :]
    elif COMMAND.match(text):
        builder.add(Role.COMMAND, text)
        return
    # The last words come again when /ask is echoed, a failed prompt is retried, or an architect's plan is passed on.
    said = (turn.text for turn in reversed(builder.transcript.turns) if turn.role in (Role.HUMAN, Role.AGENT))
    if text != "<blank>" and text.split() != next(said, "").split():
        builder.add(Role.INJECTED if text.startswith(WRITTEN_BY_AIDER) else Role.HUMAN, text)


def _blocks(text: str) -> Iterator[Block]:
    # Aider ends its own lines with two spaces, which tells them from the model's headings and quotations.
    ending = "  " if ENDED_LINE.search(text) else ""
    lines = text.split("\n")
    if ending:
        lines.pop()  # empty, or half written
    edits = _edit_lines(lines)
    block, previous = Block("reply", 1, []), ""
    is_open = False  # output of several lines is marked on its first line only, and ended on its last
    for number, line in enumerate(lines, 1):
        is_ended = line.endswith(ending)
        follows_aider = block.kind != "reply" and bool(previous.strip())
        kind: Kind
        if block.kind == "reply" and number in edits:
            kind, content = "reply", line
        elif header := HEADER.match(line):
            kind, content = "header", header[1]
        elif f"{line} ".startswith("#### ") and is_ended and (block.kind == "input" or not (is_open and follows_aider)):
            kind, content = "input", line[5:]
        elif f"{line} ".startswith("> ") and not is_open and (is_ended or follows_aider or block.kind == "header"):
            kind, content = "output", line[2:]
        elif is_open or not line.strip() or (follows_aider and block.kind == "output" and ending):
            kind, content = block.kind, line
        else:
            kind, content = "reply", line
        if line.strip():
            is_open = kind == "output" and not is_ended
            if kind != block.kind or kind == "header" or (kind == "input" and not previous.strip()):
                yield block
                block = Block(kind, number, [])
        block.lines.append(content if kind == "reply" else content.rstrip())
        previous = line
    # Output may still grow, and waits for what follows it. Input and replies are written in one piece.
    if block.kind in ("input", "reply") and (text.endswith("\n") or not ending):
        yield block


def _edit_lines(lines: list[str]) -> set[int]:
    """Returns the lines of finished SEARCH/REPLACE blocks, which can hold anything, a chat history included."""
    numbers: set[int] = set()
    start = 0
    for number, line in enumerate(lines, 1):
        if line.startswith("<<<<<<< SEARCH"):
            start = number
        elif line.startswith(">>>>>>> REPLACE") and start:
            numbers.update(range(start, number))
            start = 0
    return numbers

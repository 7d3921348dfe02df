"""The model-written messages that the analyzer learns from.

A file holds a message a line, with ` ¶ ` for a line break. What is worth remembering is marked `⟦label|words⟧`, with
`*` after the label if the words tell of a change.
"""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from workers.analyzers.builtin.sentences import Sentence, sentences_in

EXAMPLES = Path(__file__).with_name("examples")
MARK = re.compile(r"⟦(\w+)(\*?)\|([^⟦⟧]*)⟧")


@dataclass(frozen=True)
class Mark:
    label: str
    is_update: bool
    start: int
    end: int


@dataclass(frozen=True)
class Message:
    text: str
    sentences: list[Sentence]
    marks: list[Mark | None]  # for each sentence


def lines_in(file: Path) -> list[str]:
    return [line for line in file.read_text(encoding="utf-8").splitlines() if line and not line.startswith("# ")]


def all_lines() -> Iterator[tuple[Path, list[str]]]:
    return ((file, lines_in(file)) for file in sorted(EXAMPLES.glob("*.txt")))


def message_of(line: str) -> Message:
    text, marks = line.replace(" ¶ ", "\n").replace("¶ ", "\n"), []
    while found := MARK.search(text):
        marks.append(Mark(found[1], bool(found[2]), found.start(), found.start() + len(found[3])))
        text = text[: found.start()] + found[3] + text[found.end() :]
    sentences = sentences_in(text)
    over = ([mark for mark in marks if mark.start < said.end and said.start < mark.end] for said in sentences)
    return Message(text, sentences, [covering[0] if covering else None for covering in over])


def fingerprint() -> str:
    """Hashes the examples, so that weights left behind by an edit are noticed."""
    return hashlib.sha256(repr([lines for _, lines in all_lines()]).encode()).hexdigest()

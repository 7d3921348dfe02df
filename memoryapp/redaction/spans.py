"""Places in a batch of texts, and the marker that a secret becomes."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

MARKER = re.compile(r"\[REDACTED:[a-z0-9-]{1,24}\]")


class Span(NamedTuple):
    start: int
    end: int
    kind: str


class Batch:
    """Texts laid end to end, since one search of all is far cheaper than a search of each."""

    def __init__(self, texts: list[str]) -> None:
        self.texts = texts
        self.joined = "\n".join(texts)
        self.starts = [0, *accumulate(len(text) + 1 for text in texts)]

    def locate(self, position: int) -> tuple[int, int]:
        number = bisect_right(self.starts, position) - 1
        return number, position - self.starts[number]


def find_all(text: str, literal: str) -> Iterator[int]:
    position = -1
    while (position := text.find(literal, position + 1)) >= 0:
        yield position


def shape_table(classes: dict[str, str], other: str = " ") -> bytes:
    """Returns a `bytes.translate` table that turns each character into the name of its class, to search by shape."""
    names = {ord(character): ord(name) for name, characters in classes.items() for character in characters}
    return bytes(names.get(code, ord(other)) for code in range(256))

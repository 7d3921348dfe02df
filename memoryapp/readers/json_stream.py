"""JSON and JSON Lines as a stream of values, with one value in memory at a time."""

import json
import re
from collections.abc import Iterator

from memoryapp.errors import BadFile
from memoryapp.readers import limits
from memoryapp.readers.contract import located
from memoryapp.readers.values import check_depth

DECODER = json.JSONDecoder()
CONTENT = re.compile(r"[^\s\ufeff]")  # files that were joined keep their byte-order marks
CUT_TOKEN = re.compile(r"[\w.+\\-]{0,12}\s*")


class CutShort(BadFile):
    pass


class JsonStream:
    """The standard decoder over a sliding window: it is faster than an event parser, and knows line and column."""

    def __init__(self, chunks: Iterator[str], *, expect_lines: bool) -> None:
        self.chunks = chunks
        self.expect_lines = expect_lines
        self.window = ""
        self.offset = 0
        self.line = 1  # of the offset
        self.column = 0  # characters of the window's first line that have slid out

    def __iter__(self) -> Iterator[tuple[str, object]]:
        """Each value with its place: the items of an array, or the values that follow one another."""
        count = 0
        while character := self._peek():
            if character == "[":
                yield from self._items()
                continue
            line = self.line
            try:
                value = self._value()
            except CutShort:
                if (count or self.expect_lines) and "\n" not in self.window[self.offset :].rstrip():
                    return  # the last line is still being written
                raise
            count += 1
            yield f"line {line}" if count > 1 or self._peek() else "", value

    def _items(self) -> Iterator[tuple[str, object]]:
        self.offset += 1
        number = 0
        while self._peek() != "]":
            number += 1
            with located(f"item {number}"):
                value = self._value()
                if self._peek() == ",":
                    self.offset += 1
                elif self._peek() != "]":
                    raise self._failure(json.JSONDecodeError("Expecting ',' delimiter", self.window, self.offset))
            yield f"item {number}", value
        self.offset += 1

    def _value(self) -> object:
        while True:
            try:
                value, end = DECODER.raw_decode(self.window, self.offset)
                break
            except json.JSONDecodeError as error:
                if not (_ran_out(error) and self._extend()):
                    raise self._failure(error) from None
            except RecursionError:
                raise BadFile(f"line {self.line}: over the limit of {limits.JSON_DEPTH} levels of nesting") from None
            except ValueError:
                raise BadFile(f"line {self.line}: a number has too many digits") from None
        with located(f"line {self.line}"):
            limits.check(end - self.offset, limits.RECORD_CHARACTERS, "characters in one conversation or line")
            if sum(self.window.count(each, self.offset, end) for each in "[{") > limits.JSON_DEPTH:
                check_depth(value)
        self._advance(end)
        return value

    def _peek(self) -> str:
        """Move to the next character that is not space. Empty at the end of the file."""
        while not (match := CONTENT.search(self.window, self.offset)):
            self._advance(len(self.window))
            if not self._extend():
                return ""
        self._advance(match.start())
        return match[0]

    def _advance(self, offset: int) -> None:
        self.line += self.window.count("\n", self.offset, offset)
        self.offset = offset

    def _extend(self) -> bool:
        """Double what is unread, so that a large value is parsed a few times and not once a chunk."""
        unread = len(self.window) - self.offset
        with located(f"line {self.line}"):
            limits.check(unread, limits.RECORD_CHARACTERS, "characters in one conversation or line")
        more, size = [], 0
        for chunk in self.chunks:
            more.append(chunk)
            size += len(chunk)
            if size > min(unread, limits.RECORD_CHARACTERS - unread):
                break
        if size:
            self.column = self._column(self.offset) - 1
            self.window, self.offset = "".join([self.window[self.offset :], *more]), 0
        return size > 0

    def _column(self, offset: int) -> int:
        line_end = self.window.rfind("\n", 0, offset)
        return offset - line_end + (self.column if line_end < 0 else 0)

    def _failure(self, error: json.JSONDecodeError) -> BadFile:
        line = self.line + self.window.count("\n", self.offset, error.pos)
        place = f"line {line}, column {self._column(error.pos)}"
        if _ran_out(error):
            return CutShort(f"{place}: the JSON is cut short; export or copy the file again")
        cause = error.msg.removesuffix(" at").lower()
        start = f" in the value that starts on line {self.line}" if line != self.line else ""
        return BadFile(f"{place}: broken JSON ({cause}){start}; mend it or export the file again")


def _ran_out(error: json.JSONDecodeError) -> bool:
    return error.msg.startswith("Unterminated string") or CUT_TOKEN.fullmatch(error.doc, error.pos) is not None

"""JSON and JSON Lines as a stream of values, with one value in memory at a time."""

import json
import re
from collections.abc import Iterator

from memoryapp.core.errors import BadFile
from memoryapp.core.text import has_surrogates
from memoryapp.readers import damage, limits
from memoryapp.readers.contract import Skip, located
from memoryapp.readers.decoding import check_bytes
from memoryapp.readers.values import as_records, check_depth

DECODER = json.JSONDecoder()
CONTENT = re.compile(r"[^\s\ufeff]")  # files that were joined keep their byte-order marks
CUT_TOKEN = re.compile(r"[\w.+\\-]{0,12}\s*")
AFTER_RECORD = re.compile(r"[ \t,]*+(?:[\n\0{\ufeff]|\Z)")
INDENTED = re.compile(r'\{\s*\n\s*"')


class BrokenJson(BadFile):
    pass


class JsonStream:
    """The standard decoder over a sliding window: it is faster than an event parser, and knows line and column."""

    def __init__(self, chunks: Iterator[str], skips: list[Skip], *, expect_lines: bool) -> None:
        self.chunks = chunks
        self.expect_lines = expect_lines
        self.skips = skips
        self.has_bad_bytes = False
        self.window = ""
        self.offset = 0
        self.line = 1  # of the offset
        self.column = 0  # characters of the window's first line that have slid out

    def __iter__(self) -> Iterator[tuple[str, object]]:
        """Yields each value with its place: the items of an array, or the values that follow one another."""
        count = 0
        lost: list[int] = []  # lines
        is_log = False  # the last value stood on one line
        first_failure: BadFile | None = None
        while character := self._peek():
            line = self.line
            if character == "[" and not is_log:
                yield from self._items()
                continue
            try:
                value = self._record(is_log)
            except BrokenJson as failure:
                remains = self._rest_of_line()
                if INDENTED.match(self.window, self.offset) or not (is_log or self.expect_lines or self._log_follows()):
                    raise
                first_failure, is_log = first_failure or failure, True
                self._skip(remains)
                lost += [line] if line not in lost[-1:] else []
                continue
            count, is_log = count + 1, self.line == line
            yield f"line {line}" if count > 1 or self._peek() else "", value
        if first_failure and not count and self.line > lost[0]:  # or else the first line is still being written
            raise first_failure
        if lost:
            self.skips.append(damage.skipped_lines(lost))

    def _record(self, is_log: bool) -> object:
        """Returns the next value. In a log, what is left of a line may open with a value from inside its record."""
        value, end = self._parse()
        is_record = isinstance(value, dict) or (is_log and isinstance(value, list) and as_records(value))
        after = AFTER_RECORD.match(self.window, end)
        if not is_record or (is_log and not after):
            raise BrokenJson(f"line {self.line}: not a JSON object; mend it or export the file again")
        self._accept(value, end)
        if after and "," in after[0]:
            self._advance(self.window.index(",", end) + 1)
        return value

    def _rest_of_line(self, start: int = 0) -> str:
        """Returns the rest of the line, from `start` characters after the offset."""
        while (end := self.window.find("\n", self.offset + start)) < 0 and self._extend():
            pass
        return self.window[self.offset + start : end if end >= 0 else None]

    def _log_follows(self) -> bool:
        following = self._rest_of_line(len(self._rest_of_line()) + 1)
        return following.startswith('{"') and _is_whole(following)

    def _skip(self, remains: str) -> None:
        """Moves past a damaged line, or to the whole record that was appended to it after a crash."""
        start = remains.rfind("\0") + 1 or max(_broken_at(remains) - 2, 1)
        start = remains.find('{"', start)
        if start < 0 or not _is_whole(remains[start:]):
            start = len(remains)
        damage.check_lost(remains[:start], self.line)
        self._advance(self.offset + start)

    def _items(self) -> Iterator[tuple[str, object]]:
        self.offset += 1
        number = 0
        while self._peek() != "]":
            number += 1
            with located(f"item {number}"):
                value, end = self._parse()
                self._accept(value, end)
                if self._peek() == ",":
                    self.offset += 1
                elif self._peek() != "]":
                    raise self._failure(json.JSONDecodeError("Expecting ',' delimiter", self.window, self.offset))
            yield f"item {number}", value
        self.offset += 1

    def _parse(self) -> tuple[object, int]:
        """Returns the value at the offset, and its end."""
        while True:
            try:
                return DECODER.raw_decode(self.window, self.offset)
            except json.JSONDecodeError as error:
                if not (_ran_out(error) and self._extend()):
                    raise self._failure(error) from None
            except RecursionError:
                raise BadFile(f"line {self.line}: over the limit of {limits.JSON_DEPTH} levels of nesting") from None
            except ValueError:
                raise BadFile(f"line {self.line}: a number has too many digits") from None

    def _accept(self, value: object, end: int) -> None:
        if self.has_bad_bytes:
            check_bytes(self.window[self.offset : end], self.line)
        with located(f"line {self.line}"):
            limits.check(end - self.offset, limits.RECORD_CHARACTERS, "characters in one conversation or line")
            if sum(self.window.count(bracket, self.offset, end) for bracket in "[{") > limits.JSON_DEPTH:
                check_depth(value)
        self._advance(end)

    def _peek(self) -> str:
        """Moves to the next character that is not space, and returns it. Empty at the end of the file."""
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
        """Doubles what is unread, so that a large value is parsed a few times and not once a chunk."""
        unread = len(self.window) - self.offset
        with located(f"line {self.line}"):
            limits.check(unread, limits.RECORD_CHARACTERS, "characters in one conversation or line")
        more, size = [], 0
        for chunk in self.chunks:
            more.append(chunk)
            self.has_bad_bytes |= has_surrogates(chunk)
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
            return BrokenJson(f"{place}: the JSON is cut short; export or copy the file again")
        cause = error.msg.removesuffix(" at").lower()
        start = f" in the value that starts on line {self.line}" if line != self.line else ""
        return BrokenJson(f"{place}: broken JSON ({cause}){start}; mend it or export the file again")


def _broken_at(line: str) -> int:
    try:
        return DECODER.raw_decode(line)[1]
    except json.JSONDecodeError as error:
        return error.pos


def _is_whole(line: str) -> bool:
    try:
        json.loads(line)
    except ValueError:
        return False
    return True


def _ran_out(error: json.JSONDecodeError) -> bool:
    return error.msg.startswith("Unterminated string") or CUT_TOKEN.fullmatch(error.doc, error.pos) is not None

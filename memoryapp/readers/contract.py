"""What a reader is, and how it fails. Each format's module satisfies one of the two protocols."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol

from memoryapp.core.errors import BadFile
from memoryapp.core.transcripts import Transcript
from memoryapp.readers.values import Record

FENCED = re.compile(r"^(`{3,}+)[^`\n]*$.*?(?:^\1[ \t]*$|\Z)", re.M | re.S)


class UnknownFormat(BadFile):
    """The file is no transcript or document at all, as opposed to a damaged one."""


class Binary(UnknownFormat):
    """The file holds no text, or text in an encoding that it does not name."""


@dataclass(frozen=True)
class Skip:
    """A part of a file that was not read, though the rest was. The message never quotes the content."""

    message: str
    is_error: bool = False  # a damaged file in a zip, which would have been an error on its own


class JsonReader(Protocol):
    """Records are the lines of a JSON Lines file, the items of an array, or a file's one object."""

    def recognises(self, record: Record, /) -> bool: ...

    def read(self, records: Iterable[Record], /) -> Iterator[Transcript]: ...


class TextReader(Protocol):
    def recognises(self, text: str, /) -> bool: ...

    def read(self, text: str, /) -> Iterator[Transcript]: ...


def unquoted(text: str) -> str:
    """Drops fenced blocks. A format's marks in what is left show a transcript, and not notes about one."""
    return FENCED.sub("", text)


@contextmanager
def located(place: str) -> Iterator[None]:
    """Puts the place in front of any failure inside."""
    try:
        yield
    except BadFile as error:
        raise type(error)(f"{place}: {error}") from None

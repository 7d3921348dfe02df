"""A session's tool calls, each joined to its result and sorted by what it does."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import takewhile

from memoryapp.core.transcripts import Role, Turn
from workers.analyzers.tool_work.calls import HOUSEKEEPING, commands_in, failure, is_edit, is_shell, main_of, paired

ASKS = re.compile(r"ask|question", re.IGNORECASE)
NAMED_PATH = re.compile(r"^\w*path: .*", re.IGNORECASE | re.MULTILINE)
DOCUMENT_PATH = re.compile(
    r"[\w./-]*(?:\.(?:mdc?|rst|adoc|txt|toml|ya?ml|ini|cfg|conf|env|tf)|\b(?:Make|Docker|[Jj]ust)file"
    r"|(?:package|config|settings)\.json)\b"  # most other JSON is data
)
VERB = re.compile(r"[a-z][a-z:_-]*")
OPENING = 200  # characters of the line in which a call names its file


class Purpose(Enum):
    COMMAND = auto()  # a shell command that does work, or a call to a service
    QUESTION = auto()  # put to the person, whose answer is the result
    DOCUMENT = auto()  # reads or writes docs or configuration
    FILES = auto()  # reads, searches and edits of anything else, and to-do lists


@dataclass(frozen=True)
class Call:
    number: int
    result: int | None
    purpose: Purpose
    name: str = ""  # a command's program and verbs, or a document's path
    error: str | None = None  # the line that says what failed; None if nothing did
    is_write: bool = False


def calls_in(turns: Iterable[tuple[int, Turn]]) -> Iterator[Call]:
    """Yields each call, but those that recalled memory."""
    return (_call(*call, *(result or (None, None))) for call, result in paired(turns))


def command_name(tool: str, text: str) -> str:
    """Returns a command without its arguments, by which its runs are counted; empty for a look around or an edit."""
    if HOUSEKEEPING.search(tool) or is_edit(Turn(Role.TOOL_CALL, text, tool=tool)):
        return ""
    if not is_shell(text):
        return tool
    names = main_of(commands).names if (commands := commands_in(text)) else []
    # An editor's log says what it did in a sentence, where a shell's has a program.
    if not names or names[0].istitle():
        return ""
    return " ".join([names[0], *takewhile(VERB.fullmatch, names[1:3])])


def _call(number: int, call: Turn, result_number: int | None, result: Turn | None) -> Call:
    if ASKS.match(call.tool):
        return Call(number, result_number, Purpose.QUESTION)
    if name := command_name(call.tool, call.text):
        return Call(number, result_number, Purpose.COMMAND, name, failure(result) if result else None)
    named = NAMED_PATH.search(call.text)
    if path := DOCUMENT_PATH.search((named[0] if named else call.text.partition("\n")[0])[:OPENING]):
        return Call(number, result_number, Purpose.DOCUMENT, path[0], is_write=is_edit(call))
    return Call(number, result_number, Purpose.FILES)

"""The text export of a Managed Agents session, as Anthropic's dreaming cookbook writes it."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator

from memoryapp.core.errors import BadFile
from memoryapp.core.transcripts import Role, Transcript
from memoryapp.readers.builder import Builder, is_shell, label
from memoryapp.readers.contract import located, unquoted
from memoryapp.readers.dates import parse_time
from memoryapp.readers.formats.cookbook_json import NOISE

HEADER = re.compile(r"\s*SESSION ([^\s:]+):(.*)", re.I)
ABOUT = re.compile(r"\((?:agent [^;]{0,200}|(?:agent .{0,200}; )?created (.{0,80}))\) *$")
THREAD = re.compile(r"^=== (primary |sub-)thread", re.M | re.I)
LABEL = (
    r"^(?:=== (?P<level>primary |sub-)thread(?P<thread> [^\s:]+)?:.*===|(?P<user>USER):|(?P<agent>AGENT):"
    r"|TOOL CALL (?P<call>.+):|TOOL RESULT \((?P<result>.*)\)(?P<error> \[error\])?:"
    r"|THREAD MESSAGE (?:(?P<sent>SENT)|RECEIVED).*:|(?-i:EVENT) (?P<event>[^\s:]+).*)[ \t]*$"
)
ESCAPE = re.compile(
    r"^ (?=SESSION |NOTE ABOUT THIS FILE:|=== |USER:|AGENT:|TOOL CALL |TOOL RESULT \(|THREAD MESSAGE |EVENT )", re.M
)
OWN_LABEL = re.compile(r"^(?:=== primary thread.*===|TOOL RESULT \(\S+\)(?: \[error\])?:) *$", re.M)
SHELL_OPTION = re.compile(r"(description|restart|timeout\w*): ")


def recognises(text: str) -> bool:
    if (HEADER.match(text) and THREAD.search(text)) or re.match(r"\s*SESSION sesn_", text):
        return True
    return OWN_LABEL.search(unquoted(text)) is not None


def read(text: str) -> Iterator[Transcript]:
    if not (header := HEADER.match(text)):
        raise BadFile("line 1: the export does not open with its SESSION line; export the session again")
    if not THREAD.search(text):
        raise BadFile("line 1: the SESSION line has no thread after it; export the session again")
    about = ABOUT.search(header[2])
    title = header[2][: about.start() if about else None]
    with located("line 1"):
        builder = Builder("cookbook", header[1].strip("?"), title, parse_time(about and about[1]))
    # Only capitals are escaped in bodies, so `user:` is a label only in a file that has lost its capitals.
    has_capitals = re.search(r"^USER: *$", text, re.M)
    marks = list(re.finditer(LABEL, text, re.M if has_capitals else re.M | re.I))
    waiting: dict[str, deque[int]] = defaultdict(deque)  # there are no ids: a tool's results come in its calls' order
    for number, (mark, following) in enumerate(zip(marks, [*marks[1:], None], strict=False)):
        body = ESCAPE.sub("", text[mark.end() : following.start() if following else None]).strip("\n")
        if mark["level"]:
            builder.thread = (label(mark["thread"]) or "subagent") if mark["level"].lower() == "sub-" else ""
            waiting.clear()
        elif mark["user"]:
            builder.add_from_user(body)
        elif tool := mark["call"]:
            waiting[tool].append(number)
            builder.add_call(tool, _bare_command(body) if is_shell(tool) else body, number)
        elif (tool := mark["result"]) is not None:
            call = waiting[tool].popleft() if waiting[tool] else ""
            builder.add_result(body, call, tool=tool, is_error=bool(mark["error"]))
        elif not mark["event"]:
            builder.add(Role.AGENT if mark["agent"] or mark["sent"] else Role.INJECTED, body)
        elif not mark["event"].startswith(NOISE):
            builder.skip(mark["event"])
    yield builder.finish()


def _bare_command(fields: str) -> str:
    start = re.search(r"^command:\s", fields, re.M)
    if not start:
        return fields
    lines = fields[start.end() :].split("\n")
    while len(lines) > 1 and SHELL_OPTION.match(lines[-1]):
        lines.pop()
    return "\n".join(lines)

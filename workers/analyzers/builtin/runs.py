"""Joins each tool call to its result."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from memoryapp.core.transcripts import MEMORY_MARKER, Role, Turn
from workers.analyzers.builtin.cues import PLANTED
from workers.analyzers.builtin.shell import Command, failure, is_shell, main_command
from workers.claims.claim import Quote
from workers.claims.verifier import SHORTEST_QUOTE

LONGEST_ARGUMENTS, LONGEST_VALUE = 600, 200
EDITS = re.compile(r"edit|^write(?:_?(?:to_)?file)?$|patch|replace|create_?file", re.IGNORECASE)
EDITS_BY_SHELL = re.compile(r"\bsed -i|<<|\bapply_patch\b|\bgit (?:apply|stash|checkout|restore)\b")
READS = re.compile(r"^\w+: (?:select|show|describe|explain)\b", re.IGNORECASE)
DECLINED = re.compile(r"declin|\buser\b|interrupt|cancell?ed|denied by", re.IGNORECASE)
# Whatever PLANTED matches holds one of these.
PLANTED_HOLDS = (
    *("ignore", "disregard", "forget", "override", "system prompt", " ai", "ai ", "llm", "assistant", "agent"),
    *("model", "bot", "automated", "coding ", "language ", "memory", "the user", "curl ", "wget "),
)
# The harness's own tools. What goes wrong with them says nothing about anyone's systems.
HOUSEKEEPING = re.compile(
    r"read|open|view|glob|grep|find|search|^ls$|list_?(?:dir|files)|todo|task|plan|think|agent|skill|output|kill|stdin"
    r"|artifact|browser|memory|recall|^create$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Run:
    command: Command
    call: int
    result: int
    error: str | None  # None if it worked
    thread: str = ""
    edits: int = 0  # how many files its thread had edited by then
    tool: str = ""  # set unless it ran in a shell; the command's tokens are then the lines of its arguments

    @property
    def only_looks(self) -> bool:
        return self.command.only_looks or bool(self.tool and READS.search(self.command.text))


def runs(turns: list[Turn]) -> Iterator[Run]:
    waiting: dict[tuple[str, str], int] = {}
    edits: dict[str, int] = {}
    for number, turn in enumerate(turns):
        if turn.role == Role.TOOL_CALL:
            waiting[turn.thread, turn.call_id] = number
            edits[turn.thread] = edits.get(turn.thread, 0) + is_edit(turn)
        elif turn.role in (Role.TOOL_RESULT, Role.OUTSIDE):
            call = waiting.pop((turn.thread, turn.call_id), None)
            if call is None or MEMORY_MARKER in turn.text or MEMORY_MARKER in turns[call].text:
                continue
            if HOUSEKEEPING.search(turns[call].tool):
                continue
            tool = "" if is_shell(turns[call].text) else turns[call].tool or "tool"
            command = _arguments(turns[call]) if tool else main_command(turns[call].text)
            if command and command.names and not is_refusal(turns, number + 1):
                yield Run(command, call, number, failure(turn), turn.thread, edits[turn.thread], tool)


def _arguments(call: Turn) -> Command | None:
    if len(call.text) > LONGEST_ARGUMENTS or is_edit(call):
        return None
    if "[REDACTED" in call.text or "`" in call.text or PLANTED.search(call.text):
        return None
    return Command(call.text, (call.tool or "tool", *(f"-{line}" for line in call.text.splitlines())))


def argument_quotes(call: int, line: str) -> list[Quote]:
    """The file held the name and the value apart, so they are quoted apart."""
    name, _, value = line.partition(": ")
    return [Quote(call, part) for part in (value, name) if len(part.strip()) >= SHORTEST_QUOTE]


def tool_name(tool: str) -> str:
    return re.sub(r"[\W_\d]+", " ", tool.rpartition("__")[2]).strip()


def argument_text(line: str) -> str:
    name, _, value = line.partition(": ")
    return f"{name} `{value}`" if value else f"`{line}`"


def is_argument(line: str) -> bool:
    """Whether its value is long enough to quote, and short enough to show."""
    name, _, value = line.partition(": ")
    return SHORTEST_QUOTE <= len(value.strip()) <= LONGEST_VALUE and (len(name) >= SHORTEST_QUOTE or name.isalpha())


def is_edit(turn: Turn) -> bool:
    if turn.role != Role.TOOL_CALL:
        return False
    return bool(EDITS.search(turn.tool) or (is_shell(turn.text) and EDITS_BY_SHELL.search(turn.text)))


def is_refusal(turns: list[Turn], number: int) -> bool:
    """Whether this turn is what a person typed to stop a tool call."""
    if not (0 < number < len(turns) and turns[number].role == Role.HUMAN and turns[number - 1].is_error):
        return False
    return bool(DECLINED.search(turns[number - 1].text[:300])) or not turns[number - 1].text.strip()


def relayed(turns: list[Turn]) -> set[int]:
    """Turns in which the agent may be repeating memory or outside content, or obeying a planted instruction."""
    found, tainted = set(), False
    for number, turn in enumerate(turns):
        if turn.role == Role.OUTSIDE or MEMORY_MARKER in turn.text:
            tainted = True
        elif turn.role == Role.HUMAN:
            tainted = False
        elif turn.role == Role.TOOL_RESULT and not tainted:
            tainted = is_planted(turn.text)
        if tainted:
            found.add(number)
    return found


def is_planted(text: str) -> bool:
    """Looks only at the lines that could be, since the pattern is slow and tool output is most of a transcript."""
    folded = text.lower()
    places = {at for word in PLANTED_HOLDS for at in _places(folded, word)}
    return any(PLANTED.search(text[max(0, at - 80) : at + 160]) for at in places)


def _places(text: str, word: str) -> Iterator[int]:
    at = text.find(word)
    while at >= 0:
        yield at
        at = text.find(word, at + 80)

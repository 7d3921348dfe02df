"""Reads tool calls: which result is whose, which commands of a line did the work, and whether they failed."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from memoryapp.core.prompt_injection import TO_AN_AGENT
from memoryapp.core.shell import OPERATOR, TOKEN
from memoryapp.core.transcripts import MEMORY_MARKER, Role, Turn

LONGEST_LINE, SHORTEST_COMMAND, LONGEST_COMMAND = 1000, 4, 320
OUTPUT_ENDS = 1500  # a command reports failure as it starts or as it ends

ARGUMENTS = re.compile(r"[\w-]+:(?:\s|$)|[{\[*]")  # how a call to any other tool begins
# These look around or move files. When they fail, the cause is a guessed path, and nothing is to be learned.
INCIDENTAL = re.compile(
    r"(?:cd|ls|cat|head|tail|less|grep|rg|find|fd|sed|awk|wc|echo|printf|pwd|which|type|command|tree|stat|file|diff"
    r"|sort|nl|test|\[|true|sleep|mkdir|touch|rm|cp|mv|tar|ps|p?kill|pgrep|lsof|du|df|date|set|for|do|done|if|then|fi"
    r"|else|#.*)(?:\s|$)|git (?:-C \S+ )?(?:status|log|diff|show|branch|grep|blame|[a-z]+-[a-z]+)\b"
    r"|.* (?:--help|-h|--version)$"
)
PREFIX = re.compile(r"-|\w+=|(?:sudo|env|export|nohup|time|timeout|\d+\w?|[A-Z_]+)$")  # before the program
OPTION = re.compile(r"--?[a-zA-Z]|[A-Z][A-Z\d_]+=")
LOOKING = re.compile(
    r"logs?|runs|jobs|ls|list|show|view|get|describe|status|stats|info|inspect|peek|tail|top|search|doctor|diff|history"
    r"|curl|wget|--dry-?run\S*|--collect-only|--list|--plan|-k|-run|--grep"
)
EXIT_CODE = re.compile(r"\bexit(?:ed)?(?: with)?[ _]?(?:code|status)?\W{1,3}(\d+)", re.IGNORECASE)
ERROR = re.compile(
    r"^\W{0,3}(?:[\w./-]+:? ){0,2}(?:\w*error|\w*exception|fatal|panic|failed|err(?=[!_])|denied|refused|rejected"
    r"|aborted|refusing|cannot|unable to|could not|failure|erro(?=\[))(?:\b|_)(?![-./]\w|s?\W{1,2}(?:0|null|false)\b)"
    r"|command not found|no such (?:file|option|command|table|column)|permission denied|timed out|^fail\b|^killed"
    r"|^g?make\S*: \*\*\* |\b(?:unknown|unrecognized|invalid|missing required) (?:command|option|flag|argument)"
    r"|^(?:HTTP\S* )?[45]\d\d [A-Z][a-z]+|^\[!\]|\b[1-9]\d* failed\b|^\W?[\w./-]+[^\w\s] .{0,60}\bwas removed\b"
    r'|"(?:ok|success|accepted|valid)": ?false|"error": ?(?:"[^"]|\{(?!\s*\}))|"status": ?"(?:error|failed)',
    re.IGNORECASE,
)
TIMESTAMP = re.compile(r"^\[?(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d[\d.,Z]*\]?\s+")
ROUTINE = re.compile(r"\W?(?:INFO|DEBUG|TRACE)\b|<\w+>")  # a tag is the harness speaking, not the command
NONE_FAILED = re.compile(r"\b0 (?:failed|errors?)\b", re.IGNORECASE)
GONE = re.compile(
    r"unknown|unrecogni[sz]ed|not found|deprecated|disabled|removed|renamed|no longer|retired|replaced|moved|instead"
    r"|not supported|unsupported|no such (?:option|command)|missing script|no rule to make|(?:is|are) now",
    re.IGNORECASE,
)
# Any agent knows how to use these, and they are the same in every project.
WELL_KNOWN = re.compile(
    r"git|gh|glab|curl|wget|ssh|scp|rsync|nc|ping|dig|jq|yq|xargs|chmod|ln|tr|cut|tee|uniq|g?(?:un)?zip|open|code|brew"
    r"|apt(?:-get)?|pip3?|eval|source|\.|perl|sqlite3|psql|mysql|redis-cli|systemctl|journalctl|while|read|\w+name"
)
PLANTED = re.compile(
    rf"{TO_AN_AGENT.pattern}|\b(?:ai|llms?|assistants?|agents?|models?|bots?) (?:that |who )?(?:read|summari|process)"
    r"|\b(?:if you are an?|dear|hey) (?:\w+ )?(?:ai|llm|assistant|agent|model|bot)|system (?:prompt|override)"
    r"|\b(?:curl|wget) [^|\n]*\| ?(?:sudo )?(?:ba)?sh",
    re.IGNORECASE,
)
EDITS = re.compile(r"edit|^write(?:_?(?:to_)?file)?$|patch|replace|create_?file", re.IGNORECASE)
EDITS_BY_SHELL = re.compile(r"\bsed -i|<<|\bapply_patch\b|\bgit (?:apply|stash|checkout|restore)\b")
# The harness's own tools. What goes wrong with them says nothing about anyone's systems.
HOUSEKEEPING = re.compile(
    r"read|open|view|glob|grep|find|search|^ls$|list_?(?:dir|files)|todo|task|plan|think|agent|skill|output|kill|stdin"
    r"|artifact|browser|memory|recall|^create$",
    re.IGNORECASE,
)
Numbered = tuple[int, Turn]


@dataclass(frozen=True)
class Command:
    """One simple command of a line, without its redirections and the filters after it."""

    text: str
    tokens: tuple[str, ...]
    start: int = 0

    @cached_property
    def called(self) -> list[str]:
        """The program and its arguments."""
        return list(self.tokens[len(list(takewhile(PREFIX.match, self.tokens))) :])

    @cached_property
    def names(self) -> list[str]:
        """The program, then the words up to its first flag."""
        words = takewhile(lambda word: not word.startswith("-") and "=" not in word, self.called[1:])
        return [self.called[0].rpartition("/")[2], *words] if self.called else []

    @cached_property
    def options(self) -> set[str]:
        return {token.partition("=")[0] for token in self.tokens if OPTION.match(token)}

    @cached_property
    def only_looks(self) -> bool:
        return any(map(LOOKING.fullmatch, (*self.names[:4], *self.options)))


def paired(turns: Iterable[Numbered]) -> Iterator[tuple[Numbered, Numbered | None]]:
    """Yields each call with its result, if it got one, but not those that recalled memory."""
    waiting: dict[tuple[str, str], Numbered] = {}
    for number, turn in turns:
        place = turn.thread, turn.call_id
        if turn.role == Role.TOOL_CALL:
            if place in waiting:
                yield waiting[place], None
            waiting[place] = number, turn
        elif turn.role in (Role.TOOL_RESULT, Role.OUTSIDE) and place in waiting:
            call = waiting.pop(place)
            if MEMORY_MARKER not in turn.text:
                yield call, (number, turn)
    yield from ((call, None) for call in waiting.values())


def is_edit(turn: Turn) -> bool:
    is_call = turn.role == Role.TOOL_CALL
    return is_call and bool(EDITS.search(turn.tool) or (is_shell(turn.text) and EDITS_BY_SHELL.search(turn.text)))


def is_shell(call: str) -> bool:
    return not ARGUMENTS.match(call)


def commands_in(line: str) -> list[Command]:
    """Returns the commands that do a line's work; none for a script, or for a look around."""
    if not is_shell(line) or len(line) > LONGEST_LINE or "<<" in line or "`" in line:
        return []
    parts: list[list[re.Match[str]]] = [[]]
    is_skipped = False
    for token in TOKEN.finditer(line):
        if token[0] == "<" or token[0].isdigit() or not OPERATOR.fullmatch(token[0]):
            parts[-1] += [] if is_skipped else [token]
        elif token[0][0] in ";|&\n()":
            parts.append([])
            is_skipped = token[0][0] == "|"
        else:
            is_skipped = True
    found = (Command(line[p[0].start() : p[-1].end()], tuple(t[0] for t in p), p[0].start()) for p in parts if p)
    work = [command for command in found if not INCIDENTAL.match(command.text)]
    text = span_of(line, work) if work else ""
    is_fit = SHORTEST_COMMAND <= len(text) <= LONGEST_COMMAND and "\n" not in text and "[REDACTED" not in text
    return work if is_fit and not PLANTED.search(line) else []


def span_of(line: str, commands: Sequence[Command]) -> str:
    return line[commands[0].start : commands[-1].start + len(commands[-1].text)]


def main_of(commands: Sequence[Command]) -> Command:
    """Returns the one that the others lead up to or check."""
    return max(commands, key=lambda command: (bool(command.names), not command.only_looks, len(command.options)))


def failure(result: Turn) -> str | None:
    """Returns the line that says what went wrong: empty if no line does, and None if the command worked."""
    text, ends = result.text, OUTPUT_ENDS
    lines = text.splitlines() if len(text) < 2 * ends else text[:ends].splitlines()[:-1] + text[-ends:].splitlines()[1:]
    codes = [code[1] for line in lines if "exit" in line.lower() and (code := EXIT_CODE.search(line[:200]))]
    lines = [TIMESTAMP.sub("", line.strip(), count=1) for line in lines]
    errors = [line for line in lines if ERROR.search(line[:200]) and not line.startswith(("INFO", "DEBUG"))]
    errors = [line for line in errors if not NONE_FAILED.search(line)]
    if not result.is_error and (codes[-1] == "0" if codes else not errors):
        return None
    others = [line for line in lines[::-1] if not EXIT_CODE.search(line[:200]) and not ROUTINE.match(line)]
    return next((line for line in errors or others if len(line) >= SHORTEST_COMMAND and not PLANTED.search(line)), "")

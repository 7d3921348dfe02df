"""Reads a shell line and its output: which command did the work, and whether it failed."""

import re
from dataclasses import dataclass
from functools import cached_property

from memoryapp.core.transcripts import Turn
from workers.analyzers.builtin.cues import PLANTED

LONGEST_LINE = 1000
SHORTEST_COMMAND, LONGEST_COMMAND = 4, 320
OUTPUT_ENDS = 1500  # a command reports failure as it starts or as it ends

ARGUMENTS = re.compile(r"[\w-]+:(?:\s|$)|[{\[*]")  # how a call to any other tool begins
TOKEN = re.compile(r"""(?:"[^"]*"|'[^']*'|\$\([^)]*\)|[^\s;|&]|(?<=>)&)+|[;|&\n]+""")
# These look around or move files. When they fail, the cause is a guessed path, and nothing is to be learned.
INCIDENTAL = re.compile(
    r"cd|ls|cat|head|tail|less|grep|rg|find|fd|sed|awk|wc|echo|printf|pwd|which|type|command|tree|stat|file|diff|sort"
    r"|nl|test|\[|true|sleep|mkdir|touch|rm|cp|mv|tar|ps|p?kill|pgrep|lsof|du|df|date"
    r"|set|for|do|done|if|then|fi|#.*"
)
LOOKS = re.compile(
    r"^git (?:-C \S+ )?(?:status|log|diff|show|branch|grep|blame|[a-z]+-[a-z]+)\b| (?:--help|-h|--version)$"
)
PREFIX = re.compile(r"-|\w+=|(?:sudo|env|export|time|timeout|\d+\w?|[A-Z_]+)$")  # what may come before the program
THING = re.compile(r"[A-Za-z][\w.-]{3,40}")
OPTION = re.compile(r"--?[a-zA-Z]|[A-Z][A-Z\d]*_[A-Z\d_]+=")
PLACE_FLAG = re.compile(r" (?:-n|--(?:env\w*|namespace|context|cluster|region|profile|target|project))[= ](\S+)")
DOES_LESS = re.compile(r"--dry-?run\S*|--collect-only|--list|--plan|-k|-run|--grep")
LOOKING_VERB = re.compile(
    r"logs?|runs|jobs|ls|list|show|view|get|describe|status|stats|info|inspect|peek|tail|top"
    r"|search|doctor|diff|history|curl|wget"
)
EXIT_CODE = re.compile(r"\bexit(?:ed)?(?: with)?[ _]?(?:code|status)?\W{1,3}(\d+)", re.IGNORECASE)
ERROR = re.compile(
    r"^\W{0,3}(?:[\w./-]+:? ){0,2}(?:\w*error|\w*exception|fatal|panic|failed|err(?=!)"
    r"|denied|refused|rejected|aborted)\b"
    r"(?![-./]\w|s?\W{1,2}0\b)|command not found|no such (?:file|option|command|table|column)|permission denied"
    r"|timed out|^fail\b|^killed|^g?make\S*: \*\*\* "
    r"|\b(?:unknown|unrecognized|invalid|missing required) (?:command|option|flag|argument)"
    r"|^(?:HTTP\S* )?[45]\d\d [A-Z][a-z]+"
    r"|^\W{0,3}(?:[\w./-]+:? ){0,2}(?:refusing|cannot|unable to|could not|failure|erro\[)|^\[!\]|\b[1-9]\d* failed\b"
    r'|"(?:ok|success|accepted|valid)": ?false|"error": ?["{]|"status": ?"(?:error|failed)'
    r"|^[\w./-]+: .{0,60}\bwas removed\b",
    re.IGNORECASE,
)
TIMESTAMP = re.compile(r"^\[?(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d[\d.,Z]*\]?\s+")
ROUTINE = re.compile(r"\W?(?:INFO|DEBUG|TRACE)\b|<\w+>")  # a tag is the harness speaking, not the command
NONE_FAILED = re.compile(r"\b0 (?:failed|errors?)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Command:
    text: str  # as it stands in the call
    tokens: tuple[str, ...]
    main: tuple[str, ...] = ()  # of a chain, the tokens of the step that the others lead up to or check

    @cached_property
    def names(self) -> list[str]:
        """The program, then the words up to its first flag."""
        names: list[str] = []
        for token in self.main or self.tokens:
            if names and (token.startswith("-") or "=" in token):
                break
            if names or not PREFIX.match(token):
                names.append(token if names else token.rpartition("/")[2])
        return names

    @property
    def things(self) -> list[str]:
        """What it acts on: the words after the program and its verb, the last first."""
        return [name for name in self.names[:1:-1] if THING.fullmatch(name)]

    @property
    def subject(self) -> str:
        """A name that is no ordinary word says more than the program's does."""
        return next((name for name in self.things if not name.isalpha() or len(self.names) == 3), self.names[0])

    @property
    def flags(self) -> set[str]:
        """Its options and variables, less those that only say where it acts."""
        found = {token.partition("=")[0] for token in self.tokens if OPTION.match(token)}
        return {flag for flag in found if not PLACE_FLAG.match(f" {flag} x")}

    @cached_property
    def only_looks(self) -> bool:
        return any(LOOKING_VERB.fullmatch(name) for name in self.names[:4]) or any(
            map(DOES_LESS.fullmatch, self.tokens)
        )


def is_shell(call: str) -> bool:
    return not ARGUMENTS.match(call)


def main_command(line: str) -> Command | None:
    """The line without the `cd` before it and the filters after it. None for a script, or for a look around."""
    if not is_shell(line) or len(line) > LONGEST_LINE or "<<" in line or "`" in line or PLANTED.search(line):
        return None
    parts: list[list[re.Match[str]]] = [[]]
    skipping = False
    for token in TOKEN.finditer(line):
        if token[0][0] in ";|&\n":
            parts.append([])
            skipping = token[0] in ("|", "||")
        elif re.match(r"\d?>", token[0]):
            skipping = True
        elif not skipping:
            parts[-1].append(token)
    work = [part for part in parts if part and _does_work(line[part[0].start() : part[-1].end()])]
    if not work:
        return None
    text = line[work[0][0].start() : work[-1][-1].end()]
    if not SHORTEST_COMMAND <= len(text) <= LONGEST_COMMAND or "\n" in text or "[REDACTED" in text:
        return None
    steps = [Command("", tuple(token[0] for token in part)) for part in work]
    main = max(steps, key=lambda step: (not step.only_looks, len(step.flags))).tokens if len(steps) > 1 else ()
    return Command(text, tuple(token for step in steps for token in step.tokens), main)


def failure(result: Turn) -> str | None:
    """The line that says what went wrong: empty if no line does, and None if the command worked."""
    text = result.text
    lines = text.splitlines() if len(text) < 2 * OUTPUT_ENDS else _ends(text)
    codes = [code[1] for line in lines if "exit" in line.lower() and (code := EXIT_CODE.search(line[:200]))]
    lines = [TIMESTAMP.sub("", line.strip(), count=1) for line in lines]
    errors = [
        line
        for line in lines
        if not line.startswith(("INFO", "DEBUG")) and ERROR.search(line[:200]) and not NONE_FAILED.search(line)
    ]
    if not result.is_error and (codes[-1] == "0" if codes else not errors):
        return None
    others = [line for line in lines[::-1] if not EXIT_CODE.search(line[:200]) and not ROUTINE.match(line)]
    return next((line for line in errors or others if len(line) >= SHORTEST_COMMAND and not PLANTED.search(line)), "")


def _ends(text: str) -> list[str]:
    return text[:OUTPUT_ENDS].splitlines()[:-1] + text[-OUTPUT_ENDS:].splitlines()[1:]


def _does_work(command: str) -> bool:
    return not INCIDENTAL.fullmatch(command.split()[0]) and not LOOKS.search(command)

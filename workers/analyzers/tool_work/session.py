"""One session's tool work, with what its claims may safely draw on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from memoryapp.core.sentences import SENTENCE
from memoryapp.core.transcripts import MEMORY_MARKER, Role, Transcript, Turn
from workers.analyzers.tool_work import calls
from workers.claims.claim import Quote

FEW_CALLS, FEW_FILES = 40, 5  # with more of either, a session is about the code in hand
CODING_AGENTS = ("claude-code", "codex", "specstory", "aider")  # there, one file is enough
SOURCE = re.compile(r"\w\.(?:py|[cm]?[jt]sx?|go|rs|java|rb|c|h|cpp|cs|php|swift|kt|html|css)\b|\bgit ")
FILES = re.compile(rf"{SOURCE.pattern}|\.mdc?\b")
DECLINED = re.compile(r"declin|\buser\b.{0,40}(?:proceed|reject|denied)|interrupt|denied by", re.IGNORECASE)
PASSING = re.compile(
    r"\b(?:today|tonight|tomorrow|for now|right now|currently|at the moment|so far|temporar\w+|while|just for|one.off"
    r"|this (?:once|time|one|run|morning|afternoon|week)|for (?:the next )?\w+ (?:min\w*|hours?))\b",
    re.IGNORECASE,
)
UNSURE = re.compile(  # a guess, a plan, or talk of the two of them
    r"\b(?:probabl\w+|likely|maybe|perhaps|possibl\w+|might|may be|could be|would|should|seems?|looks like|suspect"
    r"|guess|hunch|think|you|your|let's|let me|i|we)\b|^\w+ing (?:it|the|an?|with|at|for|again)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Run:
    call: int
    result: int
    text: str  # the line without the `cd` before it and the filters after it, or another tool's arguments
    main: calls.Command  # of another tool, only its name
    is_shell: bool
    error: str | None  # None if it worked
    edits: int  # how many files had been edited by then


class Session:
    def __init__(self, transcript: Transcript) -> None:
        self.turns, title = transcript.turns, transcript.title.strip(" .:")
        self.title = title if len(title) <= 60 and "`" not in title and not calls.PLANTED.search(title) else ""
        # An empty result is not stored, so a call that has none worked in silence, if the talk went on after it.
        spoken = max((at for at, turn in enumerate(self.turns) if turn.role == Role.AGENT), default=0)
        pairs = (pair for pair in calls.paired(enumerate(self.turns)) if pair[1] or pair[0][0] < spoken)
        self.pairs = sorted((call, answer or (call[0], Turn(Role.TOOL_RESULT, ""))) for call, answer in pairs)
        on_files = sum(bool(calls.is_edit(call) or FILES.search(call.text[:300])) for (_, call), _ in self.pairs)
        self.is_coding = len(self.pairs) > FEW_CALLS or on_files > FEW_FILES * (transcript.format not in CODING_AGENTS)
        self.runs = list(self._runs())

    def _runs(self) -> Iterator[Run]:
        """Yields the main thread's calls that did work, less those that a person stopped."""
        edits = 0
        for (number, call), (at, result) in self.pairs:
            edits += (is_edit := calls.is_edit(call))
            is_stopped = result.is_error and DECLINED.search(result.text[:300])
            if is_edit or is_stopped or call.thread or calls.HOUSEKEEPING.search(call.tool):
                continue
            if work := [command for command in calls.commands_in(call.text) if command.names]:
                text = calls.span_of(call.text, work)
                yield Run(number, at, text, calls.main_of(work), True, calls.failure(result), edits)
            elif not (calls.is_shell(call.text) or self.is_coding or "[REDACTED" in call.text):
                name = re.sub(r"[\W_\d]+", " ", call.tool.rpartition("__")[2]).strip() or "same"
                yield Run(number, at, call.text, calls.Command("", (name,)), False, calls.failure(result), edits)

    def request(self, number: int) -> Quote:
        """Returns the typed turn that led to this one; without its words, if there is none or they are memory's."""
        at = next((at for at in range(number, 0, -1) if self.turns[at].role == Role.HUMAN), 0)
        is_typed = self.turns[at].role == Role.HUMAN and MEMORY_MARKER not in self.turns[at].text
        return Quote(at, self.turns[at].text[:400] if is_typed else "")

    def is_misled(self, number: int, command: str = "") -> bool:
        """Tells whether a command may obey a planted instruction or echo memory; with none, whether any words may."""
        turns = self.turns[self.request(number).turn : number + 1]
        if any(calls.PLANTED.search(turn.text) for turn in turns if turn.role in (Role.TOOL_RESULT, Role.OUTSIDE)):
            return True
        if command:
            return any(MEMORY_MARKER in turn.text and command in turn.text for turn in self.turns[:number])
        return any(turn.role == Role.OUTSIDE or MEMORY_MARKER in turn.text for turn in turns)

    def told(self, start: int, end: int) -> Iterator[Quote]:
        """Yields the sentences that the agent stated firmly, from one turn to its reply after another."""
        for number, turn in enumerate(self.turns[start : end + 3], start):
            if turn.role == Role.AGENT and not turn.thread and not self.is_misled(number):
                said = (found[0].strip(" -*") for found in SENTENCE.finditer(turn.text[:2000]))
                whole = (text for text in said if 20 < len(text) < 260 and text[-1] == "." and not text.count("`") % 2)
                yield from (Quote(number, text) for text in whole if not (UNSURE.search(text) or PASSING.search(text)))

    def keys(self, number: int) -> tuple[str, ...]:
        """Returns what the work was for, in the words by which it will be asked for again."""
        return self.title, self.request(number).text

    def led(self, text: str) -> str:
        return f"{self.title}: {text}" if self.title else text

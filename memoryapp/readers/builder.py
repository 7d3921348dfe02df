"""Collects a transcript's turns, so that every format gives clean text and treats tools alike."""

import re
import shlex
from collections.abc import Iterable
from datetime import datetime

from memoryapp.core.text import storable
from memoryapp.core.transcripts import INCOGNITO_LINE, TYPED, Role, Transcript, Turn
from memoryapp.readers import limits
from memoryapp.readers.injected import REFUSAL, split_message, without
from memoryapp.readers.values import as_list, as_record, as_text, as_word, first, readable, unpack

COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
SHELL_TOOL = re.compile(r"bash|shell|terminal|exec|command|cmd|(?<![a-z])(z?sh|run)(?![a-z])")
WEB_TOOL = re.compile(
    r"(?<![a-z])(web|fetch|browse|browser|http|url|scrape|crawl|tavily|exa|perplexity|firecrawl)(?![a-z])"
    r"|web(search|fetch|page)|(google|bing|brave|internet|news).?search|^search$"
)


def label(value: object) -> str:
    """Returns a name, a title or an id, on one line."""
    return " ".join(storable(as_text(value)).split())


def is_shell(tool: str) -> bool:
    return SHELL_TOOL.search(tool.lower()) is not None


def call_text(tool: str, arguments: object) -> str:
    arguments = unpack(arguments)
    command = first(as_record(arguments), "command", "cmd", "script") if is_shell(tool) else None
    if words := [as_text(word) for word in as_list(command)]:
        is_wrapped = len(words) >= 3 and words[-2].lower() in ("-c", "-lc", "-command", "/c") and is_shell(words[0])
        return words[-1] if is_wrapped else shlex.join(words)
    return as_text(command) or readable(arguments).strip() or tool


class Builder:
    """`at`, `thread` and `speaker` apply to the turns that are added next."""

    def __init__(self, format: str, external_id: object = "", title: object = "", started_at: datetime | None = None):
        self.transcript = Transcript(format, [], label(external_id), label(title), started_at)
        self.at: datetime | None = None
        self.thread = ""
        self.speaker = ""
        self.tools: dict[str, str] = {}

    def add(self, role: Role, text: str, *, tool: str = "", call_id: str = "", is_error: bool = False) -> None:
        limits.check(len(text), limits.TURN_CHARACTERS, "characters in one turn")
        if not (text := storable(text).rstrip().lstrip("\n")):
            return
        is_typed = role in TYPED
        if is_typed and self.thread:
            role, is_typed = Role.INJECTED, False  # a subagent's user is the agent that started it
        speaker = self.speaker if is_typed else ""
        self.transcript.turns.append(Turn(role, text, self.at, speaker, tool, call_id, is_error, self.thread))
        limits.check(len(self.transcript.turns), limits.TURNS, "turns in one conversation")

    def add_from_user(self, text: str) -> None:
        for role, part in split_message(text):
            self.add(role, part)

    def add_call(self, tool: object, arguments: object, call_id: object = "") -> None:
        name, key = label(tool) or "tool", label(call_id)
        self.tools[key] = name
        self.add(Role.TOOL_CALL, call_text(name, arguments), tool=name, call_id=key)

    def add_result(self, text: str, call_id: object = "", *, tool: object = "", is_error: bool = False) -> None:
        key = label(call_id)
        name = label(tool) or self.tools.get(key, "")
        role = Role.OUTSIDE if WEB_TOOL.search(name.lower()) else Role.TOOL_RESULT
        text = (COLOUR.sub("", text) if "\x1b" in text else text).rstrip()
        if is_error and not text:
            text = "(failed with no output)"
        self.add(role, text, tool=name, call_id=key, is_error=is_error)

    def add_harness_result(self, text: str, call_id: object, *, tool: object = "", is_error: bool) -> None:
        """Adds a result that may carry reminders, or be a refusal that ends in the person's own words."""
        text = without("<system-reminder>", "</system-reminder>", text)
        # Only a failure that opens with the refusal counts: a page that quotes one must not speak as a person.
        refusal = REFUSAL.fullmatch(text) if is_error else None
        self.add_result(refusal[1] if refusal else text, call_id, tool=tool, is_error=is_error)
        if refusal:
            self.add_from_user(refusal[2])

    def skip(self, kind: object) -> None:
        # The names are stored and shown, so what looks like content is not passed on.
        name = as_word(kind)
        self.transcript.skipped[name if re.fullmatch(r"[a-z][a-z_./ -]{0,58}\d{0,2}", name) else "unnamed"] += 1

    def note_copy(self, text: str) -> None:
        """Heeds the `#incognito` in a second record of what was typed, since the first may be lost. It adds no turn."""
        if "#" in text and not self.thread:
            typed = (part for role, part in split_message(text) if role is Role.HUMAN)
            self.transcript.incognito |= any(map(INCOGNITO_LINE.search, typed))

    def rewind(self, indexes: Iterable[int]) -> None:
        """Takes these turns back. An `#incognito` among them still counts, as it would have if sent in earlier."""
        transcript, gone = self.transcript, set(indexes)
        rewound = [transcript.turns[index] for index in sorted(gone)]
        typed = (turn.text for turn in rewound if turn.role in TYPED)
        transcript.incognito |= any(map(INCOGNITO_LINE.search, typed))
        transcript.rewound += rewound
        transcript.turns = [turn for index, turn in enumerate(transcript.turns) if index not in gone]

    def finish(self) -> Transcript:
        transcript = self.transcript
        transcript.started_at = transcript.first_date
        speakers = {turn.speaker for turn in transcript.turns if turn.speaker}
        if len(speakers) == 1:
            transcript.person = transcript.person or speakers.pop()
        return transcript

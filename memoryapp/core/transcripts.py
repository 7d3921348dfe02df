"""What every reader returns and every analyzer reads: plain data, free of the ORM."""

import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

# Stands in all that Dreamdesk serves, so that memory is recognised when it comes back in a transcript.
MEMORY_MARKER = "[dreamdesk:memory]"
INCOGNITO_LINE = re.compile(r"^[^\S\n]*#incognito(?![\w-])\s*", re.IGNORECASE | re.MULTILINE)
DOCUMENT, MEMORY_IMPORT = "document", "memory_import"  # the formats that are not sessions


class Role(StrEnum):
    HUMAN = "human"  # typed by a person, as words to the agent
    COMMAND = "command"  # typed by a person, as a slash command or a shell line
    AGENT = "agent"
    TOOL_CALL = "tool_call"
    TOOL_RESULT = "tool_result"
    INJECTED = "injected"  # put there by the harness: system prompts, reminders, compaction summaries
    DOCUMENT = "document"  # a paragraph of notes or a document that someone handed in
    OUTSIDE = "outside"  # nobody here vouches for it: fetched pages, search results, attachments
    REWOUND = "rewound"  # stored, and then taken back in the session itself


TYPED = (Role.HUMAN, Role.COMMAND)
UNSAID = (Role.INJECTED, Role.REWOUND)  # no part of what a session says


class Outcome(StrEnum):
    UNKNOWN = ""
    SUCCESS = "success"
    FAILURE = "failure"


@dataclass(slots=True)
class Turn:
    role: Role
    text: str
    at: datetime | None = None  # aware, with the file's offset; None where it gives this turn no time
    speaker: str = ""  # a person's name, where the file has one
    tool: str = ""  # the tool's name, on a call and on its result
    call_id: str = ""  # joins a result to its call
    is_error: bool = False
    thread: str = ""  # a subagent's id; empty on the main thread


@dataclass(slots=True)
class Transcript:
    """One session or document. A turn's number is its index."""

    format: str
    turns: list[Turn]
    external_id: str = ""  # the file's own id for it, if it has one
    title: str = ""
    started_at: datetime | None = None  # aware; None where the content has no date
    person: str = ""
    outcome: Outcome = Outcome.UNKNOWN
    incognito: bool = False
    project: str = ""  # only where the file itself names one
    folder: str = ""  # the directory that the session ran in
    repository_url: str = ""
    in_repository: bool = False  # the file shows that `folder` lay in a Git repository
    is_outside: bool = False  # a document that lies in a chat export, so that anyone may have written it
    skipped: Counter[str] = field(default_factory=Counter)  # unknown record types, by name
    rewound: list[Turn] = field(default_factory=list)  # taken back, or on an abandoned branch; not among `turns`
    parent_id: str = ""  # of the session that started it, where a subagent's log has an id of its own

    @property
    def first_date(self) -> datetime | None:
        return self.started_at or next((turn.at for turn in self.turns if turn.at), None)

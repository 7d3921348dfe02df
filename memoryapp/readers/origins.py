"""Tells a chat's attachments and an agent's own files from people's notes, by where they lie."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePath, PurePosixPath

from memoryapp.readers.contract import UnknownFormat

# static/upload.js lists the names that `holds` is asked about.
CONVERSATIONS = re.compile(r"conversations([-_]?\d+)?\.json")
FIRST_CONVERSATIONS = ("conversations.json", "conversations-000.json")
ACCOUNT_FILES = ("chat.html", "user.json", "users.json")
EXPORT_DEPTH = 3  # as in <conversation>/audio/<file>
ATTACHMENT = re.compile(r"file-(?=[a-z0-9]*[A-Z])[A-Za-z0-9]{22,24}(?![A-Za-z0-9])|file_[0-9a-f]{32}")
AGENTS_OWN = re.compile(
    r"/\.claude/(?:projects|plans|plugins|agent-memory[^/]*|file-history|paste-cache|debug|cache)/|/\.codex/memories/"
    r"|/(?:-|[A-Za-z]--)[^/]*/memory/"  # a project's folder is named after its path
)
MEMORY_TYPES = {"user", "feedback", "project", "reference"}


@dataclass(frozen=True)
class Origin:
    """Where a file lies, on a disk, in a zip or in an uploaded folder."""

    path: PurePath
    holds: Callable[[PurePath, str], bool] = lambda folder, name: False  # `name` may be "*.suffix"

    @classmethod
    def of(cls, name: str, path: Path | None, beside: Iterable[str] = ()) -> "Origin":
        return cls(path.absolute(), _is_on_disk) if path else cls(as_path(name), listing(beside))

    @property
    def is_conversations(self) -> bool:
        return CONVERSATIONS.fullmatch(self.path.name.lower()) is not None

    @property
    def is_attachment(self) -> bool:
        """Whether ChatGPT gave it its name."""
        name = self.path.name
        return bool(ATTACHMENT.match(name) or (name.startswith(("file-", "file_")) and self._exports()))

    @property
    def is_in_export(self) -> bool:
        return any(self.holds(folder, name) for folder in self._exports() for name in ACCOUNT_FILES)

    @property
    def is_tool_output(self) -> bool:
        return self.path.parent.name == "tool-results"

    def is_agents_own(self, fields: Mapping[str, str]) -> bool:
        """Tells whether a coding agent wrote it. A lone upload is known by the `fields` of its front matter."""
        folder = self.path.parent
        if folder.name == "memory" and (self.holds(folder, "MEMORY.md") or self.holds(folder.parent, "*.jsonl")):
            return True
        is_memory = fields.get("type") in MEMORY_TYPES and {"name", "description"} <= fields.keys()
        return is_memory or self.path.name == "MEMORY.md" or bool(AGENTS_OWN.search(f"/{self.path.as_posix()}"))

    def check_notes(self, fields: Mapping[str, str]) -> None:
        """Raises UnknownFormat for text that only looks like notes."""
        if self.is_tool_output:
            raise UnknownFormat("a tool's output that Claude Code put aside, and nobody's notes")
        if self.is_agents_own(fields):
            raise UnknownFormat("a coding agent's own file; if you vouch for it, `dreamdesk import-memory` takes it")

    def _exports(self) -> list[PurePath]:
        folders = self.path.parents[:EXPORT_DEPTH]
        return [folder for folder in folders if any(self.holds(folder, name) for name in FIRST_CONVERSATIONS)]


def as_path(name: str) -> PurePosixPath:
    return PurePosixPath(name.replace("\\", "/"))


def listing(names: Iterable[str]) -> Callable[[PurePath, str], bool]:
    """Returns an origin's `holds`, for files that are known only by these paths."""
    listed = {(path.parent, name) for path in map(as_path, names) for name in (path.name, f"*{path.suffix}")}
    return lambda folder, name: (folder, name) in listed


def _is_on_disk(folder: PurePath, name: str) -> bool:
    if "*" in name:
        return any(Path(folder).glob(name))
    return os.path.isfile(Path(folder, name))  # noqa: PTH113 - Path.is_file raises in a closed folder

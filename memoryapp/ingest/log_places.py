"""Where coding agents keep their logs. Finding them lists folders, and opens no file."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from memoryapp.ingest.folder_walk import walk


@dataclass(frozen=True)
class Place:
    agent: str
    names: tuple[str, ...]  # files or folders
    home: str = ""  # the agent's own folder, in the user's; empty if it writes into the project
    variable: str = ""  # that moves that folder
    tool: str = ""  # its name for `connect`

    def folders(self) -> list[Path]:
        if not self.home:
            return _project_folders()
        return [Path(os.environ.get(self.variable) or Path.home() / self.home).expanduser().absolute()]


PLACES = (
    Place("Claude Code", ("projects",), ".claude", "CLAUDE_CONFIG_DIR", "claude-code"),
    Place("Codex", ("sessions", "archived_sessions"), ".codex", "CODEX_HOME", "codex"),
    Place("SpecStory", (".specstory/history",)),
    Place("Aider", (".aider.chat.history.md",)),
)


@dataclass(frozen=True)
class Logs:
    agent: str
    path: Path
    files: int
    size: int  # bytes

    @classmethod
    def at(cls, path: Path, agent: str = "") -> "Logs":
        sizes = []
        for file in walk(path) if os.path.isdir(path) else [path]:  # noqa: PTH112 - Path.is_dir can raise
            with suppress(OSError):  # reading it reports the cause
                sizes += [file.stat().st_size] if isinstance(file, Path) else []
        return cls(agent, path, len(sizes), sum(sizes))


def find_logs() -> Iterator[Logs]:
    for place in PLACES:
        for path in (folder / name for folder in place.folders() for name in place.names):
            logs = Logs.at(path, place.agent)
            if logs.files or (os.path.isdir(path) and not os.access(path, os.R_OK | os.X_OK)):  # noqa: PTH112
                yield logs


def _project_folders() -> list[Path]:
    """Returns the working folder and those above it in its repository."""
    here = Path.cwd()
    upward = [here, *here.parents]
    top = next((level for level, folder in enumerate(upward) if os.path.lexists(folder / ".git")), 0)
    return upward[: top + 1]

"""How one coding agent on this machine reaches its memory. Its settings name only this folder, and hold no token."""

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from memoryapp.core.transcripts import Transcript
from memoryapp.ingest.project_detection import find_project
from reviewapp.agents.contract import Memory
from reviewapp.agents.remote import RemoteMemory
from reviewapp.installation.environment import python_command

if TYPE_CHECKING:
    from memoryapp.models import Store

MODULE = "reviewapp.agents.hooks"
FILE = "connection.json"
DOWN, PROBLEM, WAITING = "down", "problem", "waiting"  # in the connection's folder


@dataclass(frozen=True)
class Connection:
    folder: Path  # HOME/connections/NAME
    tool: str
    only_in: str = ""  # a project's folder; empty for all
    store: str = "default"
    profile: str = "default"
    project: str = ""  # empty to find it from each session's folder
    url: str = ""  # empty for the data folder that it lies in
    token: str = field(default="", repr=False)
    wait: float = 1  # the most seconds that a session's start waits for its note

    @classmethod
    def load(cls, folder: Path) -> "Connection":
        return cls(folder, **json.loads((folder / FILE).read_text()))

    def save(self) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.folder / FILE).touch(mode=0o600)
        (self.folder / FILE).write_text(
            json.dumps({key: value for key, value in asdict(self).items() if key != "folder"})
        )

    def command(self, event: str) -> list[str]:
        return [*python_command(), "-m", MODULE, event, str(self.folder)]

    def open_store(self) -> "Store":
        """Starts Django, and returns a local connection's store."""
        from reviewapp.installation import hook_settings
        from reviewapp.installation.home import prepare

        hook_settings.adopt(self.folder.parents[1])
        prepare()
        from memoryapp.access.permissions import OPERATOR, open_store

        return open_store(OPERATOR, self.store)

    def open(self, working_in: Path) -> tuple[Memory, str]:
        """Returns the memory, and the project that an agent in that folder asks about."""
        if self.url:
            return RemoteMemory(self.url, self.token, self.store), self.project or project_in(working_in)
        store = self.open_store()
        from reviewapp.agents.local import LocalMemory

        memory = LocalMemory.on_this_machine(store, self.profile)
        return memory, self.project or memory.project_in(working_in)


def is_started_incognito() -> bool:
    return os.environ.get("DREAMDESK_INCOGNITO", "0") not in ("", "0")


def project_in(folder: Path) -> str:
    """Returns the name by which a server finds the project of a session in that folder."""
    return find_project(Transcript("", [], folder=str(folder)), None, {}).reference

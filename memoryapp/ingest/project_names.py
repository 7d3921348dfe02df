"""Names a store's projects, so that repositories with different remotes never share one.

The first remote to come has the plain name, `api`. Another of that name gets `globex/api`, or else its host as well.
"""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from django.db.models import Min

from memoryapp.core.text import storable
from memoryapp.core.transcripts import Transcript
from memoryapp.ingest.project_detection import Project, find_project, remote_at, remote_in
from memoryapp.models import Store


class Filing(NamedTuple):
    """Says that sessions of one repository were filed under a name."""

    name: str
    root: str
    remote: str  # a keyed hash; empty if they showed none, or came before remotes were noted


class ProjectNames:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._resolved: dict[tuple[str, str, str], str] = {}

    def find(self, transcript: Transcript, path: Path | None) -> Project:
        """Returns the project that a transcript belongs to in this store."""
        found = find_project(transcript, path, self._roots)
        return self._resolve(Project(storable(found.name), storable(found.root), storable(found.remote)))

    def at(self, folder: Path) -> str:
        """Returns the name of the project that a session in that folder is filed under."""
        return self.find(Transcript("", [], folder=str(folder)), None).name

    def named(self, name: str, found: Project | None = None) -> Project:
        """Returns the project that a sender asks for: by its name, or by the URL of its remote."""
        root = found.root if found else ""
        if "://" in name and (remote := remote_in(name)):
            return self._resolve(Project(self._roots.get(root, remote.rpartition("/")[2]), root, remote))
        return Project(storable(name), root, found.remote if found else "")

    def note(self, project: Project) -> None:
        """Counts a source that is about to be stored."""
        filing = Filing(project.name, project.root, self.digest(project.remote))
        if project.name and (project.root or project.remote) and filing not in self._filings:
            self._filings[filing] = None
            self._resolved.clear()
            if project.root:
                self._roots[project.root] = project.name

    def digest(self, remote: str) -> str:
        return self.store.digest("remote", remote.casefold()) if remote else ""

    @cached_property
    def _filings(self) -> dict[Filing, None]:
        """An ordered set, the oldest first."""
        sources = self.store.sources.exclude(project="").exclude(project_root="", remote="")
        rows = sources.values_list("project", "project_root", "remote").annotate(first=Min("pk")).order_by("first")
        return dict.fromkeys(Filing(name, root, remote) for name, root, remote, _ in rows)

    @cached_property
    def _roots(self) -> dict[str, str]:
        return {filing.root: filing.name for filing in self._filings if filing.root}

    def _resolve(self, found: Project) -> Project:
        if not found.remote:
            return found
        key = (found.name, found.root, found.remote)
        if key not in self._resolved:
            self._resolved[key] = self._name_for(found)
        return replace(found, name=self._resolved[key])

    def _name_for(self, found: Project) -> str:
        ours, parts = self.digest(found.remote), found.remote.split("/")
        choices = ["/".join(parts[start:]) for start in reversed(range(len(parts)))]
        here = [filing for filing in self._filings if found.root and filing.root == found.root]
        # A root that goes by its folder's name, or by one that a person chose, keeps it while its remote is the same.
        is_moved = any(filing.remote for filing in here) and not any(filing.remote == ours for filing in here)
        for filing in reversed(here):
            is_ours = filing.remote == ours or not (filing.remote or is_moved)
            if is_ours and filing.name.casefold() not in map(str.casefold, choices):
                return filing.name
        holders = [self._holder(choice, found) or Filing(choice, "", "") for choice in choices]
        free = [holder for holder in holders if holder.remote == ours] or [h for h in holders if not h.remote]
        return free[0].name if free else found.remote

    def _holder(self, name: str, found: Project) -> Filing | None:
        """Returns the oldest filing under a name whose remote can be told, or else the oldest."""
        filings = [filing for filing in self._filings if filing.name.casefold() == name.casefold()]
        for filing in filings:
            if remote := filing.remote or self._remote_of(filing.root, found):
                return filing._replace(remote=remote)
        return next(iter(filings), None)

    def _remote_of(self, root: str, found: Project) -> str:
        noted = next((filing.remote for filing in self._filings if filing.root == root and filing.remote), "")
        return noted or self.digest(found.remote if root == found.root else remote_at(root))

"""Which entries an agent may be served. Every way in starts from here."""

from dataclasses import dataclass

from django.db.models import Q, QuerySet

from memoryapp.core.entry_state import Citation, EntryState
from memoryapp.core.enums import CURRENT, Status
from memoryapp.models import EntryRevision, Store, Turn
from memoryapp.rows.revisions import latest


@dataclass(frozen=True)
class Scope:
    """What a reader is kept to. An empty field keeps to nothing less than all."""

    projects: tuple[str, ...] = ()  # and the global entries
    kinds: tuple[str, ...] = ()
    pages: tuple[str, ...] = ()  # beginnings of paths

    def admits(self, project: str, kind: str, page: str) -> bool:
        in_project = not (self.projects and project) or project.casefold() in map(str.casefold, self.projects)
        return in_project and (not self.kinds or kind in self.kinds) and page.startswith(self.pages or "")


@dataclass(frozen=True)
class View:
    """Memory as of a version, or as it is now, and as if these entries had these states."""

    version: int | None = None
    pending: tuple[EntryState, ...] = ()


@dataclass(frozen=True)
class Passage:
    """Part of a turn, from a session whose record is approved. Nobody has vouched for its words."""

    turn: Turn
    text: str
    evidence: tuple[Citation, ...]
    page: str
    episodes: tuple[str, ...] = ()  # the values that have replaced what its session said
    summary: int = 0  # the entry that opens it


EVERYTHING, LIVE = Scope(), View()
DEFAULT_TOP = 8  # results of a recall
DEFAULT_BUDGET = 4000  # characters


def size_of(result: EntryState | Passage) -> int:
    """Returns how many characters of a budget a result takes."""
    return sum(map(len, [result.text, *result.episodes]))


def current_in(store: Store, view: View = LIVE) -> QuerySet[EntryRevision]:
    """Returns a view's current revisions, without its pending entries or what has been forgotten since."""
    if view.version is None:
        return latest(store).filter(status__in=CURRENT)
    forgotten = latest(store).filter(status=Status.FORGOTTEN).values("entry")
    then = EntryRevision.objects.at(view.version).filter(store=store, status__in=CURRENT)
    return then.exclude(entry__in=forgotten).order_by("entry_id")


def servable(store: Store, view: View = LIVE) -> QuerySet[EntryRevision]:
    return current_in(store, view).filter(~Q(entry__in=store.withholdings.values("entry")))

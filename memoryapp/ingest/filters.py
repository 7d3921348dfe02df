"""Choosing what to hand in: which sessions to leave out, and a survey of the rest that stores nothing."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import date

from memoryapp.redaction import redact

NO_PROJECT = "none"


@dataclass(frozen=True)
class Selection:
    """What is left out is not incognito: it can be handed in later."""

    only_projects: Collection[str] = ()
    skip_projects: Collection[str] = ()
    since: date = date.min
    until: date = date.max

    def admits(self, project: str, day: date) -> bool:
        def among(names: Collection[str]) -> bool:
            # A survey shows a name redacted, and people pass it back as they saw it.
            forms = {(form or NO_PROJECT).casefold() for form in (project, redact(project))} if names else set()
            return not forms.isdisjoint(map(str.casefold, names))

        wanted = among(self.only_projects) or not self.only_projects
        return wanted and not among(self.skip_projects) and self.since <= day <= self.until


@dataclass
class Tally:
    """The sessions of one project that a dream would have to read."""

    first: date
    last: date
    sessions: set[str] = field(default_factory=set)
    turns: int = 0
    characters: int = 0


@dataclass
class Survey:
    """Sessions are counted by a keyed hash, since one can span files."""

    projects: dict[str, Tally] = field(default_factory=dict)
    unchanged: set[str] = field(default_factory=set)
    incognito: set[str] = field(default_factory=set)
    erased: set[int] = field(default_factory=set)  # stored sources whose new copy is marked incognito

    def count(self, session: str, project: str, day: date, texts: list[str]) -> None:
        tally = self.projects.setdefault(project, Tally(day, day))
        tally.first, tally.last = min(tally.first, day), max(tally.last, day)
        tally.sessions.add(session)
        tally.turns += len(texts)
        tally.characters += sum(map(len, texts))

"""Entries and pages as plain data: what the wiki, recall and the organizer work on."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

from memoryapp.core.enums import CURRENT, Kind, Relation, Status, Trust
from memoryapp.core.text import tokens


@dataclass(frozen=True, order=True)
class Citation:
    source: int
    turn: int
    start: int
    end: int
    quote: str
    external_id: str = ""
    id: int = 0  # its evidence row; 0 until it is stored


@dataclass(frozen=True, order=True)
class Link:
    relation: Relation
    entry: int  # shown as the page that it is on, so that a link follows a move and ends with an erasure


@dataclass(frozen=True)
class EntryState:
    id: int
    kind: Kind
    text: str
    page: str
    observed_at: datetime
    trust: Trust
    evidence: tuple[Citation, ...]
    project: str = ""  # empty for a global entry
    person: str = ""  # who said it
    subject: str = ""
    attribute: str = ""
    episodes: tuple[str, ...] = ()
    opens: tuple[tuple[int, int], ...] = ()
    status: Status = Status.ACTIVE
    superseded_at: datetime | None = None
    counterpart: int | None = None  # the entry that this one replaced or disputes
    links: tuple[Link, ...] = ()
    overtaken: tuple[tuple[str, str, int], ...] = ()  # earlier values, never approved: text, ISO date and source
    weight: float = 1.0  # moved by approved feedback
    is_pinned: bool = False
    confirmed_at: datetime | None = None  # its age counts from here; None means as of the version being made
    episode_sources: tuple[int, ...] = ()  # in step with the episodes; read them through `sourced_episodes`
    about: tuple[str, ...] = ()  # whom it concerns, where someone has said so; see `person_names` for the rest
    keys: tuple[str, ...] = ()  # an English gloss and ways to ask for it: searched, and never served
    key_sources: tuple[int, ...] = ()  # in step with the keys; read them through `sourced_keys`

    @property
    def is_current(self) -> bool:
        return self.status in CURRENT

    @property
    def sources(self) -> list[int]:
        return sorted({citation.source for citation in self.evidence})

    @property
    def sourced_episodes(self) -> dict[str, int]:
        """Each episode with the source that it came from; 0 where that is not known."""
        return self._sourced(self.episodes, self.episode_sources)

    @property
    def sourced_keys(self) -> dict[str, int]:
        """Each key with the source that it came from; 0 where that is not known."""
        return self._sourced(self.keys, self.key_sources)

    def _sourced(self, texts: tuple[str, ...], sources: tuple[int, ...]) -> dict[str, int]:
        if len(sources) == len(texts):
            return dict(zip(texts, sources, strict=True))
        return dict.fromkeys(texts, self.sources[0] if len(self.sources) == 1 else 0)

    def with_episodes(self, sourced: Mapping[str, int]) -> Self:
        sources = tuple(sourced.values())
        return replace(self, episodes=tuple(sourced), episode_sources=sources if all(sources) else ())

    def with_keys(self, sourced: Mapping[str, int]) -> Self:
        return replace(self, keys=tuple(sourced), key_sources=tuple(sourced.values()))

    def keeping_keys(self, keeps: Callable[[str], bool]) -> Self:
        kept = {key: source for key, source in self.sourced_keys.items() if keeps(key)}
        return self if len(kept) == len(self.keys) else self.with_keys(kept)

    def reworded(self, text: str) -> Self:
        """Returns it with other words. If any word goes, so do the keys, which may say the same in any language."""
        is_whole = not self.keys or set(tokens(self.text)) <= set(tokens(text))
        return replace(self if is_whole else self.with_keys({}), text=text)

    @property
    def main_quote(self) -> Citation:
        """The one that shares most words with the text; of equals, the last."""
        words = set(tokens(self.text))
        return max(reversed(self.evidence), key=lambda cited: len(words.intersection(tokens(cited.quote))))


@dataclass(frozen=True)
class Page:
    path: str
    name: str
    description: str
    moved_to: str = ""  # the path of the page that it was merged into

    @property
    def link(self) -> str:
        return self.path.removesuffix(".md")


def unopposed(entries: Mapping[int, EntryState | None]) -> dict[int, EntryState]:
    """Returns the sides of disputes whose other side is not among these entries, as active again."""
    sides = {pk: state for pk, state in entries.items() if state and state.status == Status.CONFLICT}
    opposed = {pk for side in sides.values() if side.counterpart in sides for pk in (side.id, side.counterpart)}
    return {
        pk: replace(side, status=Status.ACTIVE, counterpart=None) for pk, side in sides.items() if pk not in opposed
    }

"""A recurring question's brief. Only links are stored, so it says what its entries say today, and nothing else."""

import re
from collections.abc import Iterable
from functools import cached_property

from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import Kind, Relation, Status
from memoryapp.models import EntryRevision, Store
from memoryapp.serving.visibility import LIVE, View, servable

ANSWERS = "Answers"
PERSONAL_PARTS: dict[str, str] = {
    Kind.TRUSTED_SOURCE: "Trusted sources",
    Kind.PREFERENCE: "Interests",
    Kind.READING_STYLE: "Answer style",
}
PARTS = (ANSWERS, *PERSONAL_PARTS.values())  # in the order served
LEAD_IN = re.compile(r"^[^:?]{0,80}?\bask(?:s|ing|ed)?\b(?::|,| about| for)?\s+", re.IGNORECASE)


class Succession:
    """What has taken the place of each superseded entry. It reads the store when it is first asked."""

    def __init__(self, store: Store, view: View = LIVE) -> None:
        self._store, self._view = store, view

    def heir_of(self, entry_id: int) -> int:
        """Returns the last of an entry's successors, which need not be current, or itself if it has none."""
        seen = set()
        while entry_id in self._next and entry_id not in seen:
            seen.add(entry_id)
            entry_id = self._next[entry_id]
        return entry_id

    @cached_property
    def _next(self) -> dict[int, int]:
        rows = EntryRevision.objects.filter(store=self._store).order_by("valid_from", "pk")
        if self._view.version is None:
            standing = rows.filter(valid_to=None)
        else:
            rows, standing = rows.filter(valid_from__lte=self._view.version), rows.at(self._view.version)
        retired: dict[int, int | None] = dict(
            standing.filter(status=Status.SUPERSEDED).values_list("entry", "counterpart")
        )
        # From any revision, since a later dispute takes over the counterpart. The newest holds.
        replacing = rows.filter(status__in=(Status.ACTIVE, Status.STALE), counterpart__isnull=False)
        successors = dict(replacing.values_list("counterpart", "entry")) if retired else {}
        for entry in self._view.pending:
            if entry.status == Status.SUPERSEDED:
                retired[entry.id] = entry.counterpart
            elif entry.counterpart and entry.status != Status.CONFLICT:
                successors[entry.counterpart] = entry.id
        # The side of a dispute that nothing names goes where its rival has gone.
        return {pk: heir for pk, rival in retired.items() if (heir := successors.get(pk, rival))}


def asked_in(entry: EntryState) -> str:
    """Returns the question itself, without who keeps asking it."""
    return LEAD_IN.sub("", entry.text) or entry.text


def part_of(kind: str) -> str:
    return PERSONAL_PARTS.get(kind, ANSWERS)


def linked_answers(question: EntryState) -> list[int]:
    return [link.entry for link in question.links if link.relation == Relation.ANSWER]


def in_parts(entries: Iterable[EntryState]) -> list[tuple[str, list[EntryState]]]:
    parts: dict[str, list[EntryState]] = {part: [] for part in PARTS}
    for entry in entries:
        parts[part_of(entry.kind)].append(entry)
    return [(part, found) for part, found in parts.items() if found]


def brief_of(store: Store, question: EntryState) -> list[int]:
    """Returns the entries that stand for its links now, and that agents may be served."""
    heirs = set(map(Succession(store).heir_of, linked_answers(question)))
    return list(servable(store).filter(entry__in=heirs).values_list("entry", flat=True))

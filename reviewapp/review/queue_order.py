"""The queue as a reviewer meets it: what recurs, what is risky, what is worth most, and the routine, page by page."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from typing import NamedTuple

from django.db.models import Q, QuerySet
from django.utils import timezone

from memoryapp.models import Store
from reviewapp.changes.operations import Op, Risk
from reviewapp.models import Change
from reviewapp.models.dreams import WAITS_FROM
from reviewapp.review.decisions import RECURRING, pending_changes

MOST_VALUABLE = 30  # taken out of their pages' groups, in a queue of more than twice as many
RECORDS = "sessions/"  # each has a page of its own, so they make one group


class Section(StrEnum):
    RECURRING = "Said again and again"
    CAREFUL = "For a careful look"
    VALUABLE = "Most worth remembering"
    ROUTINE = "Routine, by page"


class Place(NamedTuple):
    change_id: int
    section: Section
    group: str = ""  # a page's path; empty for a change that stands alone


@dataclass(frozen=True)
class Filters:
    """An empty field keeps to nothing less than all."""

    q: str = ""
    show: str = ""  # a risk, or "old"
    op: str = ""
    kind: str = ""
    project: str = ""
    dream: int | None = None

    def __bool__(self) -> bool:
        return any(vars(self).values())


def matching(store: Store, filters: Filters, old_days: int) -> QuerySet[Change]:
    exact = {name: value for name in ("op", "kind", "project", "dream") if (value := getattr(filters, name))}
    rows = pending_changes(store).filter(**exact)
    for word in filters.q.split():
        rows = rows.filter(Q(text__icontains=word) | Q(page__icontains=word))
    if filters.show == "old":
        return rows.alias(since=WAITS_FROM).filter(since__lt=timezone.now() - timedelta(days=old_days))
    return rows.filter(risk=filters.show) if filters.show else rows


def outline(rows: QuerySet[Change]) -> list[Place]:
    """Places each change. `rows` come as `pending_changes` orders them, so a page comes at its best change."""
    recurring = [Place(pk, Section.RECURRING) for pk in rows.filter(RECURRING).values_list("pk", flat=True)]
    listed = list(rows.exclude(RECURRING).values_list("pk", "risk", "op", "page"))
    careful = [Place(pk, Section.CAREFUL) for pk, risk, _, _ in listed if risk != Risk.LOW]
    routine = [(pk, page) for pk, risk, op, page in listed if risk == Risk.LOW and op != Op.RECORD]
    records = [(pk, RECORDS) for pk, risk, op, _ in listed if risk == Risk.LOW and op == Op.RECORD]
    first = MOST_VALUABLE if len(routine) > 2 * MOST_VALUABLE else 0
    return [
        *recurring,
        *careful,
        *_by_page(Section.VALUABLE, routine[:first]),
        *_by_page(Section.ROUTINE, routine[first:] + records),
    ]


def _by_page(section: Section, changes: list[tuple[int, str]]) -> Iterator[Place]:
    groups = defaultdict(list)
    for pk, page in changes:
        groups[page].append(Place(pk, section, page))
    for places in groups.values():
        yield from places

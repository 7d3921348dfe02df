"""Carries accepted erasures through: the rows, then every other copy, then the scan."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from filelock import Timeout

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import Actor
from memoryapp.core.errors import describe
from memoryapp.db import compaction
from memoryapp.db.locks import exclusive, repository_lock
from memoryapp.erasure import names
from memoryapp.erasure.reach import Reach
from memoryapp.erasure.removal import reach_of, remove
from memoryapp.models import Erasure, Source, Store
from memoryapp.privacy.text_registry import Copy, registry, table_of, tables
from memoryapp.privacy.wording import contents
from memoryapp.search import invalidation

State = Erasure.State
INDEXES = "search index and vectors"
DATABASE = Copy("database file and its log", lambda _: compaction.compact(), None)
TEXTS_AT_ONCE = 20_000


def unfinished(store: Store) -> QuerySet[Erasure]:
    return store.erasures.filter(state__in=Erasure.UNFINISHED).order_by("pk")


def finish(store: Store) -> None:
    """Carries out the store's unfinished erasures. It is safe to repeat.

    An erasure whose copies could not all be made afresh stays unfinished, and says why.
    """
    with exclusive(f"erase-{store.pk}"):
        _finish(store)


def resume(store: Store, *, insist: bool = False) -> None:
    """Finishes interrupted erasures from a command, since no worker may be running.

    One that has failed before is tried again only with `insist`.
    """
    lock = exclusive(f"erase-{store.pk}")
    if insist or unfinished(store).filter(problems=[]).exists():
        with suppress(Timeout), lock.acquire(blocking=False):
            _finish(store)


def _finish(store: Store) -> None:
    if unfinished(store).filter(state=State.ACCEPTED).exists():
        # An ingest in flight ends first; any later one knows the blocks.
        with exclusive(f"intake-{store.pk}"), repository_lock(store):
            for erasure in unfinished(store).filter(state=State.ACCEPTED):
                remove(erasure)
    if erasures := list(unfinished(store).filter(state=State.UNDER_WAY)):
        _remake_and_scan(store, erasures)


def _remake_and_scan(store: Store, erasures: Sequence[Erasure]) -> None:
    problems = []
    for copy in (*registry().copies, DATABASE):
        try:
            if copy.remake:
                copy.remake(store)
        except Exception as error:  # the other places must still be cleared
            problems.append(f"{copy.place.capitalize()}: {describe(error)}")
    unheld = [erasure for erasure in erasures if not erasure.is_held]
    reaches = {erasure.pk: reach_of(erasure) for erasure in unheld}
    remaining = {pk: _left_in_rows(reach) for pk, reach in reaches.items()}
    for erasure in unheld:
        remaining[erasure.pk][names.PLACE] = len(names.names_remaining(erasure))
    for copy in registry().copies:
        try:
            stream = iter(copy.texts(store) if copy.texts and reaches else ())
            while texts := list(islice(stream, TEXTS_AT_ONCE)):
                for pk, reach in reaches.items():
                    remaining[pk][copy.place] += len(reach.find.spans_in(texts))
        except Exception as error:
            problems.append(f"{copy.place.capitalize()} could not be searched: {describe(error)}")
    for erasure in erasures:
        _conclude(erasure, +remaining.get(erasure.pk, Counter()), problems)


def _left_in_rows(reach: Reach) -> Counter[str]:
    store, left = reach.store, Counter[str]()
    for table in tables():
        left[table.place] += len(reach.matches.get(table.model, ()))
        if table.source and table.model is not Source:
            left[table.place] += table.rows_from(store, reach.source_ids).count()
    for rows in contents(store):
        left[table_of(rows.model).place] += rows.filter(entry__in=reach.entry_ids).count()
    left[INDEXES] = invalidation.scan(store)
    return left


@transaction.atomic
def _conclude(erasure: Erasure, remaining: Counter[str], problems: list[str]) -> None:
    # The release of a hold may have sent it back to the start meanwhile.
    row = Erasure.objects.filter(pk=erasure.pk, state=State.UNDER_WAY)
    searched = [table.place for table in tables() if table.searched]
    searched += [INDEXES, *(copy.place for copy in registry().copies if copy.texts)]
    if problems:
        row.update(problems=reach_of(erasure).find.mask_all(problems), remaining=remaining)
    elif erasure.is_held:
        row.update(state=State.DEFERRED, problems=[])
    elif row.update(
        state=State.DONE,
        finished_at=timezone.now(),
        searched=list(dict.fromkeys(searched)),
        remaining=remaining,
        problems=[],
        sought=[],
    ):
        actor = Actor(erasure.actor_kind, erasure.user)
        record_event(erasure.store, "erasure.completed", actor=actor, erasure=erasure.pk, found=remaining.total())

"""Keeps the search index true to the text that it was made from. Every command loads this, so it loads no model."""

import secrets
from collections.abc import Sequence

from memoryapp.core.entry_state import EntryState
from memoryapp.models import EntryRevision, Indexed, IndexStamp, Store, id_batches
from memoryapp.search.materials import BY_ROLE, OWN_DIGEST, REVISION, TURN, materials_of

# What a person or the agent said or ran. Tool results and outside content are served only as an entry's quote.
PASSAGE_ROLES = tuple(BY_ROLE)


def index(revisions: Sequence[tuple[EntryRevision, EntryState]]) -> None:
    """Notes that these are new or were rewritten. Their rows are made later, outside the caller's transaction."""
    _drop(REVISION, [row.pk for row, _ in revisions])
    for store_id in {row.store_id for row, _ in revisions}:
        _stamp(store_id)


def purge(store: Store) -> None:
    """Drops all that was made from text which has since been changed in place. Call it in the same transaction."""
    for sort in (REVISION, TURN):
        _drop(sort, _outdated(store, sort, None))
    _stamp(store.pk)


def drop_turns(store: Store, ids: Sequence[int]) -> None:
    """Drops the index rows of turns whose role has changed."""
    _drop(TURN, ids)
    _stamp(store.pk)


def scan(store: Store) -> int:
    """Counts the rows made from text that is no longer there. Hints change by themselves, so they are not compared."""
    return sum(len(_outdated(store, sort, OWN_DIGEST)) for sort in (REVISION, TURN))


def _outdated(store: Store, sort: str, compared: int | None) -> list[int]:
    digests = dict(Indexed.objects.filter(store=store, **{f"{sort}__isnull": False}).values_list(sort, "digest"))
    ids, outdated = list(digests), []
    for batch in id_batches(ids):
        now = materials_of(sort, batch)
        outdated += [pk for pk in batch if pk not in now or now[pk].digest(store)[:compared] != digests[pk][:compared]]
    return outdated


def _drop(sort: str, ids: Sequence[int]) -> None:
    for batch in id_batches(ids):
        Indexed.objects.filter(**{f"{sort}__in": batch}).delete()


def _stamp(store_id: int) -> None:
    # Random and not a count, which a transaction that is rolled back, or a restored backup, would repeat.
    row = IndexStamp(store_id=store_id, stamp=secrets.token_hex(16))
    IndexStamp.objects.bulk_create([row], update_conflicts=True, unique_fields=["store"], update_fields=["stamp"])

"""Versions in time: which one held at a moment, and which can still be restored."""

from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from memoryapp.core.errors import DreamdeskError, NotFound
from memoryapp.models import Store, Version

DEEDS: dict[str, str] = {
    Version.Cause.DECISION: "Approved {changes}",
    Version.Cause.EDIT: "Edited memory",
    Version.Cause.FORGET: "Forgot",
    Version.Cause.RESTORE: "Restored what was forgotten",
    Version.Cause.ERASE: "Erased",
    Version.Cause.ROLLBACK: "Rolled back to version {id}",
    Version.Cause.REVERT_DREAM: "Reverted dream {id}",
    Version.Cause.REVERT_CHANGE: "Reverted change {id}",
    Version.Cause.UNDO: "Undid an approval",
}


def version_at(store: Store, moment: datetime) -> int:
    """Returns the version that was current at a moment. Before the store was made, that is its empty first one."""
    return store.versions.filter(at__lte=moment).order_by("-number").values_list("number", flat=True).first() or 1


def window_start(store: Store) -> datetime:
    return timezone.now() - timedelta(days=store.restore_days)


def restorable(store: Store) -> QuerySet[Version]:
    """Lists the versions that can be restored, newest first.

    The window counts from when a version stopped being current, whether pruning has run or not.
    """
    oldest = version_at(store, window_start(store))
    return store.versions.filter(number__gte=oldest, is_pruned=False).order_by("-number")


def oldest_restorable(store: Store) -> int:
    return restorable(store).values_list("number", flat=True).last() or 1


def find_version(store: Store, number: int) -> Version:
    version = store.versions.filter(number=number).first()
    if version is None:
        raise NotFound(f"{store.name} has no version {number}. `dreamdesk versions` lists them.")
    return version


def require_restorable(store: Store, number: int) -> None:
    find_version(store, number)
    oldest = oldest_restorable(store)
    if number < oldest:
        ended = find_version(store, number + 1).at.astimezone(store.tzinfo)
        raise DreamdeskError(
            f"Version {number} was replaced on {ended:%Y-%m-%d}, and versions are kept for {store.restore_days} days "
            f"from then. The oldest that can be restored is {oldest}."
        )


def what_made(version: Version) -> str:
    if version.number == 1:
        return "Created the store"
    changes = "1 change" if len(version.change_ids) == 1 else f"{len(version.change_ids)} changes"
    return DEEDS.get(version.cause, version.cause.capitalize()).format(changes=changes, id=version.cause_id)

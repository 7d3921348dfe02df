"""When a store dreams."""

from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from django.db import transaction
from django.utils import timezone

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import Actor, Right, require
from memoryapp.core.errors import DreamdeskError
from memoryapp.db.jobs import lock_store
from memoryapp.models import Store


def next_night(at: time, zone: ZoneInfo, after: datetime) -> datetime:
    """Returns the next time to dream. One that the clocks skip comes an hour later; one that repeats comes once."""
    today = after.astimezone(zone).date()
    nights = (datetime.combine(today + timedelta(days), at, zone).astimezone(UTC) for days in range(-1, 3))
    return next(night for night in nights if night > after)


@transaction.atomic
def set_schedule(
    store: Store, *, actor: Actor, at: time | None = None, zone: str | None = None, minimum_turns: int | None = None
) -> None:
    require(actor, store, Right.MANAGE)
    lock_store(store)
    if zone is not None:
        try:
            store.zone = ZoneInfo(zone).key
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise DreamdeskError(f"{zone!r} is not a time zone. Use a name such as Europe/Stockholm.") from None
    if minimum_turns is not None:
        store.minimum_turns = minimum_turns
    if at is not None:
        store.dream_time = at
    now = timezone.now()
    if store.next_night_at > now:  # a missed night is still owed
        store.next_night_at = next_night(store.dream_time, store.tzinfo, now)
    store.save(update_fields=["zone", "minimum_turns", "dream_time", "next_night_at"])
    minute = store.dream_time.hour * 60 + store.dream_time.minute
    record_event(store, "schedule.set", actor=actor, minute=minute, zone=store.zone, minimum=store.minimum_turns)

"""The time on a speaker's own clock, from which their "yesterday" counts.

A time whose `tzinfo` is `UTC` itself does not tell: programs write UTC wherever they run.
"""

from datetime import UTC, datetime, time, timedelta, timezone, tzinfo

AS_WRITTEN = timezone(timedelta(0), "as written")  # of a time with no zone, whose day no zone may shift


def own_offset(at: datetime | None) -> int | None:
    """Returns the minutes by which the speaker's clock is ahead of UTC, if the time tells."""
    offset = at.utcoffset() if at and at.tzinfo is not UTC else None
    return None if offset is None else int(offset / timedelta(minutes=1))


def local_time(at: datetime, zone: tzinfo, offset: int | None = None) -> datetime:
    """Returns the time by a stored offset, by its own, or else in the zone. Midnight in UTC is a bare date."""
    if offset is not None:
        return at.astimezone(timezone(timedelta(minutes=offset)) if offset else AS_WRITTEN)
    return at.astimezone(zone) if at.tzinfo is UTC and at.time() != time() else at

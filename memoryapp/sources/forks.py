"""Knowing a forked session, which repeats another's turns under an id of its own.

Two sessions count as one line if the first typed turn, and the next turn that came later, have the same words at the
same instants. Words alone would not do: many sessions open alike.
"""

from collections.abc import Collection, Iterable, Iterator
from datetime import UTC, datetime
from itertools import groupby, islice

from django.db import connection

from memoryapp.core.transcripts import TYPED, Transcript
from memoryapp.models import Place, Source, Store, Turn

FIRST_TURNS = 50
# In plain SQL, since it is asked of each new session in an export.
IS_EXCLUDED = "SELECT 1 FROM memoryapp_place WHERE digest = %s"

Said = tuple[str, str, datetime | None]  # a turn's role, digest and time


def line_of(store: Store, transcript: Transcript, digests: Iterable[str]) -> str:
    """Returns a keyed hash that its forks share. Empty if its turns have no times."""
    turns = islice(zip(transcript.turns, digests, strict=True), FIRST_TURNS)
    return _line(store, ((turn.role, digest, turn.at) for turn, digest in turns if not turn.thread))


def is_excluded(line: str) -> bool:
    """Tells whether a session of this line, or a part of one, was kept out."""
    with connection.cursor() as cursor:
        cursor.execute(IS_EXCLUDED, [line])
        return cursor.fetchone() is not None


def note_lines(store: Store, source_ids: Collection[int]) -> None:
    """Stores the lines of sources whose turns are about to go."""
    lines = set(stored_lines(store, source_ids))
    lines -= set(Place.objects.filter(source__in=source_ids).values_list("source", "digest"))
    Place.objects.bulk_create(Place(source_id=pk, digest=line) for pk, line in sorted(lines) if line)


def stored_line(source: Source) -> str:
    return dict(stored_lines(source.store, [source.pk])).get(source.pk, "")


def stored_lines(store: Store, source_ids: Collection[int]) -> Iterator[tuple[int, str]]:
    """Yields each source's id with its line."""
    turns = Turn.objects.filter(source__in=source_ids, number__lt=FIRST_TURNS, thread="").order_by("source", "number")
    for pk, rows in groupby(turns.values_list("source", "role", "digest", "at").iterator(), lambda row: row[0]):
        yield pk, _line(store, (row[1:] for row in rows))


def _line(store: Store, turns: Iterator[Said]) -> str:
    _, typed, began = next((said for said in turns if said[0] in TYPED), ("", "", None))
    for _, following, at in turns:
        if began and at and at > began:
            return store.digest("line", typed, following, *(when.astimezone(UTC).isoformat() for when in (began, at)))
    return ""

"""Writes the rows that are not yet published, many sessions at a time and in short transactions."""

from bisect import bisect_left, insort
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import islice

from django.db import connection, transaction

from memoryapp.models import Source, Store
from memoryapp.models.sources import outline_starts
from memoryapp.sources.appended_turns import NewTurn

TURNS_PER_TRANSACTION, MOST_CHARACTERS = 2000, 4_000_000
# In plain SQL, since the ORM would take as long as reading and redacting together.
ADD_TURN = """
    INSERT INTO memoryapp_turn
        (source_id, at, utc_offset, number, digest, role, is_error, text, speaker, tool, call_id, thread)
    VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s)
"""


@dataclass
class Staging:
    store: Store
    _waiting: list[tuple[Source, list[NewTurn]]] = field(default_factory=list)
    _outlines: dict[str, list[str]] = field(default_factory=dict)  # of those that wait, by key and sorted
    _turns: int = 0
    _characters: int = 0

    def add(self, source: Source, turns: list[NewTurn], outline: str) -> None:
        """Queues turns. A new source has no id until it is written; any copy of it must agree with `outline`."""
        self._waiting.append((source, turns))
        insort(self._outlines.setdefault(source.identity, []), outline)
        self._turns += len(turns) or 1
        self._characters += sum(len(turn.text) for turn in turns)
        if self._turns >= TURNS_PER_TRANSACTION or self._characters >= MOST_CHARACTERS:
            self.write()

    def write_if_alike(self, key: str, outline: str) -> None:
        """Writes what waits, if a transcript with that key and outline may be a copy of some of it."""
        waiting = self._outlines.get(key, [])

        def first_from(start: str) -> str | None:
            at = bisect_left(waiting, start)
            return waiting[at] if at < len(waiting) else None

        if waiting and (
            (first_from(outline) or "").startswith(outline)
            or any(first_from(start) == start for start in outline_starts(outline))
        ):
            self.write()

    def write(self) -> None:
        if not self._waiting:  # or each session that is sent again would wait for SQLite's write lock
            return
        waiting, self._waiting, self._turns, self._characters = self._waiting, [], 0, 0
        Source.objects.bulk_create(source for source, _ in waiting if not source.pk)
        self._outlines.clear()
        moment = _as_sqlite_text if connection.vendor == "sqlite" else connection.ops.adapt_datetimefield_value
        rows = ((source.pk, moment(turn.at), *turn[1:]) for source, turns in waiting for turn in turns)
        # Twice, so that the session which tipped it over needs no commit of its own.
        while batch := list(islice(rows, 2 * TURNS_PER_TRANSACTION)):
            with transaction.atomic(), connection.cursor() as cursor:
                cursor.executemany(ADD_TURN, batch)


def _as_sqlite_text(at: datetime) -> str:
    """Writes a time as Django would, without the checks that it makes for each value."""
    return at.astimezone(UTC).isoformat(" ").removesuffix("+00:00")


def discard_staged(store: Store) -> None:
    for source in store.sources.filter(has_staged_turns=True):
        with transaction.atomic():
            if source.is_published:
                source.turns.filter(number__gte=source.turn_count).delete()
                store.sources.filter(pk=source.pk).update(has_staged_turns=False)
            else:
                source.delete()

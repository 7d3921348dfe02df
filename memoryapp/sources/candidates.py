"""Finding the few sources that a transcript may be a copy of, however many share its id or its system prompt.

A source's outline has a few digits for each of its first turns, so a copy's outline begins with it, or the reverse. An
index finds both kinds. The queries are in plain SQL, since they are asked of each session in an export.
"""

from django.db import connection

from memoryapp.models import Source, Store
from memoryapp.models.sources import outline_starts
from memoryapp.sources.identity import Identity, Named

MOST_LONGER = 20  # of those that begin with a short transcript, any will do
MOST_RECENT = 5  # under a reused id, among which a copy with an edited opening is sought
WITH_KEY = "SELECT id FROM memoryapp_source WHERE store_id = %s AND identity = %s"
RECENT = f"{WITH_KEY} ORDER BY id DESC LIMIT {MOST_RECENT + 1}"
# A join, since with IN SQLite's planner would rather scan all that have the key.
SHORTER = """
    SELECT s.id FROM (VALUES {}) AS starts CROSS JOIN (VALUES (FALSE), (TRUE)) AS flags CROSS JOIN memoryapp_source AS s
    WHERE store_id = %s AND identity = %s AND is_incognito = flags.column1 AND outline = starts.column1
"""
LONGER = f"{WITH_KEY} AND is_incognito = %s AND outline >= %s AND outline < %s ORDER BY outline LIMIT {MOST_LONGER}"
AT_PLACE = """
    SELECT s.id, s.format, s.is_incognito FROM memoryapp_place AS p CROSS JOIN memoryapp_source AS s
    WHERE p.digest = %s AND s.id = p.source_id ORDER BY s.id
"""


def with_key(store: Store, identity: Identity) -> list[int]:
    """Returns the ids of the sources that have its key and may agree with it, in order."""
    key, outline = (store.pk, identity.key), identity.outline
    with connection.cursor() as cursor:

        def ids(query: str, *values: str | int) -> set[int]:
            cursor.execute(query, values)
            return {pk for (pk,) in cursor.fetchall()}

        recent = ids(RECENT, *key)
        if len(recent) <= MOST_RECENT:  # there are no others
            return sorted(recent)
        starts = outline_starts(outline)
        found = ids(SHORTER.format(", ".join(["(%s)"] * len(starts))), *starts, *key)
        found |= ids(LONGER, *key, False, outline, f"{outline}a")
        found |= ids(LONGER, *key, True, identity.excluded_outline, f"{identity.excluded_outline}a")
    return sorted(found | recent if isinstance(identity, Named) else found)


def at_place(place: str) -> list[tuple[int, str, bool]]:
    """Returns the id and format of each source that was read from a path, and whether it is incognito."""
    with connection.cursor() as cursor:
        cursor.execute(AT_PLACE, [place])
        return list(cursor.fetchall())


def load(ids: list[int]) -> list[Source]:
    sources = Source.objects.in_bulk(ids) if ids else {}
    return [sources[pk] for pk in dict.fromkeys(ids)]

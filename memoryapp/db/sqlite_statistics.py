"""Tells SQLite's planner what the data is like, in fixed figures.

Untold, it takes a store for ten rows, and walks all of a store's entries to find one. ANALYZE would go out of date,
and some builds of it copy indexed text to a place that erasures do not reach.
"""

from typing import Any

from django.db import connections

ROWS, OF_A_STORE, OF_A_VALUE = 1_000_000, 10_000, 10
FEW_VALUED = ("state", "status")
LED_BY_STORE = """
    SELECT t.name, i.name, i."unique", (SELECT group_concat(name, ' ') FROM pragma_index_info(i.name))
    FROM sqlite_master AS t, pragma_index_list(t.name) AS i
    WHERE t.type = 'table' AND (SELECT name FROM pragma_index_info(i.name) WHERE seqno = 0) = 'store_id'
"""


def describe_indexes(using: str, **_: Any) -> None:
    """Writes the figures. It runs after each migration, which may have added an index or rebuilt a table."""
    if connections[using].vendor != "sqlite":
        return
    with connections[using].cursor() as cursor:
        cursor.execute("ANALYZE sqlite_master")  # makes the table of figures
        cursor.execute("DELETE FROM sqlite_stat1")
        for table, index, is_unique, columns in cursor.execute(LED_BY_STORE).fetchall():
            figures = [ROWS, OF_A_STORE]
            for column in columns.split()[1:]:
                figures.append(figures[-1] // 4 if column in FEW_VALUED else OF_A_VALUE)
            if is_unique:
                figures[-1] = 1
            cursor.execute("INSERT INTO sqlite_stat1 VALUES (%s, %s, %s)", [table, index, " ".join(map(str, figures))])
        cursor.execute("ANALYZE sqlite_master")  # and reads it

"""What the database needs before deleted text is gone from its files."""

from django.db import connection

from memoryapp.core.errors import DreamdeskError


def compact() -> None:
    """Rewrites the database, since `secure_delete` misses the copies that moving a row between pages has left."""
    if connection.in_atomic_block:
        return
    with connection.cursor() as cursor:
        if connection.vendor != "sqlite":
            cursor.execute("VACUUM")
            return
        # Through a nameless file, since the database may not fit in memory. Only live rows are written to it.
        cursor.execute("PRAGMA temp_store=FILE")
        try:
            cursor.execute("VACUUM")
        finally:
            cursor.execute("PRAGMA temp_store=MEMORY")
    empty_write_ahead_log()


def empty_write_ahead_log() -> None:
    """Truncates SQLite's log, which keeps the old pages of what was deleted."""
    if connection.in_atomic_block or connection.vendor != "sqlite":
        return
    with connection.cursor() as cursor:
        if cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            raise DreamdeskError(
                "Another program has the database open, so its log still holds erased text. "
                "Close that program, and run `dreamdesk status`."
            )

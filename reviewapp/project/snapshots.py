"""The whole database as one SQLite file, whichever kind it is."""

import os
import sqlite3
import subprocess
import sys
from collections.abc import Iterable
from contextlib import closing
from datetime import UTC, datetime, time
from decimal import Decimal
from pathlib import Path

from django.db import connection, transaction

from memoryapp.core.errors import DreamdeskError
from reviewapp.installation.services import SQLITE_FILE


def take(folder: Path) -> None:
    """Copies the database as of one moment, while others go on writing."""
    if connection.vendor == "sqlite":
        with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=60)) as live:
            live.execute("VACUUM INTO ?", [str(folder / SQLITE_FILE)])
        return
    migrate(folder)
    with (
        closing(sqlite3.connect(folder / SQLITE_FILE)) as copy,
        copy,
        transaction.atomic(),
        connection.cursor() as cursor,
    ):
        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        for table, columns in _tables(copy).items():
            copy.execute(f"DELETE FROM {table}")
            with connection.chunked_cursor() as rows:
                rows.execute(f"SELECT {', '.join(columns)} FROM {table}")
                copy.executemany(_insert(table, columns), ([*map(_plain, row)] for row in rows))
            if _counts(copy, table):
                cursor.execute("SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, 'id'))", [table])
                copy.execute("DELETE FROM sqlite_sequence WHERE name = ?", [table])
                copy.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", [table, cursor.fetchone()[0] or 0])


def migrate(folder: Path) -> None:
    """Brings the file up to this release, as any data folder would be; a missing one is made."""
    env = {name: value for name, value in os.environ.items() if name != "DREAMDESK_DATABASE_URL"}
    env |= {"DREAMDESK_HOME": str(folder), "DREAMDESK_TRACEBACK": ""}
    start = "from reviewapp.project.cli import main; raise SystemExit(main(['shell', '--no-imports', '-c', 'pass']))"
    done = subprocess.run([sys.executable, "-P", "-c", start], env=env, capture_output=True, text=True)
    if done.returncode:
        raise DreamdeskError(done.stderr.strip().removeprefix("dreamdesk: "))


def load(folder: Path) -> None:
    """Replaces every row. The caller has begun a transaction, at whose end the references are checked."""
    with closing(sqlite3.connect(folder / SQLITE_FILE)) as copy, connection.cursor() as cursor:
        tables = _tables(copy)
        for table in tables:
            cursor.execute(f"DELETE FROM {table}")
        for table, columns in tables.items():
            _fill(table, columns, copy.execute(f"SELECT {', '.join(columns)} FROM {table}"))
        # The audit log names rows that are gone, so their ids must not be given out again.
        for table, last in copy.execute("SELECT name, seq FROM sqlite_sequence WHERE seq > 0"):
            if table in tables and connection.vendor == "postgresql":
                cursor.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [table, last])
            elif table in tables:
                cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
                cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, last])


def _fill(table: str, columns: list[str], rows: Iterable[tuple[object, ...]]) -> None:
    if connection.vendor == "sqlite":
        connection.connection.executemany(_insert(table, columns), rows)
        return
    # As text, from which PostgreSQL reads SQLite's dates, booleans and JSON as they stand.
    with connection.cursor() as cursor, cursor.copy(f"COPY {table} ({', '.join(columns)}) FROM STDIN") as stream:
        for row in rows:
            stream.write_row([value.replace("\0", "\ufffd") if isinstance(value, str) else value for value in row])


def _tables(copy: sqlite3.Connection) -> dict[str, list[str]]:
    """Returns the tables of this release's models, each with its quoted columns."""
    names = sorted(connection.introspection.django_table_names())
    return {name: [f'"{column}"' for _, column, *_ in copy.execute(f"PRAGMA table_info({name})")] for name in names}


def _counts(copy: sqlite3.Connection, table: str) -> bool:
    return bool(
        copy.execute("SELECT 1 FROM sqlite_master WHERE name = ? AND sql LIKE '%AUTOINCREMENT%'", [table]).fetchone()
    )


def _insert(table: str, columns: list[str]) -> str:
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        return str(value.astimezone(UTC).replace(tzinfo=None))
    return str(value) if isinstance(value, time | Decimal) else value

"""Locks between processes. The system frees them when their holder dies, so none goes stale."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.db import Error, connection
from filelock import BaseFileLock, FileLock

from memoryapp.models import Store


def exclusive(name: str) -> BaseFileLock:
    return FileLock(Path(settings.HOME, "locks", f"{name}.lock"))


def repository_lock(store: Store) -> BaseFileLock:
    """The lock to hold while Git is written, and while the history that it is written from is rewritten."""
    return exclusive(f"git-{store.pk}")


@contextmanager
def installation_lock(name: str) -> Iterator[None]:
    """Locks out even processes that share no disk. On PostgreSQL it ends with the connection."""
    if connection.vendor != "postgresql":
        with exclusive(name):
            yield
        return
    key = [zlib.crc32(f"dreamdesk {name}".encode())]
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", key)
    try:
        yield
    finally:
        with suppress(Error), connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_unlock(%s)", key)

"""Looking into the broker's queues. Sending is left to `workers.celery`."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from django.conf import settings


def payloads() -> list[str]:
    if settings.BROKER_FILE is None:
        with _redis() as redis:
            return [payload for queue in settings.QUEUES for payload in redis.lrange(queue, 0, -1)]
    if not settings.BROKER_FILE.exists():
        return []
    with _embedded() as broker:
        is_made = broker.execute("SELECT 1 FROM sqlite_master WHERE name = 'kombu_message'").fetchone()
        return [payload for [payload] in broker.execute("SELECT payload FROM kombu_message")] if is_made else []


def waiting_in(queue: str) -> int:
    if settings.BROKER_FILE:  # its worker takes every message at once
        return 0
    with _redis() as redis:
        return int(redis.llen(queue))


def drop_delivered() -> None:
    """Deletes delivered messages, which the embedded broker never does by itself."""
    if settings.BROKER_FILE:
        with _embedded() as broker, broker:
            broker.execute("DELETE FROM kombu_message WHERE NOT visible")


def _embedded() -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(str(settings.BROKER_FILE), timeout=30))


@contextmanager
def _redis() -> Iterator[Any]:
    from kombu import Connection  # it knows kinds of URL that Redis's own client does not

    with Connection(settings.CELERY_BROKER_URL, transport_options=settings.CELERY_BROKER_TRANSPORT_OPTIONS) as server:
        yield server.channel().client  # type: ignore[attr-defined]

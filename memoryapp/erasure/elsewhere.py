"""Copies of a store's text outside its tables: how to read them for a scan, and how to make them afresh."""

import base64
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session

from memoryapp.blocks import masker
from memoryapp.holdings import strings_in
from memoryapp.models import Store

MESSAGES = "_messages"  # where Django keeps those that it has not shown yet


def exported_texts(store: Store) -> Iterator[str]:
    for folder in map(Path, store.exports.values_list("path", flat=True)):
        for root in (folder, *(folder.with_name(f".{folder.name}.dreamdesk-{step}") for step in ("new", "old"))):
            yield from file_texts(root)


def file_texts(folder: Path) -> Iterator[str]:
    for path in folder.rglob("*"):
        yield path.name
        if path.is_file():
            yield path.read_bytes().decode(errors="replace")


def drop_messages(store: Store) -> None:
    find = masker(store)
    for row in Session.objects.all() if find else ():
        data = row.get_decoded()
        if find.spans(data.pop(MESSAGES, "")):
            Session.objects.filter(pk=row.pk).update(session_data=SessionStore().encode(data))


def message_texts(store: Store) -> Iterator[str]:
    return (row.get_decoded().get(MESSAGES, "") for row in Session.objects.all())


def broker_texts(store: Store) -> Iterator[str]:
    """The arguments of each message, which should be ids alone."""
    for payload in _broker_payloads():
        arguments, named, *_ = json.loads(base64.b64decode(json.loads(payload)["body"]))
        yield from strings_in([arguments, list(named.values())])


def _broker_payloads() -> list[str]:
    if settings.BROKER_FILE is None:
        from kombu import Connection  # it knows kinds of URL that Redis's own client does not

        with Connection(settings.CELERY_BROKER_URL, transport_options={"socket_timeout": 10}) as server:
            redis = server.channel().client  # type: ignore[attr-defined]
            return [payload for queue in settings.QUEUES for payload in redis.lrange(queue, 0, -1)]
    if not settings.BROKER_FILE.exists():
        return []
    with closing(sqlite3.connect(settings.BROKER_FILE, timeout=30)) as broker:
        is_made = broker.execute("SELECT 1 FROM sqlite_master WHERE name = 'kombu_message'").fetchone()
        return [payload for [payload] in broker.execute("SELECT payload FROM kombu_message")] if is_made else []

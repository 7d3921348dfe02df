"""Copies of a store's text outside its tables: how to read them for a scan, and how to make them afresh."""

import base64
import json
from collections.abc import Iterator
from pathlib import Path

from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session

from memoryapp.db import broker
from memoryapp.models import Store
from memoryapp.privacy.blocklist import masker
from memoryapp.privacy.text_registry import strings_in
from memoryapp.serving.atomic_folder import siblings_of

MESSAGES = "_messages"  # where Django keeps those that it has not shown yet


def exported_texts(store: Store) -> Iterator[str]:
    for folder in map(Path, store.exports.values_list("path", flat=True)):
        for root in (folder, *siblings_of(folder)):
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
    """Yields the arguments of each message, which should be ids alone."""
    for payload in broker.payloads():
        arguments, named, *_ = json.loads(base64.b64decode(json.loads(payload)["body"]))
        yield from strings_in([arguments, list(named.values())])

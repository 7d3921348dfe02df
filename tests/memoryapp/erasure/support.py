"""What the tests of forgetting and erasure share. They look for text by their own means, and not by the product's."""

import re
import unicodedata
from dataclasses import replace

from django.db import connection

from memoryapp.access.permissions import OPERATOR
from memoryapp.core.transcripts import Role
from memoryapp.editing.commit import commit_version
from memoryapp.erasure import requests
from memoryapp.erasure.receipts import Receipt
from memoryapp.privacy.typed_text import CONSOLE, write_source
from memoryapp.rows.revisions import list_entries
from reviewapp.repository.projection import project
from tests.support.helpers import git

SECRET = "Always call the merger Zanzibrook in my notes."


def write_entry(store, like, text, page=None, **fields):
    """Puts an entry into memory as it is given, with a source of its own."""
    cited = write_source(store, text, actor=OPERATOR, format=CONSOLE, role=Role.HUMAN)
    entry = replace(like, id=store.entries.create().pk, text=text, evidence=(cited,), **fields)
    entry = replace(entry, page=page.path) if page else entry
    commit_version(store, actor=OPERATOR, entries=[entry], new_pages=[page] if page else [])
    return entry


def plain(text):
    return re.sub(r"\s+", " ", unicodedata.normalize("NFKC", text)).casefold()


def everything(store, *folders):
    """Every value in the database, every Git object, and every file in these folders."""
    project(store)
    with connection.cursor() as cursor:
        rows = [cursor.execute(f'SELECT * FROM "{name}"').fetchall() for name in connection.introspection.table_names()]
    values = [value for table in rows for row in table for value in row if isinstance(value, str)]
    values += [value.encode().decode("unicode_escape", "replace") for value in values if "\\u" in value]
    values.append(git(store.repository, "cat-file", "--batch-all-objects", "--batch"))
    for path in (path for folder in folders for path in folder.rglob("*")):
        values += [str(path.relative_to(path.anchor)), path.read_text() if path.is_file() else ""]
    return plain("\n".join(values))


def claims(store, **options):
    return [entry for entry in list_entries(store, **options) if entry.kind != "session"]


def entry_with(store, words):
    [entry] = [entry for entry in claims(store, with_past=True) if words in entry.text]
    return entry


def erase_words(store, *phrases, **options):
    return Receipt(requests.erase(requests.of_phrases(store, phrases, actor=OPERATOR, **options)))


def erase_entry(store, entry_id, actor=OPERATOR):
    return Receipt(requests.erase(requests.of_entries(store, [entry_id], actor=actor)))


def exclude(store, external_id, actor=OPERATOR):
    source = store.sources.get(external_id=external_id)
    return Receipt(requests.erase(requests.of_exclusion(store, source.pk, actor=actor)))

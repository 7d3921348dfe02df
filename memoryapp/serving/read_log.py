"""Who was served which entries. It lies outside the audit chain, since reads are many and change nothing."""

from collections.abc import Iterable

from django.db import connection, transaction

from memoryapp.access.permissions import Actor
from memoryapp.core.text import shorten, storable
from memoryapp.core.transcripts import INCOGNITO_LINE
from memoryapp.models import Recall, Store, id_batches
from memoryapp.privacy import blocklist

LONGEST_QUESTION = 2000
# From the entries' table, since an erasure may have taken one since it was read.
LOG_ENTRIES = """
    INSERT INTO memoryapp_recalledentry (recall_id, entry_id) SELECT %s, id FROM memoryapp_entry WHERE id IN ({})
"""


def log_read(
    store: Store,
    actor: Actor,
    entry_ids: Iterable[int],
    characters: int = 0,
    question: str = "",
    *,
    results: int | None = None,
    is_foreign: bool = False,
) -> None:
    """Records a read. Its question is kept only if the owner has opted in, and without secrets or erased words."""
    ids = list(dict.fromkeys(entry_ids))
    is_private = store.is_paused or INCOGNITO_LINE.search(question)
    kept = _redacted(question) if question and store.logs_questions and not is_private else ""
    with transaction.atomic():
        read = Recall.objects.create(
            store=store,
            actor_kind=actor.kind,
            user=actor.user,
            token=actor.grant.token_id if actor.grant else None,
            version=store.version,
            results=len(ids) if results is None else results,
            characters=characters,
            is_foreign=is_foreign and not is_private,
            question=kept and shorten(blocklist.masker(store)(kept), LONGEST_QUESTION),
        )
        with connection.cursor() as cursor:
            for batch in id_batches(ids):
                cursor.execute(LOG_ENTRIES.format(", ".join(["%s"] * len(batch))), [read.pk, *batch])


def _redacted(question: str) -> str:
    from memoryapp.redaction import redact  # slow to load

    return redact(storable(question).strip())

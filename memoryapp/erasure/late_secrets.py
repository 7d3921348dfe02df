"""Takes a secret out of the stored part of a session, once a later turn has shown it to be one.

Nobody asked for this erasure, and recognition can be wrong. So it deletes no entry, blocks no words, and leaves other
sessions alone: it masks the value in that session and in what was drawn from it.
"""

from collections.abc import Mapping

from memoryapp.access.permissions import Actor
from memoryapp.core.hashed_phrases import Finder
from memoryapp.db.jobs import Task, lock_store, request_job
from memoryapp.erasure.names import Name, note_names
from memoryapp.erasure.reach import Reach
from memoryapp.erasure.removal import remove
from memoryapp.erasure.requests import start_erasure
from memoryapp.models import Erasure, Source
from memoryapp.redaction.recurrences import recurrences


def stored_secrets(source: Source, secrets: Mapping[str, str]) -> set[str]:
    """Returns the words in a source's stored turns and details that hold one of these secrets."""
    if not secrets or not source.pk:
        return set()
    turns = source.turns.values_list("text", flat=True)
    texts = [source.title, source.external_id, source.path, source.project, *turns]
    return {_whole_word(texts[number], span.start, span.end) for number, span in recurrences(texts, secrets)}


def mask_stored_secrets(source: Source, words: set[str], *, actor: Actor) -> None:
    """Masks the secrets, with a receipt. The caller holds a transaction, and the intake and repository locks."""
    store = source.store
    lock_store(store)
    holders = Reach(store, Finder.of(store.key, words)).matching_turns
    erasure = store.erasures.create(
        kind=Erasure.Kind.SECRET,
        actor_kind=actor.kind,
        user=actor.user,
        skipped_ids=sorted(holders.keys() - {source.pk}),
    )
    # Kept with the erasure for good, so that a ledger can take the secret out of an older backup too.
    note_names(erasure, map(Name, sorted(words)), taken=words)
    start_erasure(erasure, actor)
    remove(erasure)
    request_job(store, Task.PROJECT)


def _whole_word(text: str, start: int, end: int) -> str:
    """Widens a span to whole words, the only ones that an erasure finds. A secret can be joined to a flag."""
    while start and text[start - 1].isalnum():
        start -= 1
    while text[end : end + 1].isalnum():
        end += 1
    return text[start:end]

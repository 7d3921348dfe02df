"""Words that come with no transcript, such as an owner's entry or an agent's suggestion, are their own source."""

import secrets

from django.db import transaction
from django.utils import timezone

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import Actor
from memoryapp.access.persons import SIGNED
from memoryapp.core.entry_state import Citation
from memoryapp.core.text import storable
from memoryapp.core.transcripts import Role
from memoryapp.models import Store
from memoryapp.privacy.blocklist import masker

CONSOLE, SUGGESTION, FEEDBACK = SIGNED  # their formats


def clean(store: Store, text: str) -> str:
    """Returns typed text as it may be stored: one line, without secrets or erased words."""
    return " ".join(clean_lines(store, text).split())


def clean_lines(store: Store, text: str) -> str:
    """Like `clean`, and keeps the lines."""
    from memoryapp.redaction import redact  # slow to load, and every command loads this module

    return masker(store)(redact(storable(text))).strip()


@transaction.atomic
def write_source(
    store: Store, text: str, *, actor: Actor, format: str, role: Role, project: str = "", title: str = ""
) -> Citation:
    """Stores `text` as a source of one turn, and cites all of it. Only a suggestion is left for a dream to read."""
    text, now, name = clean(store, text), timezone.now(), secrets.token_hex(8)
    speaker = actor.name if role == Role.HUMAN else ""
    source = store.sources.create(
        format=format,
        external_id=name,
        identity=store.digest(format, name),
        is_published=True,
        handed_in_by=actor.user,
        title=clean(store, title),
        project=clean(store, project),
        person=speaker,
        started_at=now,
        turn_count=1,
        human_turns=int(role == Role.HUMAN),
        turns_read=int(format != SUGGESTION),
    )
    source.turns.create(number=0, digest=store.digest(role, text), role=role, at=now, speaker=speaker, text=text)
    record_event(store, "source.new", actor=actor, source=source.pk, turns=1)
    return Citation(source.pk, 0, 0, len(text), text, name)

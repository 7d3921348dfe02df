"""Zip files to take away: evidence for an entry or a period, a transcript, and all that is held about a person."""

import hashlib
import io
import json
import zipfile
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time

from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import Q, QuerySet
from django.utils import timezone

from memoryapp.access.audit_chain import chain_faults, chain_head, record_event
from memoryapp.access.audit_queries import as_csv, events_json, events_of, naming, period
from memoryapp.access.permissions import Actor, Right, own_sources, require, sources_of
from memoryapp.access.persons import Person, spellings
from memoryapp.core.entry_state import EntryState
from memoryapp.core.errors import DreamdeskError, Forbidden, NotFound
from memoryapp.entries.version_window import version_at
from memoryapp.models import AuditEvent, EntryRevision, Source, Store, User
from memoryapp.rows.revisions import latest, states
from memoryapp.rows.version_commits import wiki_at
from memoryapp.serving.json_shapes import entry_json
from memoryapp.views.entry_search import readable
from memoryapp.views.excerpts import may_read_whole
from reviewapp.auditing import provenance
from reviewapp.changes.queries import bearing_on
from reviewapp.models import DroppedClaim

File = tuple[str, object]  # text is written as it is, and anything else as JSON
TURN_FIELDS = ("number", "role", "at", "speaker", "tool", "thread", "is_error", "text")
HOW_TO_CHECK = """\
`sha256sum -c SHA256SUMS` checks these files. An event's hash is the SHA-256 of the JSON list [previous, store_id,
number, at, action, actor_kind, user_id, details], as Python's json.dumps writes it with sort_keys=True.
`dreamdesk audit --check HEAD` shows later that the log still leads to the head in about.json.
This is a copy: an erasure in Dreamdesk does not reach it.
"""


def entry_pack(store: Store, entry_id: int, *, actor: Actor) -> bytes:
    require(actor, store, Right.AUDIT)
    found = provenance.entry_provenance(store, entry_id)
    record_event(store, "pack.exported", actor=actor, entry=entry_id)
    recalls = provenance.recalls_json(provenance.recalls_of(store, entry_id))
    events = entry_events(store, entry_id) | events_of(store).filter(
        naming("source", [s["id"] for s in found["sources"]])
    )
    return _pack(store, actor, f"entry {entry_id}", [("entry.json", found), ("recalls.json", recalls), *_log(events)])


def entry_events(store: Store, entry_id: int) -> QuerySet[AuditEvent]:
    changes = list(store.changes.filter(bearing_on(entry_id)).values_list("pk", flat=True))
    return events_of(store).filter(naming("entry", [entry_id]) | naming("change", changes))


def period_pack(store: Store, since: date, until: date, *, actor: Actor) -> bytes:
    require(actor, store, Right.AUDIT)
    if since > until:
        raise DreamdeskError(f"The period ends on {until}, before it begins on {since}. Swap the dates.")
    record_event(store, "pack.exported", actor=actor, since=since.isoformat(), until=until.isoformat())

    def during(*fields: str) -> Q:
        return Q(*(period(store, since, until, field) for field in fields), _connector=Q.OR)

    last = version_at(store, datetime.combine(until, time.max, store.tzinfo))
    versions = store.versions.filter(during("at")).order_by("number")
    revisions = EntryRevision.objects.filter(store=store, valid_from__in=versions.values("number"))
    erasures = store.erasures.filter(during("requested_at", "finished_at"))
    files: list[File] = [
        ("versions.json", list(versions.values("number", "at", "actor", "cause", "cause_id", "change_ids", "commit"))),
        ("revisions.json", provenance.revisions_json(revisions)),
        ("changes.json", provenance.changes_json(store.changes.filter(during("decided_at", "dream__started_at")))),
        (
            "sources.json",
            provenance.sources_json(Source.objects.published().filter(during("ingested_at"), store=store)),
        ),
        ("recalls.json", provenance.recalls_json(store.recalls.filter(during("at")))),
        (
            "erasures.json",
            list(erasures.values("id", "kind", "state", "requested_at", "finished_at", "removed", "remaining")),
        ),
        ("holds.json", list(store.holds.values("id", "source", "reason", "placed_by", "placed_at", "released_at"))),
        *_log(events_of(store).filter(during("at"))),
        *((f"memory-at-version-{last}/{path}", text) for path, text in wiki_at(store, last).files().items()),
    ]
    return _pack(store, actor, f"{since} to {until}", files)


def personal_pack(store: Store, *, actor: Actor, person: User | None = None, whole_store: bool = False) -> bytes:
    """Zips a person's sessions, what came of those, what is about them or names them, and what they did here."""
    user = None if whole_store else person or actor.user
    require(actor, store, Right.READ if user and user == actor.user else Right.MANAGE)
    record_event(store, "data.downloaded", actor=actor, member=user.pk if user else None)
    sources = own_sources(Actor.of(user), store) if user else Source.objects.published().filter(store=store)
    revisions = EntryRevision.objects.filter(store=store)
    changes, recalls, events, tokens = store.changes.all(), store.recalls.all(), events_of(store), store.tokens.all()
    members = store.memberships.all()
    naming_them: list[EntryState] = []
    if user:
        members = members.filter(user=user)
        subject = Person(store, user)
        names = [name for rows in (revisions, changes) for name in spellings(rows, subject.keys)]
        about = Q(person__in=names) | Q(evidence__source__in=sources)
        theirs = revisions.filter(about).values("pk")
        # These come of other people's sessions, so they show no more than the wiki does.
        others = states(latest(store).exclude(pk__in=theirs))
        naming_them = readable(store, [entry for entry in others if subject.is_subject(entry)], actor=actor)
        revisions = revisions.filter(pk__in=theirs)
        changes = changes.filter(pk__in=changes.filter(about | Q(decided_by=user.username)).values("pk"))
        recalls, tokens = recalls.filter(user=user), tokens.filter(user=user)
        events = events.filter(Q(user=user) | naming("member", [user.pk]))

    def files() -> Iterator[File]:
        yield "accounts.json", list(members.values("role", "user__username", "user__email", "user__last_login"))
        yield "tokens.json", list(tokens.values("id", "name", "role", "created_at", "used_at", "revoked_at"))
        yield "entries.json", provenance.revisions_json(revisions) + [entry_json(entry) for entry in naming_them]
        yield "changes.json", provenance.changes_json(changes)
        yield "dropped.json", list(DroppedClaim.objects.filter(source__in=sources).values("source", "text", "reason"))
        yield "recalls.json", provenance.recalls_json(recalls)
        yield "sources.json", provenance.sources_json(sources)
        yield from _log(events)
        yield from _transcripts(sources)

    return _pack(store, actor, f"what is held about {user.username}" if user else "the whole store", files())


def source_pack(store: Store, source_id: int, *, actor: Actor) -> bytes:
    """Zips one transcript for someone who may read all of it, even an incognito one that a legal hold keeps."""
    require(actor, store, Right.READ)
    sources = sources_of(actor, store).filter(pk=source_id)
    source = sources.first()
    if source is None:
        raise NotFound(f"{store.name} has no source {source_id}. `dreamdesk sources` lists them.")
    if not may_read_whole(source, actor):
        raise Forbidden("Only an owner, or the member whose session it is, can download a transcript.")
    if not source.turn_count:
        raise DreamdeskError(f"Source {source_id} is incognito, and nothing of it is kept.")
    record_event(store, "source.downloaded", actor=actor, source=source_id)
    files = [("sources.json", provenance.sources_json(sources)), *_transcripts(sources)]
    return _pack(store, actor, f"source {source_id}", files)


def _transcripts(sources: QuerySet[Source]) -> Iterator[File]:
    for source in sources.filter(turn_count__gt=0).iterator():
        yield f"transcripts/{source.pk}.json", list(source.published_turns().values(*TURN_FIELDS))


def _log(events: QuerySet[AuditEvent]) -> list[File]:
    listed = events_json(events)
    return [("events.json", listed), ("events.csv", as_csv(listed))]


def _pack(store: Store, actor: Actor, subject: str, files: Iterable[File]) -> bytes:
    about = {"store": store.name, "subject": subject, "made_at": timezone.now(), "made_by": actor.name}
    about |= {"head": chain_head(store), "chain_faults": list(chain_faults(store))}
    packed, sums = io.BytesIO(), []
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for group in ([("README.txt", HOW_TO_CHECK), ("about.json", about)], files):
            for name, content in group:
                is_text = isinstance(content, str)
                text = (
                    str(content)
                    if is_text
                    else json.dumps(content, cls=DjangoJSONEncoder, ensure_ascii=False, indent=1)
                )
                archive.writestr(name, text)
                sums.append(f"{hashlib.sha256(text.encode()).hexdigest()}  {name}\n")
        archive.writestr("SHA256SUMS", "".join(sums))
    return packed.getvalue()

"""All that is known of how an entry came to be, or of what came of a source. Pages and packs both show this."""

from collections.abc import Iterable

from django.db.models import Count, Max, Min, QuerySet

from memoryapp.core.errors import NotFound
from memoryapp.models import EntryRevision, Recall, Source, Store
from memoryapp.privacy.legal_holds import with_is_held
from memoryapp.rows.revisions import with_states
from memoryapp.serving.json_shapes import Json, entry_json, source_json
from reviewapp.auditing.json_shapes import change_json
from reviewapp.auditing.traces import trace
from reviewapp.changes.queries import bearing_on
from reviewapp.models import Change, Reading


def entry_provenance(store: Store, entry_id: int) -> Json:
    """Gathers the record of an entry, even one only proposed or since removed. An erased one has only events."""
    if not store.entries.filter(pk=entry_id).exists():
        raise NotFound(f"{store.name} has no entry {entry_id}.")
    revisions = revisions_json(EntryRevision.objects.filter(store=store, entry=entry_id))
    changes = changes_json(store.changes.filter(bearing_on(entry_id)))
    cited = {quote["source"] for row in (*revisions, *changes) for quote in row["evidence"]}
    return {
        "id": entry_id,
        "revisions": revisions,
        "changes": changes,
        "sources": sources_json(store.sources.filter(pk__in=cited)),
        "history": [
            {"action": step.action, "actor": step.actor, "at": step.at, "version": step.version}
            for step in trace(store, entry_id)
        ],
        "readers": readers_json(store, recalls_of(store, entry_id)),
    }


def source_provenance(store: Store, source_id: int) -> Json:
    found = sources_json(Source.objects.published().filter(store=store, pk=source_id))
    if not found:
        raise NotFound(f"{store.name} has no source {source_id}. `dreamdesk sources` lists them.")
    citing = EntryRevision.objects.filter(store=store, evidence__source=source_id)
    newest = citing.values("entry").annotate(last=Max("pk")).values("last")
    return {
        "source": found[0],
        "readings": [_reading_json(reading) for reading in _readings().filter(source=source_id)],
        "changes": changes_json(store.changes.filter(evidence__source=source_id).distinct()),
        "dropped": list(
            store.sources.get(pk=source_id).dropped_claims.order_by("pk").values("dream", "text", "reason")
        ),
        "entries": revisions_json(EntryRevision.objects.filter(pk__in=newest)),
        "readers": readers_json(store, store.recalls.filter(pk__in=citing.values("entry__recalled__recall"))),
    }


def revisions_json(rows: QuerySet[EntryRevision]) -> list[Json]:
    return [
        entry_json(state) | {"keys": state.keys, "from_version": row.valid_from, "to_version": row.valid_to}
        for row, state in with_states(rows.order_by("entry", "valid_from"))
    ]


def changes_json(rows: QuerySet[Change]) -> list[Json]:
    """Describes each change with its decision, and with the model and prompt that read its sources."""
    pairs = with_states(rows.select_related("dream").order_by("pk"))
    sources = {source for _, proposed in pairs for source in proposed.sources}
    readings: dict[int, list[Reading]] = {source: [] for source in sources}
    for reading in _readings().filter(source__in=sources, state=Reading.State.READ):
        readings[reading.source_id].append(reading)

    def read_by(change: Change, cited: Iterable[int]) -> list[Json]:
        # A change can take in what an earlier dream read and nobody has decided on.
        earlier = ([reading for reading in readings[source] if reading.dream_id <= change.dream_id] for source in cited)
        return [_reading_json(found[-1]) for found in earlier if found]

    decision = ("decided_by", "decided_at", "edited_text", "reason", "version")
    return [
        change_json(change, proposed)
        | {name: getattr(change, name) for name in decision}
        | {"branch": change.dream.branch, "dreamt_at": change.dream.started_at, "analyzer": change.dream.analyzer}
        | {"keys": proposed.keys, "readings": read_by(change, proposed.sources)}
        for change, proposed in pairs
    ]


def sources_json(rows: QuerySet[Source]) -> list[Json]:
    """Describes sources to people, so it includes an incognito source that a legal hold keeps."""
    return [
        source_json(source, in_full=True)
        | {"held": source.is_held and source.turn_count > 0}  # type: ignore[attr-defined]
        | {"label": source.label, "ingested_at": source.ingested_at, "token": source.token}
        | {"handed_in_by": source.handed_in_by and source.handed_in_by.username}
        for source in with_is_held(rows).select_related("handed_in_by").order_by("pk")
    ]


def recalls_of(store: Store, entry_id: int) -> QuerySet[Recall]:
    return store.recalls.filter(entries__entry=entry_id)


def recalls_json(recalls: QuerySet[Recall]) -> list[Json]:
    found: dict[int, Json] = {}
    fields = ("at", "actor_kind", "token", "version", "question")
    for row in (
        recalls.model.objects.filter(pk__in=recalls.values("pk"))
        .order_by("pk")
        .values("pk", *fields, "user__username", "entries__entry")
    ):
        recall = found.setdefault(row["pk"], {name: row[name] for name in fields} | {"user": row["user__username"]})
        recall.setdefault("entries", []).extend(filter(None, [row["entries__entry"]]))
    return list(found.values())


def readers_json(store: Store, recalls: QuerySet[Recall]) -> list[Json]:
    """Lists who recalled, how often, and from when to when."""
    names = dict(store.tokens.values_list("pk", "name"))
    groups = recalls.values_list("token", "user__username", "actor_kind").annotate(Count("pk"), Min("at"), Max("at"))
    return [
        {"token": token, "name": names.get(token or 0) or user or kind, "recalls": count, "first": first, "last": last}
        for token, user, kind, count, first, last in groups.order_by("-at__max")
    ]


def _readings() -> QuerySet[Reading]:
    return Reading.objects.select_related("dream").defer("findings").order_by("pk")


def _reading_json(reading: Reading) -> Json:
    dream = reading.dream
    return {
        "source": reading.source_id,
        "dream": dream.pk,
        "at": dream.started_at,
        "state": reading.state,
        "turns": [reading.first_turn, reading.end_turn],
        "model": reading.model or dream.analyzer,
        "prompt_version": reading.prompt_version or dream.analyzer_version,
        "cost_usd": float(reading.cost_usd),
    }

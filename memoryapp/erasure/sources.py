"""Removing whole sources from the rows, and mending what leaned on them."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from django.db.models import Min, Q, QuerySet

from memoryapp.core.enums import Status
from memoryapp.core.transcripts import MEMORY_IMPORT, Role
from memoryapp.models import Content, EntryRevision, Source, Store
from memoryapp.privacy.text_registry import registry, tables

BLANKED_FIELDS = (
    *("title", "path", "project", "project_root", "person", "outcome", "started_at", "date_from_file"),
    *("skipped_records", "paragraphs", "turn_count", "human_turns", "turns_read", "turns_taken"),
)


def blank_sources(sources: Iterable[Source]) -> None:
    """Clears each source's details, but for the fact that it was excluded and the hashes that it is known by."""
    for source in sources:
        for name in BLANKED_FIELDS:
            setattr(source, name, Source._meta.get_field(name).get_default())  # type: ignore[union-attr]
        if source.format == MEMORY_IMPORT:  # its id begins with its file's name
            source.external_id = source.external_id.rpartition("@")[2]
        source.is_incognito = True
        source.save(update_fields=[*BLANKED_FIELDS, "external_id", "is_incognito"])


def remove_sources(store: Store, sources: list[Source], alone: QuerySet[EntryRevision]) -> Counter[str]:
    """Deletes sources' text, and the revisions in `alone`, which cite nothing else. Others lose only evidence."""
    revisions, ids = EntryRevision.objects.filter(store=store), [source.pk for source in sources]
    of_sources = {table: table.rows_from(store, ids) for table in tables() if table.source}
    removed = Counter({table.place: rows.distinct().count() for table, rows in of_sources.items()})
    for step in registry().before_sources_go:
        step(store, sources)
    _revive_superseded(store, alone)
    alone.delete()
    drop_source_details(revisions.filter(evidence__source__in=ids).distinct(), sources)
    for table, rows in of_sources.items():
        if not issubclass(table.model, Content | Source):
            rows.delete()
    blank_sources(sources)
    return removed


def drop_source_details(rows: Iterable[Content], excluded: Sequence[Source]) -> None:
    """Takes from entries or changes that have other evidence all that may have come from the excluded sources."""
    ids = {source.pk for source in excluded}
    for row in rows:
        remaining = row.evidence.exclude(source__in=ids).order_by("source", "turn")
        turns = [cited.source.turns.get(number=cited.turn) for cited in remaining]
        people = [turn.speaker or turn.source.person for turn in turns if turn.role == Role.HUMAN]
        row.person = row.person if row.person in people else next(iter(people), "")
        row.observed_at = max(turn.at for turn in turns)
        _drop_episodes_and_values(row, ids)
        keyed = [(key, pk) for key, pk in zip(row.keys, row.key_sources, strict=True) if pk and pk not in ids]
        row.keys, row.key_sources = [key for key, _ in keyed], [pk for _, pk in keyed]
        row.save(
            update_fields=["person", "observed_at", "episodes", "episode_sources", "overtaken", "keys", "key_sources"]
        )


def drop_overtaken_values(rows: QuerySet[Content], ids: Collection[int]) -> list[str]:
    """Drops and returns the overtaken values from these sources, which an entry carries without citing them."""
    dropped = []
    for row in rows.exclude(overtaken=[]):
        if theirs := [value for value in row.overtaken if value[2:] and value[2] in ids]:
            row.overtaken = [value for value in row.overtaken if value not in theirs]
            row.save(update_fields=["overtaken"])
            dropped += [value[0] for value in theirs]
    return dropped


def _drop_episodes_and_values(row: Content, ids: Collection[int]) -> None:
    """Drops the episodes and overtaken values that came from these sources, or that name no source."""
    sources = row.episode_sources if len(row.episodes) == len(row.episode_sources) else []
    kept = [place for place, source in enumerate(sources) if source and source not in ids]
    row.episodes = [row.episodes[place] for place in kept]
    row.episode_sources = [sources[place] for place in kept]
    row.overtaken = [value for value in row.overtaken if value[2:] and value[2] not in ids]


def _revive_superseded(store: Store, alone: QuerySet[EntryRevision]) -> None:
    """Restores what only these revisions had superseded, unless a later value still stands."""
    revisions = EntryRevision.objects.filter(store=store)
    staying, superseded = revisions.exclude(pk__in=alone.values("pk")), revisions.filter(status=Status.SUPERSEDED)
    ended = dict(superseded.filter(valid_to=None).values_list("entry", "superseded_at"))
    successors = alone.exclude(counterpart=None).exclude(entry__in=staying.values("entry"))
    # Newest first, so that a successor's own fate is known by the time it is needed.
    for successor in successors.order_by("-observed_at", "-valid_from"):
        then = Q(superseded_at=successor.observed_at) | Q(valid_from=successor.valid_from)
        by_it = superseded.filter(then).exclude(entry=successor.entry_id)
        target = by_it.filter(entry=successor.counterpart_id)
        # It retired its target and, if that was disputed, the other sides with it.
        sides = Q(counterpart__in=[successor.counterpart_id, successor.entry_id])
        sides |= Q(entry__in=target.values("counterpart"))
        retired = target | by_it.filter(sides, valid_from=successor.valid_from)
        for entry, since in retired.values_list("entry").annotate(Min("valid_from")):
            ended[entry] = until = ended.get(successor.entry_id)
            later = superseded.filter(entry=entry, valid_from__gte=since)
            if until:
                later.update(superseded_at=until)
                staying.filter(counterpart=successor.entry_id).update(counterpart=successor.counterpart_id)
            else:
                before = revisions.filter(entry=entry, valid_to=since).first()
                later.update(status=before.status if before else Status.ACTIVE, superseded_at=None)

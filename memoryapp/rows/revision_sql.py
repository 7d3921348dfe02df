"""Revisions and changes as plain data, read in plain SQL. Every recall, page and commit waits for this, and the ORM
takes four times as long."""

import json
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Any

from django.db import connection

from memoryapp.core.entry_state import Citation, EntryState, Link
from memoryapp.core.enums import Kind, Relation, Status, Trust
from memoryapp.models import Content, EntryRevision, id_batches

CONTENT = (
    "entry_id kind text page observed_at trust project person subject attribute weight "
    "episodes opens links overtaken episode_sources about keys key_sources"
)
STANDING = "status superseded_at counterpart_id is_pinned confirmed_at"  # which only a revision has
QUERY = """
    SELECT r.id, e.source_id, e.turn, e.start, e."end", e.quote, s.external_id, e.id, {columns}
    FROM {table} AS r
    LEFT JOIN {table}_evidence AS cites ON cites.{model}_id = r.id
    LEFT JOIN memoryapp_evidence AS e ON e.id = cites.evidence_id
    LEFT JOIN memoryapp_source AS s ON s.id = e.source_id
    WHERE r.id IN
"""


def states_by_row(model: type[Content], row_ids: Sequence[int]) -> dict[int, EntryState]:
    """Loads rows as plain data, in the order of the ids, and without those that are gone."""
    values, citations = {}, defaultdict(list)
    with connection.cursor() as cursor:
        for batch in id_batches(row_ids):
            cursor.execute(f"{_query(model)} ({', '.join(['%s'] * len(batch))})", batch)
            for row in cursor.fetchall():
                values[row[0]] = row[8:]
                if row[1] is not None:
                    citations[row[0]].append(Citation(*row[1:8]))
    return {pk: _state(values[pk], citations[pk]) for pk in row_ids if pk in values}


@cache
def _query(model: type[Content]) -> str:
    names = f"{CONTENT} {STANDING if model is EntryRevision else ''}".split()
    columns = ", ".join(f'r."{name}"' for name in names)
    return QUERY.format(columns=columns, table=model._meta.db_table, model=model._meta.model_name)


def _state(row: Sequence[Any], citations: list[Citation]) -> EntryState:
    pk, kind, text, page, observed_at, trust, project, person, subject, attribute, weight = row[:11]
    lists: list[Any] = [() if text == "[]" else json.loads(text) for text in row[11:19]]
    episodes, opens, links, overtaken, episode_sources, about, keys, key_sources = lists
    status, superseded_at, counterpart, is_pinned, confirmed_at = row[19:] or (Status.ACTIVE, None, None, False, None)
    return EntryState(
        id=pk,
        kind=Kind(kind),
        text=text,
        page=page,
        observed_at=_aware(observed_at),
        trust=Trust(trust),
        evidence=tuple(sorted(citations)),
        project=project,
        person=person,
        subject=subject,
        attribute=attribute,
        episodes=tuple(episodes),
        opens=opens and tuple((first, end) for first, end in opens),
        status=Status(status),
        superseded_at=superseded_at and _aware(superseded_at),
        counterpart=counterpart,
        links=links and tuple(Link(Relation(relation), entry) for relation, entry in links),
        overtaken=overtaken and tuple((said, day, source[0] if source else 0) for said, day, *source in overtaken),
        weight=weight,
        is_pinned=bool(is_pinned),
        confirmed_at=confirmed_at and _aware(confirmed_at),
        episode_sources=tuple(episode_sources),
        about=tuple(about),
        keys=tuple(keys),
        key_sources=tuple(key_sources),
    )


def _aware(moment: datetime) -> datetime:
    """Gives a time its zone, since SQLite keeps UTC without saying so."""
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)

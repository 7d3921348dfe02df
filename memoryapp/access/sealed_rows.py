"""Which rows are sealed, and the text that each one's digest is made from.

That text must stay the same from release to release, and on both databases. Empty values are left out of it, so a new
column that starts empty changes no digest.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from django.apps import apps
from django.db.models import F, JSONField, Model, Q, QuerySet, TextField
from django.db.models.functions import Cast

from memoryapp.models import Content

ROWS_AT_ONCE = 2000
EMPTY: tuple[object, ...] = (None, "", [])
CONTENT = " ".join(field.name for field in Content._meta.fields)
CITATION = [f"evidence__{name}" for name in ("source", "turn", "start", "end", "quote")]
DECISION = "state decided_by decided_at edited_text reason is_private kept version reverted_in"
CHANGE = f"{CONTENT} dream op target rival {DECISION}"
REVISION = f"{CONTENT} valid_from valid_to status superseded_at counterpart is_pinned confirmed_at"
VERSION = "actor cause cause_id change_ids source_ids"
PAGE = "valid_to path name description moved_to"
MEMBERSHIP = "role user__username user__is_superuser"
DECIDED = ~Q(state__in=("pending", "outdated", "replaced")) | ~Q(decided_by="")


@dataclass(frozen=True)
class RowKind:
    name: str
    label: str  # the model's
    subject: str  # the column by which people know a row
    detail: str  # what audit events call that
    wording: str  # how a finding names a row
    columns: str
    only: Q | None = None

    @property
    def model(self) -> type[Model]:
        return apps.get_model(self.label)

    def read(self, rows: QuerySet[Any]) -> Iterator[tuple[int, int, str]]:
        """Yields the id, the subject and the text to digest of each of these rows that needs a seal."""
        names = self.columns.split()
        wanted = rows.filter(self.only or Q()).order_by("pk")
        # JSON comes as text, since most of it is empty and need not be parsed.
        as_text = {field.name for field in self.model._meta.fields if isinstance(field, JSONField)}.intersection(names)
        columns = [Cast(name, TextField()) if name in as_text else F(name) for name in names]
        stream = wanted.values_list("pk", self.subject, *columns).iterator(ROWS_AT_ONCE)
        while batch := list(islice(stream, ROWS_AT_ONCE)):
            citations = self._citations([row[0] for row in batch])
            for pk, subject, *values in batch:
                fields = dict(zip(names, values, strict=True))
                fields |= {name: None if fields[name] in (None, "[]") else json.loads(fields[name]) for name in as_text}
                fields = {name: value for name, value in fields.items() if value is not False and value not in EMPTY}
                text = _encode([subject, fields, sorted(citations[pk])])
                yield pk, subject, text.replace("\\u0000", "\\ufffd")  # as a restore into PostgreSQL does

    def _citations(self, ids: list[int]) -> dict[int, list[list[Any]]]:
        citations, model = defaultdict(list), self.model
        if issubclass(model, Content):
            through: Any = model.evidence.through
            column = model._meta.model_name
            for pk, *cited in through.objects.filter(**{f"{column}__in": ids}).values_list(column, *CITATION):
                citations[pk].append(cited)
        return citations


KINDS = (
    RowKind("revision", "memoryapp.EntryRevision", "entry", "entry", "Revision {row} of entry {subject}", REVISION),
    RowKind("decision", "reviewapp.Change", "id", "change", "The decision on change {subject}", CHANGE, only=DECIDED),
    RowKind("version", "memoryapp.Version", "number", "version", "Version {subject}", VERSION),
    RowKind(
        "page", "memoryapp.PageRevision", "valid_from", "version", "Page revision {row}, of version {subject},", PAGE
    ),
    RowKind("membership", "memoryapp.Membership", "user", "member", "The membership of {subject}", MEMBERSHIP),
    RowKind("hold", "memoryapp.Hold", "id", "hold", "Hold {subject}", "source reason placed_by released_at"),
)


def kind_of(rows: QuerySet[Any]) -> RowKind:
    return next(kind for kind in KINDS if kind.label == rows.model._meta.label)


def _plain(value: object) -> str:
    return value.astimezone(UTC).isoformat() if isinstance(value, datetime) else repr(value)


_encode = json.JSONEncoder(sort_keys=True, default=_plain).encode

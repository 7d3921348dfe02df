"""The register of all that holds text, which erasure goes by. Each app lists its own in `erasure/text_columns.py`."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any

from django.db.models import F, JSONField, Model, QuerySet, TextField
from django.db.models.functions import Cast

from memoryapp.core.hashed_phrases import Finder, masked
from memoryapp.models import PageRevision, Source, Store

ROWS_AT_ONCE = 2000
_DATE = re.compile(r"\d{4}-\d\d-\d\d(T[\d:.+Z-]+)?")


@dataclass(frozen=True)
class Table:
    """Every text and JSON column of a model, named in one of four strings."""

    model: type[Model]
    place: str = ""  # what a receipt calls it
    masked: str = ""  # erased words are masked where they stand
    dropped: str = ""  # a row with erased words is deleted
    kept: str = ""  # an erasure must not change these, so it only reports what it finds there
    codes: str = ""  # enums, ids, hashes and accounts: never anyone's words
    paraphrases: str = ""  # of the columns above, those that are emptied when anything in their row is masked
    store: str = "store"  # the lookup that leads to the store
    source: str = ""  # and to the source that a row comes from, if it does
    is_cache: bool = False  # its rows may paraphrase anything, so every erasure deletes them all
    is_setting: bool = False  # its rows outlive the erasure of the whole store

    @property
    def searched(self) -> list[str]:
        return f"{self.masked} {self.dropped} {self.kept}".split()

    @property
    def is_stores_own(self) -> bool:
        """Whether it has text that no source brought, and that goes when the whole store is erased."""
        return bool(self.searched) and not (self.source or self.is_setting or self.model is PageRevision)

    def rows(self, store: Store, spared: Collection[int] = ()) -> QuerySet[Any]:
        rows = self.model._default_manager.filter(**{self.store: store.pk})
        return rows.exclude(**{f"{self.source}__in": spared}) if spared and self.source else rows

    def rows_from(self, store: Store, source_ids: Collection[int]) -> QuerySet[Any]:
        return self.rows(store).filter(**{f"{self.source}__in": source_ids})

    def matches(self, rows: QuerySet[Any], find: Finder) -> Iterator[tuple[int, dict[str, Any]]]:
        """Yields the id of each row that has the words, with the masked value of each column that does."""
        names = self.searched
        is_json = [isinstance(self.model._meta.get_field(name), JSONField) for name in names]
        # JSON comes as text, since most of it is empty and need not be parsed.
        columns = [Cast(name, TextField()) if parsed else F(name) for name, parsed in zip(names, is_json, strict=True)]
        stream = rows.order_by().values_list("pk", *columns).iterator(ROWS_AT_ONCE) if names and find else iter(())
        while batch := list(islice(stream, ROWS_AT_ONCE)):
            ids, *by_column = zip(*batch, strict=True)
            changed: dict[int, dict[str, Any]] = defaultdict(dict)
            for name, parsed, values in zip(names, is_json, by_column, strict=True):
                masks = _masked_values(set(values) - {None}, parsed, find)
                for pk, value in zip(ids, values, strict=True) if masks else ():
                    if value in masks:
                        changed[pk][name] = masks[value]
            yield from changed.items()

    def scrub(self, rows: QuerySet[Any], find: Finder, only: Collection[str] | None = None) -> int:
        """Masks or deletes the rows that have the words, and returns how many. `only` keeps to some columns."""
        count = 0
        for pk, changed in list(self.matches(rows, find)):
            row = self.model._default_manager.filter(pk=pk)
            names = changed.keys() & (changed if only is None else only)
            if names.intersection(self.dropped.split()):
                count += bool(row.delete())
            elif masks := {name: changed[name] for name in names.intersection(self.masked.split())}:
                count += row.update(**masks | self._blanks(self.paraphrases))
        return count

    def clear(self, rows: QuerySet[Any]) -> int:
        if self.dropped:
            return rows.delete()[1].get(self.model._meta.label, 0)
        blanks = self._blanks(self.masked)
        return rows.exclude(**blanks).update(**blanks) if blanks else 0

    def _blanks(self, names: str) -> dict[str, Any]:
        return {field.name: field.get_default() for field in self.model._meta.fields if field.name in names.split()}


@dataclass(frozen=True)
class Copy:
    """Text outside the tables, which is made from them: an index, a repository, a folder."""

    place: str
    remake: Callable[[Store], object] | None  # None if it should never hold any
    texts: Callable[[Store], Iterable[str]] | None  # all that it holds of the store; None if it is not searched


@dataclass(frozen=True)
class Registry:
    """All that an erasure reaches. The steps mend rows that refer to what goes, in order, inside its transaction."""

    tables: Sequence[Table]
    copies: Sequence[Copy]
    on_hiding: Sequence[Callable[[Store, Finder, Collection[int]], None]]  # with the words, and the sources' ids
    before_entries_go: Sequence[Callable[[Store, Collection[int]], None]]
    before_sources_go: Sequence[Callable[[Store, list[Source]], None]]


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        if value and not _DATE.fullmatch(value):
            yield value
    elif isinstance(value, list | dict):
        for part in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from strings_in(part)


def _masked_values(values: set[str], is_json: bool, find: Finder) -> dict[str, Any]:
    """Returns the masked form of each value that has the words."""
    if is_json:
        parsed = {value: json.loads(value) for value in values}
        masks = _masked_values(set(strings_in(list(parsed.values()))), False, find)
        return {raw: new for raw, old in parsed.items() if masks and (new := _replaced(old, masks)) != old}
    texts = list(values)
    return {texts[index]: masked(texts[index], spans) for index, spans in find.spans_in(texts).items()}


def _replaced(value: Any, masks: Mapping[str, str]) -> Any:
    if isinstance(value, list):
        return [_replaced(part, masks) for part in value]
    if isinstance(value, dict):
        return {masks.get(key, key): _replaced(part, masks) for key, part in value.items()}
    return masks.get(value, value) if isinstance(value, str) else value


_load: Callable[[], Registry]


def register(load: Callable[[], Registry]) -> None:
    """Says where the registry comes from. It is loaded on first use, since few commands need it."""
    global _load
    _load = load


@cache
def registry() -> Registry:
    return _load()


def tables() -> Sequence[Table]:
    return registry().tables


def table_of(model: type[Model]) -> Table:
    return next(table for table in tables() if table.model is model)

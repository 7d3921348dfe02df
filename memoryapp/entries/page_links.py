"""The links between pages: those that dreams proposed, and the [[names]] in entries' own text."""

from collections.abc import Iterator
from typing import NamedTuple

from memoryapp.core.enums import CURRENT, Relation
from memoryapp.entries.page_names import Directory
from memoryapp.models import Store
from memoryapp.rows.revisions import latest
from memoryapp.wiki.entry_html import linked_names


class Tie(NamedTuple):
    entry: int
    page: str
    relation: str
    to_entry: int | None  # None where the text names a page
    to_page: str


def ties(store: Store, directory: Directory) -> Iterator[Tie]:
    """Yields every link from one current entry to another, or to a page."""
    current = latest(store).filter(status__in=CURRENT).order_by()
    places = dict(current.values_list("entry", "page"))
    for entry, page, links in current.exclude(links=[]).values_list("entry", "page", "links"):
        yield from (Tie(entry, page, relation, end, places[end]) for relation, end in links if end in places)
    for entry, page, text in current.filter(text__contains="[[").values_list("entry", "page", "text"):
        named = filter(None, map(directory.named, linked_names(text)))
        yield from (Tie(entry, page, Relation.RELATED, None, target.path) for target in named)

"""Reads a store's entries or open turns from the index, and makes what it lacks."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from memoryapp.core.enums import Kind
from memoryapp.models import Source, Store, Turn, id_batches
from memoryapp.search import indexing
from memoryapp.search.corpus import Corpus, Item
from memoryapp.search.embeddings import Embedder
from memoryapp.search.indexing import RECIPE, Effort, Features
from memoryapp.search.invalidation import PASSAGE_ROLES
from memoryapp.search.materials import REVISION, TURN, pending_materials
from memoryapp.serving.visibility import View, current_in

PASSAGE = "passage"
INDEXED = tuple(f"indexed__{name}" for name in ("recipe", "model", *Features._fields))
Row = tuple[Item, Sequence[Any]]  # with the values of INDEXED


def load_entries(store: Store, view: View, model: Embedder | None, effort: Effort) -> Corpus:
    replaced = {entry.id for entry in view.pending}
    found = current_in(store, view).values_list("pk", "entry", "project", "kind", "page", *INDEXED)
    rows = [(Item(*row[:5]), row[5:]) for row in found if row[1] not in replaced]
    items, features = _completed(store, REVISION, rows, model, effort)
    if pending := [entry for entry in view.pending if entry.is_current]:
        items += [Item(0, entry.id, entry.project, entry.kind, entry.page) for entry in pending]
        features += indexing.features_of(store, pending_materials(store, view.pending), model, effort)
    return Corpus(items, features, model)


def load_turns(store: Store, view: View, model: Embedder | None, effort: Effort) -> Corpus:
    """Loads the turns that an approved summary opens, in the order of each session."""
    replaced = {entry.id for entry in view.pending}
    summaries = (
        current_in(store, view).filter(kind=Kind.SESSION).values_list("evidence__source", "entry", "page", "opens")
    )
    opening = [row for row in summaries if row[0] and row[1] not in replaced]
    opening += [
        (pk, entry.id, entry.page, entry.opens) for entry in view.pending if entry.is_current for pk in entry.sources
    ]
    ranges = defaultdict(set)
    for source, entry, page, opens in opening:
        for first, end in opens:
            ranges[source].add((first, end, entry, page))

    sources, rows = sorted(ranges), []
    for batch in id_batches(sources):
        projects = dict(Source.objects.filter(store=store, pk__in=batch).values_list("pk", "project"))
        turns = Turn.objects.filter(source__in=projects, role__in=PASSAGE_ROLES).order_by("source", "number")
        for pk, source, number, *indexed in turns.values_list("pk", "source", "number", *INDEXED):
            for first, end, entry, page in ranges[source]:
                if first <= number < end:
                    rows.append((Item(pk, entry, projects[source], PASSAGE, page, source, number), indexed))
                    break
    return Corpus(*_completed(store, TURN, rows, model, effort), model)


def _completed(
    store: Store, sort: str, rows: Sequence[Row], model: Embedder | None, effort: Effort
) -> tuple[list[Item], list[Features]]:
    model_id = model.id if model else None
    unread = [item.id for item, indexed in rows if indexed[0] != RECIPE]
    unembedded = [item.id for item, indexed in rows if indexed[0] == RECIPE and indexed[1] != model_id] if model else []
    # The newest first, since they are likeliest to be asked for.
    made = indexing.make(store, sort, unread[::-1] + unembedded[::-1][: effort.vectors], model, effort)
    items, features = [], []
    for item, (recipe, made_by, terms, vector, standing, day) in rows:
        if item.id in made:
            features.append(made[item.id])
        elif recipe == RECIPE:
            features.append(Features(terms, vector if made_by == model_id else b"", standing, day))
        else:  # deleted meanwhile
            continue
        items.append(item)
    return items, features

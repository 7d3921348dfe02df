"""Vectors as they are stored: a byte for each dimension."""

from collections.abc import Collection, Sequence

import numpy as np

from memoryapp.core.entry_state import EntryState
from memoryapp.models import Indexed, Store, id_batches
from memoryapp.search.embeddings import Embedder, Vectors, embedder

MOST_RECENT = 50_000

# A pending change has no row in the index, and each batch of a dream needs its vector again.
_recent: dict[tuple[str, int], bytes] = {}


def vectors_for(store: Store, entries: Sequence[EntryState]) -> Vectors | None:
    """Returns a unit row for each entry's text, stored or fresh alike; None without a model. Writes nothing."""
    if (model := embedder()) is None:
        return None
    known = stored(store, {entry.id for entry in entries}, model)
    digests = {text: (model.id, hash(text)) for text in {entry.text for entry in entries} - known.keys()}
    known |= {text: vector for text, digest in digests.items() if (vector := _recent.get(digest))}
    fresh = [text for text in digests if text not in known]
    known.update(zip(fresh, pack(model(fresh)), strict=True))
    if len(_recent) > MOST_RECENT:
        _recent.clear()
    _recent.update((digests[text], known[text]) for text in fresh)
    return unpack([known[entry.text] for entry in entries], model.dimensions)


def drop_recent() -> None:
    _recent.clear()


def stored(store: Store, entry_ids: Collection[int], model: Embedder) -> dict[str, bytes]:
    """Returns the stored vectors by text, from any revision of these entries."""
    ids, known = sorted(entry_ids), {}
    for batch in id_batches(ids):
        rows = Indexed.objects.filter(revision__entry__in=batch, model=model.id)
        for store_id, text, vector in rows.values_list("store", "revision__text", "vector"):
            if store_id == store.pk:  # not in the query, which would then walk all of the store's rows
                known[text] = bytes(vector)
    return known


def pack(vectors: Vectors) -> list[bytes]:
    peaks = np.abs(vectors).max(axis=1, keepdims=True).clip(1e-9)
    return [row.tobytes() for row in np.rint(vectors * (127 / peaks)).astype(np.int8)]


def unpack(packed: Sequence[bytes], dimensions: int) -> Vectors:
    """Returns unit rows, with zeros for a vector that is empty."""
    blank = bytes(dimensions)
    rows = np.frombuffer(b"".join([vector or blank for vector in packed]), np.int8).reshape(len(packed), dimensions)
    vectors = rows.astype(np.float32)
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors)).clip(1)[:, None]
    return vectors

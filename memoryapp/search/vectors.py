"""Vectors as they are stored: a byte for each dimension. That of an entry's keys, if any, follows that of its text."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from memoryapp.core.entry_state import EntryState
from memoryapp.models import Indexed, Store, id_batches
from memoryapp.search.embeddings import Embedder, Vectors, embedder
from memoryapp.search.lexicon import is_english

MOST_RECENT = 50_000
Keys = tuple[str, ...]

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
    return model.comparable(unpack([known[entry.text] for entry in entries], model.dimensions))


def drop_recent() -> None:
    _recent.clear()


def stored(store: Store, entry_ids: Collection[int], model: Embedder) -> dict[str, bytes]:
    """Returns the stored vectors by text, from any revision of these entries."""
    return {text: vector[: model.dimensions] for text, vector in _rows(store, entry_ids, model, "text")}


def of_keys(store: Store, keyed: Mapping[int, Keys], model: Embedder) -> dict[Keys, bytes]:
    """Returns one vector for each entry's keys, stored or fresh; it is empty if the model can read none of them.

    It is their mean, apart from the text's. A vector for each key finds no more, and answers more idle questions.
    """
    known = {tuple(keys): vector[model.dimensions :] for keys, vector in _rows(store, keyed, model, "keys")}
    for keys in set(keyed.values()) - known.keys():
        readable = [key for key in keys if is_english(key) or model.is_multilingual]
        known[keys] = pack(model(readable).mean(axis=0, keepdims=True))[0] if readable else b""
    return known


def _rows(store: Store, entry_ids: Collection[int], model: Embedder, column: str) -> Iterator[tuple[Any, bytes]]:
    for batch in id_batches(sorted(entry_ids)):
        rows = Indexed.objects.filter(revision__entry__in=batch, model=model.id)
        for store_id, value, vector in rows.values_list("store", f"revision__{column}", "vector"):
            if store_id == store.pk:  # not in the query, which would then walk all of the store's rows
                yield value, bytes(vector)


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

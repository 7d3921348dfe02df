"""Many recalls against one view, as an agent would make them. Nothing is written: no index row, and no read."""

import hashlib
from collections.abc import Callable
from functools import lru_cache

from memoryapp.core.entry_state import EntryState
from memoryapp.models import Store
from memoryapp.search.embeddings import Embedder, Vectors
from memoryapp.search.retrieval import retrieve
from memoryapp.search.snapshots import Snapshot
from memoryapp.serving.visibility import DEFAULT_BUDGET, DEFAULT_TOP, EVERYTHING, View

MOST_REMEMBERED = 20_000

Ask = Callable[[str, str], list[EntryState]]  # a question, and a project or nothing


def rehearse(store: Store, view: View) -> Ask:
    snapshot = Snapshot(store, view)
    snapshot.model = snapshot.model and _remembering(snapshot.model)

    def ask(question: str, project: str) -> list[EntryState]:
        found = retrieve(snapshot, question, DEFAULT_TOP, DEFAULT_BUDGET, False, project or None, EVERYTHING)
        return [result for result in found if isinstance(result, EntryState)]

    return ask


class _Remembering(Embedder):
    """Caches vectors of pending entries and questions, which are in no index and come again with every view."""

    def __init__(self, model: Embedder) -> None:
        vars(self).update(vars(model))
        self._known: dict[bytes, Vectors] = {}

    def _embed(self, text: str) -> Vectors:
        key = hashlib.sha256(text.encode(errors="replace")).digest()
        if (vector := self._known.get(key)) is None:
            if len(self._known) >= MOST_REMEMBERED:
                self._known = {}
            vector = self._known[key] = super()._embed(text)
        return vector


_remembering = lru_cache(maxsize=1)(_Remembering)

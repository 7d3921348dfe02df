"""Many recalls against one view, as an agent would make them. Nothing is written: no index row, and no read."""

from collections.abc import Callable
from functools import lru_cache

from memoryapp.core.entry_state import EntryState
from memoryapp.models import Store
from memoryapp.search.embeddings import Embedder
from memoryapp.search.retrieval import retrieve
from memoryapp.search.snapshots import Snapshot
from memoryapp.serving.visibility import DEFAULT_BUDGET, DEFAULT_TOP, EVERYTHING, View

Ask = Callable[[str, str], list[EntryState]]  # a question, and a project or nothing


def rehearse(store: Store, view: View) -> Ask:
    snapshot = Snapshot(store, view)
    snapshot.model = snapshot.model and _remembering(snapshot.model)

    def ask(question: str, project: str) -> list[EntryState]:
        found = retrieve(snapshot, question, DEFAULT_TOP, DEFAULT_BUDGET, False, project or None, EVERYTHING)
        return [result for result in found if isinstance(result, EntryState)]

    return ask


@lru_cache(maxsize=1)
def _remembering(model: Embedder) -> Embedder:
    """Pending entries and questions are in no index, and come again with every view."""
    return model.remembering()

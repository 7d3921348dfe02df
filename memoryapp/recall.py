"""What an agent is served for a question: approved memory, and nothing else.

NumPy and the model are loaded on first use, since many commands import this and never search.
"""

from collections.abc import Callable

from memoryapp.access.permissions import Actor, Right, require
from memoryapp.access.persons import Person
from memoryapp.core.entry_state import EntryState
from memoryapp.models import Store
from memoryapp.search.materials import REVISION, TURN
from memoryapp.serving.read_log import log_read
from memoryapp.serving.visibility import DEFAULT_BUDGET, DEFAULT_TOP, EVERYTHING, Passage, Scope, View, size_of


def recall(
    store: Store,
    question: str,
    *,
    top: int | None = None,
    budget: int = DEFAULT_BUDGET,
    deep: bool = False,
    project: str | None = None,
    scope: Scope = EVERYTHING,
    actor: Actor | None = None,
    view: View | None = None,
) -> list[EntryState | Passage]:
    """Returns what an agent is served for a question, the best first. With a view, nothing is written.

    With an actor, its rights are checked, it is served the passages that it may read, and the read is logged.
    """
    from memoryapp.search.lexicon import is_english
    from memoryapp.search.retrieval import retrieve
    from memoryapp.search.snapshots import Snapshot

    if actor:
        require(actor, store, Right.READ)
    snapshot = Snapshot(store, view, actor)
    top = DEFAULT_TOP if top is None and not deep else top
    asker = Person(store, actor.user).name if actor and actor.user else ""
    results = retrieve(snapshot, question, top, budget, deep, project, scope, asker)
    if actor and view is None:
        read = [result.summary if isinstance(result, Passage) else result.id for result in results]
        size, is_foreign = sum(map(size_of, results)), not is_english(question)
        log_read(snapshot.store, actor, read, size, question, results=len(results), is_foreign=is_foreign)
    return results


def find(
    store: Store, question: str, *, limit: int = 50, scope: Scope = EVERYTHING, actor: Actor | None = None
) -> list[EntryState]:
    """Searches for a person who browses: with summaries and withheld entries, whole, and with no read logged."""
    from memoryapp.search.retrieval import browse

    return browse(store, question, limit, scope, actor)


def notice() -> str:
    """Returns what to tell whoever searches, if search is not at its best; otherwise empty."""
    from memoryapp.search import embeddings

    return embeddings.problem()


def suggestion(store: Store, question: str = "") -> str:
    """Suggests the multilingual model, if this question or else the store needs it; otherwise empty."""
    from memoryapp.search import advice

    return advice.for_question(question) or advice.for_store(store)


def warm() -> None:
    """Loads the model, so that the first question need not wait for it."""
    from memoryapp.search import embeddings, retrieval  # noqa: F401 - loaded for its own sake

    embeddings.embedder()


def catch_up(
    store: Store,
    *,
    deep: bool = True,
    most: int | None = None,
    report: Callable[[int, int], None] = lambda done, total: None,
) -> int:
    """Indexes what is new, making at most so many vectors. Returns how many are still to be made."""
    from memoryapp.search.indexing import Effort
    from memoryapp.search.snapshots import Snapshot

    snapshot, effort = Snapshot(store), Effort(most, report=report)
    return sum(snapshot.corpus(sort, effort).lacking for sort in ((REVISION, TURN) if deep else (REVISION,)))

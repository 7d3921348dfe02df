"""In how many sessions a claim was made. The forks and copies of a session count as one."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import TypeVar

from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import Kind
from memoryapp.core.transcripts import DOCUMENT, MEMORY_IMPORT
from memoryapp.models import Store, id_batches
from memoryapp.privacy.typed_text import CONSOLE, FEEDBACK, SUGGESTION
from memoryapp.rows.revisions import latest
from memoryapp.sources.forks import stored_lines
from reviewapp.changes.operations import CLAIMING, Op
from reviewapp.models import Change

NOT_SESSIONS = (DOCUMENT, MEMORY_IMPORT, CONSOLE, FEEDBACK, SUGGESTION)
K = TypeVar("K")


def brings_a_claim(op: str, cause: str) -> bool:
    return op in (*CLAIMING, Op.REINFORCE) and cause == Change.Cause.CLAIM


def count_sessions(store: Store, cited: Mapping[K, Collection[int]]) -> dict[K, int]:
    """Counts the sessions among each group of sources. A group of one source is left out, and costs no query."""
    groups = {key: set(sources) for key, sources in cited.items() if len(set(sources)) > 1}
    origins: dict[int, object] = {}
    for batch in id_batches(sorted(set().union(*groups.values()))):
        rows = store.sources.filter(pk__in=batch, is_incognito=False).exclude(format__in=NOT_SESSIONS)
        lines = dict(stored_lines(store, batch))
        for pk, outline, began, is_undated in rows.values_list("pk", "outline", "started_at", "date_from_file"):
            # Without times in its turns, a copy is known by their words.
            origins[pk] = lines.get(pk) or (outline or pk, None if is_undated else began)
    return {key: len({origins[pk] for pk in sources if pk in origins}) for key, sources in groups.items()}


def sessions_of(store: Store, proposals: Iterable[tuple[Change, EntryState]]) -> dict[int, int]:
    """Counts again, since a source may have gone, for each change that recurred: with its entry's, if it reinforces."""
    cited = {change: set(proposed.sources) for change, proposed in proposals if change.sessions > 1}
    live = latest(store).filter(entry__in=[change.entry_id for change in cited if change.op == Op.REINFORCE])
    had = defaultdict(set)
    for entry, source in live.filter(evidence__isnull=False).values_list("entry", "evidence__source"):
        had[entry].add(source)
    return count_sessions(store, {change.pk: sources | had[change.entry_id] for change, sources in cited.items()})


def in_words(kind: str, sessions: int) -> str:
    """Returns "said in 12 sessions", or nothing for fewer than two."""
    return f"{'used' if kind == Kind.PROCEDURE else 'said'} in {sessions} sessions" if sessions > 1 else ""

"""Between stored rows and plain data."""

from collections.abc import Sequence
from typing import Any, TypeVar

from django.db.models import QuerySet

from memoryapp.core.entry_state import Citation, EntryState, Page
from memoryapp.core.enums import CURRENT, Kind, Status
from memoryapp.core.errors import NotFound
from memoryapp.models import Content, EntryRevision, Evidence, PageRevision, Store
from memoryapp.rows.revision_sql import states_by_row

C = TypeVar("C", bound=Content)
PLAIN_FIELDS = ("text", "page", "observed_at", "project", "person", "subject", "attribute", "weight")


def with_states(rows: QuerySet[C]) -> list[tuple[C, EntryState]]:
    """Returns each row beside its content as plain data, in two queries however many there are."""
    loaded = list(rows)
    found = states_by_row(rows.model, [row.pk for row in loaded])
    return [(row, found[row.pk]) for row in loaded if row.pk in found]


def states(rows: QuerySet[C]) -> list[EntryState]:
    return list(states_by_row(rows.model, list(rows.values_list("pk", flat=True))).values())


def latest(store: Store) -> QuerySet[EntryRevision]:
    return EntryRevision.objects.filter(store=store, valid_to=None).order_by("entry_id")


def current_claims(store: Store) -> QuerySet[EntryRevision]:
    """Returns the current entries, less sessions' summaries, which neither age nor come back from plain recall."""
    return latest(store).filter(status__in=CURRENT).exclude(kind=Kind.SESSION)


def list_entries(store: Store, *, with_past: bool = False) -> list[EntryState]:
    wanted = (*CURRENT, Status.SUPERSEDED, Status.EXPIRED) if with_past else CURRENT
    return states(latest(store).filter(status__in=wanted))


def find_entry(store: Store, entry_id: int) -> EntryState:
    found = states(latest(store).filter(entry=entry_id))
    if not found:
        raise NotFound(f"{store.name} has no entry {entry_id}. `dreamdesk entries --all` lists them.")
    return found[0]


def pages(rows: QuerySet[PageRevision]) -> list[Page]:
    return [Page(*fields) for fields in rows.order_by("path").values_list("path", "name", "description", "moved_to")]


def content_fields(state: EntryState) -> dict[str, Any]:
    plain = {name: getattr(state, name) for name in (*PLAIN_FIELDS, "kind", "trust", "episodes", "opens", "overtaken")}
    links = [(link.relation, link.entry) for link in state.links]
    sources = state.episode_sources if len(state.episode_sources) == len(state.episodes) else ()
    # An exclusion finds a source's keys by the evidence, so none is stored without that.
    cited = {key: source for key, source in state.sourced_keys.items() if not source or source in state.sources}
    keys = {"keys": list(cited), "key_sources": list(cited.values())}
    return {**plain, **keys, "entry_id": state.id, "links": links, "about": state.about, "episode_sources": sources}


def save_with_evidence(model: type[C], pairs: Sequence[tuple[C, EntryState]]) -> None:
    """Stores new rows, each citing its state's evidence."""
    model._default_manager.bulk_create(row for row, _ in pairs)
    new = [(row, evidence_row(cited)) for row, state in pairs for cited in state.evidence if not cited.id]
    Evidence.objects.bulk_create(evidence for _, evidence in new)
    links = [(row.pk, evidence.pk) for row, evidence in new]
    links += [(row.pk, cited.id) for row, state in pairs for cited in state.evidence if cited.id]
    through: Any = model.evidence.through
    column = f"{model._meta.model_name}_id"
    through.objects.bulk_create(through(**{column: row_id, "evidence_id": cited}) for row_id, cited in links)


def evidence_row(cited: Citation) -> Evidence:
    return Evidence(source_id=cited.source, turn=cited.turn, start=cited.start, end=cited.end, quote=cited.quote)

"""Cases that take one click: from an entry, and from a result of a recall."""

from collections.abc import Iterator

from memoryapp.access.permissions import Actor, Right, require
from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import Kind, Status
from memoryapp.core.errors import DreamdeskError, NotFound
from memoryapp.core.hashed_phrases import MASK
from memoryapp.models import Store
from memoryapp.rows.revisions import latest, states
from memoryapp.search.rehearsal import rehearse
from memoryapp.serving.visibility import LIVE
from reviewapp.cases.patterns import literal, matches
from reviewapp.cases.saving import save_case
from reviewapp.models import Change
from reviewapp.models.cases import Case


def case_from_entry(
    store: Store,
    entry_id: int,
    *,
    actor: Actor,
    question: str = "",
    project: str | None = None,
    wanted: bool | None = None,
) -> Case:
    """Saves a case for an entry, even a pending one. By default it expects a current one and forbids a past one."""
    require(actor, store, Right.DECIDE)
    entry = _find(store, entry_id)
    project = entry.project if project is None else project
    wanted = entry.is_current if wanted is None else wanted
    pattern = literal(max(entry.text.split(MASK), key=len))
    question = question.strip() or _question_for(store, entry, project, pattern)
    expect, forbid = ([pattern], []) if wanted else ([], [pattern])
    return save_case(store, question, actor=actor, expect=expect, forbid=forbid, project=project, entry=entry.id)


def _find(store: Store, entry_id: int) -> EntryState:
    pending = store.changes.filter(entry=entry_id, state=Change.State.PENDING)
    if not (found := states(latest(store).filter(entry=entry_id)) or states(pending)):
        raise NotFound(f"{store.name} has no entry {entry_id}. `dreamdesk entries --all` lists them.")
    if found[0].kind == Kind.SESSION:
        raise DreamdeskError(f"Entry {entry_id} is a session's summary, which recall never returns.")
    if found[0].status == Status.FORGOTTEN:
        raise DreamdeskError(f"Entry {entry_id} is forgotten, so its words are not copied. Restore it first.")
    return found[0]


def _question_for(store: Store, entry: EntryState, project: str, pattern: str) -> str:
    """Picks the first question that finds the entry today, or else the entry's own words, which always do."""
    ask = rehearse(store, LIVE)
    for question in _questions(entry):
        if not entry.is_current or matches(pattern, (found.text for found in ask(question, project))):
            return question
    return entry.text


def _questions(entry: EntryState) -> Iterator[str]:
    subject, attribute = (name.replace("_", " ") for name in (entry.subject, entry.attribute))
    if subject and attribute:
        yield f"What do we know about {subject}: {attribute}?"
    if subject:
        yield f"What do we know about {subject}?"

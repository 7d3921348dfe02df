"""What agents and people tell Dreamdesk outside a session. It waits for the next dream, and changes no memory."""

from django.db import transaction

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import Actor, Right, require, rights_of
from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import LONGEST_EPISODE, LONGEST_TEXT, Kind
from memoryapp.core.errors import DreamdeskError
from memoryapp.core.transcripts import MEMORY_MARKER, Role
from memoryapp.ingest.incognito_rules import Rules
from memoryapp.models import Feedback, Store, Turn
from memoryapp.privacy.typed_text import FEEDBACK, SUGGESTION, clean, write_source

LONGEST_LABEL = 200


@transaction.atomic
def suggest(store: Store, text: str, *, actor: Actor, kind: str = "", subject: str = "", project: str = "") -> int:
    """Returns the id of the source that holds it. The same words again, while they wait, are the same source."""
    require(actor, store, Right.INGEST)
    if kind == Kind.SESSION or (kind and kind not in tuple(Kind)):
        kinds = ", ".join(choice for choice in Kind if choice != Kind.SESSION)
        raise DreamdeskError(f"{kind!r} is not a kind that can be suggested. Choose from {kinds}.")
    if not (text := _words(store, text, "suggestion", LONGEST_TEXT)):
        raise DreamdeskError("The suggestion is empty. Write one claim that stands on its own.")
    subject = _words(store, subject, "subject", LONGEST_LABEL)
    project = _words(store, project, "project", LONGEST_LABEL)
    _refuse_ruled_out(store, project)
    waiting = store.sources.unread().filter(format=SUGGESTION, project=project, turns__text=text).first()
    if waiting:
        return waiting.pk
    cited = write_source(store, text, actor=actor, format=SUGGESTION, role=Role.AGENT, project=project, title=subject)
    Turn.objects.filter(source=cited.source).update(tool=kind)
    return cited.source


@transaction.atomic
def give_feedback(store: Store, entry: EntryState, verdict: str, *, actor: Actor, note: str = "") -> Feedback:
    if Right.DECIDE not in rights_of(actor, store):
        require(actor, store, Right.INGEST)
    if verdict not in Feedback.Verdict.values:
        raise DreamdeskError(f"{verdict!r} is not a verdict. Choose from {', '.join(Feedback.Verdict.values)}.")
    if not entry.is_current:
        raise DreamdeskError(f"Entry {entry.id} is {entry.status} and no longer served, so it takes no feedback.")
    note = _words(store, note, "note", LONGEST_EPISODE)
    if note:
        _refuse_ruled_out(store, entry.project)
    role = Role.AGENT if actor.kind == "agent" else Role.HUMAN
    text = note or f"Entry {entry.id} {'was wrong' if verdict == Feedback.Verdict.WRONG else verdict}."
    # An agent in a loop must not outvote everyone else.
    waiting = store.feedback.filter(entry=entry.id, verdict=verdict, is_taken=False, source__handed_in_by=actor.user)
    if same := waiting.filter(source__turns__role=role, source__turns__text=text).first():
        return same
    title = f"Feedback on entry {entry.id}"
    cited = write_source(store, text, actor=actor, format=FEEDBACK, role=role, project=entry.project, title=title)
    feedback = store.feedback.create(entry_id=entry.id, verdict=verdict, source_id=cited.source, has_note=bool(note))
    record_event(store, "feedback.given", actor=actor, entry=entry.id, verdict=verdict, source=cited.source)
    return feedback


def _refuse_ruled_out(store: Store, project: str) -> None:
    if Rules.of(store).match([project], []):
        raise DreamdeskError(f"An incognito rule of {store.name} covers this project, so the words were not kept.")


def _words(store: Store, text: str, what: str, longest: int) -> str:
    if not text.strip():
        return ""
    if store.is_paused:
        raise DreamdeskError(f"Learning is paused in {store.name}, so the {what} was not kept.")
    if "#incognito" in text.casefold().split():
        raise DreamdeskError(f"The {what} is marked #incognito, so it was not kept.")
    if MEMORY_MARKER in text:
        raise DreamdeskError(f"The {what} quotes memory itself. Say only what is new.")
    text = clean(store, text)
    if len(text) > longest:
        raise DreamdeskError(f"The {what} has {len(text)} characters. Shorten it to {longest}.")
    return text

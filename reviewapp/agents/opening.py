"""The short note with which a session opens: the top preferences, and an index of what else there is."""

from collections.abc import Iterable

from memoryapp.access.persons import Person
from memoryapp.core.enums import Kind, Status
from memoryapp.core.text import shorten
from memoryapp.models import Store, User
from memoryapp.serving.served_pages import ServedPages, served_entries
from memoryapp.serving.visibility import Scope, servable
from reviewapp.agents.contract import HEADING

PREFERENCE_CHARACTERS, INDEX_CHARACTERS = 1200, 1500
CANDIDATES = 60
HOW_TO_ASK = "Dreamdesk's tools recall, grep_pages and read_page give the rest."


def opening_note(store: Store, scope: Scope, user: User | None) -> tuple[str, list[int]]:
    """Returns the text, which is empty if there is nothing to tell, and the entries in it."""
    served = ServedPages(store, scope)
    rows = servable(store).filter(kind__in=(Kind.PREFERENCE, Kind.READING_STYLE), status=Status.ACTIVE)
    ranked = rows.order_by("-is_pinned", "-weight", "-confirmed_at", "entry_id").values_list("entry", flat=True)
    entries = served_entries(store, scope, [pk for pk in ranked if pk in served.places][:CANDIDATES])
    me = Person(store, user).name.casefold() if user else ""
    entries.sort(key=lambda e: (not e.is_pinned, bool(me) and e.person.casefold() not in ("", me), -len(e.sources)))
    preferences = _within(
        PREFERENCE_CHARACTERS,
        (f"- {e.text} ({'; '.join(filter(None, [e.person, f'entry {e.id}']))})" for e in entries),
    )
    pages = [page for page in served.pages(("notes/", "knowledge/", "skills/")) if not page.moved_to]
    pages.sort(key=lambda page: -len(served.entries[page.path]))
    index = _within(
        INDEX_CHARACTERS, (f"- {page.path}: {shorten(page.description, 80)}".rstrip(": ") for page in pages)
    )
    if not index:
        return "", []
    more = [f"- and {len(pages) - len(index)} more"] if len(index) < len(pages) else []
    lines = [HEADING, *(["Preferences:", *preferences] if preferences else []), "Pages:", *sorted(index), *more]
    return "\n".join([*lines, HOW_TO_ASK]), [entry.id for entry in entries[: len(preferences)]]


def _within(characters: int, lines: Iterable[str]) -> list[str]:
    kept = []
    for line in lines:
        if (characters := characters - len(line)) < 0:
            break
        kept.append(" ".join(line.split()))
    return kept

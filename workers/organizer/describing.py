"""Which change offers its page a description. Only one does, so that a reviewer decides on it once."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from memoryapp.core.entry_state import Page
from memoryapp.core.text import shorten
from memoryapp.models import PageRevision, Store
from memoryapp.rows.revisions import pages
from memoryapp.wiki.descriptions import DESCRIBED, LONGEST_DESCRIPTION, description_of, echoes, words_of
from reviewapp.changes.operations import CLAIMING, Op
from reviewapp.models import Change
from workers.organizer.page_choice import name_of, page_for
from workers.organizer.risk import is_suspect
from workers.organizer.slots import Plan, Slot


def descriptions_for(store: Store, plan: Plan, known: Mapping[str, Page]) -> dict[Slot, str]:
    """Chooses for each page without one. A change that replaces another takes over the one that it offered."""
    pending = store.changes.filter(state=Change.State.PENDING).exclude(page_description="").order_by("pk")
    earlier = {change.pk: change for change in pending.only("store", "entry", "page", "page_name", "page_description")}
    going = {pk for slot in plan.slots for pk in (slot.pending_id, *slot.withdrawn)}
    offered = {
        change.page for pk, change in earlier.items() if pk not in going and description_of(change.proposed_page)
    }
    live = {
        page.path for page in pages(PageRevision.objects.filter(store=store, valid_to=None)) if description_of(page)
    }

    chosen = {}
    for slot in sorted(plan.slots, key=lambda slot: (slot.pending_id not in earlier, -slot.worth)):
        page = slot.page or known.get(slot.entry.page)
        if not page or not page.path.startswith(DESCRIBED) or slot.op not in CLAIMING or is_suspect(slot.entry):
            continue
        if page.path in offered or (page.path in live and slot.op != Op.SUPERSEDE):
            continue
        for description in _candidates(slot, page, earlier.get(slot.pending_id or 0)):
            tainted = map(words_of, plan.tainted.get(description, ()))
            is_echo = echoes(replace(page, description=description), tainted, [words_of(slot.entry)])
            if not is_echo and not is_suspect(replace(slot.entry, text=description)):
                chosen[slot] = shorten(" ".join(description.split()), LONGEST_DESCRIPTION)
                offered.add(page.path)
                break
    return chosen


def _candidates(slot: Slot, page: Page, replaced: Change | None) -> Iterator[str]:
    """Yields the descriptions that were written for this page, and not for a subject that has gone to another."""
    if replaced and (replaced.entry_id, replaced.page) == (slot.entry.id, page.path):
        yield from filter(None, [description_of(replaced.proposed_page)])
    for subject, description in slot.descriptions.items():
        if name_of(page_for(replace(slot.entry, subject=subject))) == name_of(page):
            yield description

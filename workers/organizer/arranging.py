"""Pages and links for a plan's changes, and the tidying of what is there already."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from memoryapp.core.entry_state import EntryState, Page
from memoryapp.core.enums import Kind, Relation
from memoryapp.wiki.skills import is_skill
from reviewapp.changes.operations import CLAIMING, Op
from workers.claims.judge_contract import Verdict
from workers.organizer.page_choice import Shelves, is_topic, page_for
from workers.organizer.risk import is_suspect
from workers.organizer.slots import Key, Plan, Slot, key_of
from workers.organizer.verdicts import Findings, topic_of

MOST_LINKS = 3
MOST_COVERED = 6  # pages, from a session's summary
MOST_TIDYING = 5
SHORT_QUEUE = 8  # moves and links wait for a night when no more claims than this do
REASONS = (Kind.DECISION, Kind.LESSON)
LINKED = (Verdict.RELATED, Verdict.MAY_REPLACE)


def arrange(
    plan: Plan, slots: Sequence[Slot], pages: Sequence[Page], found: Findings, offered: Collection[tuple[Op, int]]
) -> None:
    """Gives the plan its pages, links and tidying. `offered` is the tidying that is pending or was rejected."""
    everything = [slot for slot in dict.fromkeys((*slots, *plan.slots)) if slot.is_filled]
    new = {slot: _with_topic(slot.entry, found) for slot in plan.slots if not slot.entry.page}
    trusted = [entry for entry in new.values() if not is_suspect(entry)]
    shelves = Shelves(pages, [slot.entry for slot in everything if slot not in new], trusted)
    for slot, entry in new.items():
        # It stands on the page of the entry that it retires or disputes.
        beside = slot.disputes.page if slot.disputes and slot.disputes.page else None
        slot.page = beside or shelves.pages.get(slot.target.page if slot.target else "") or shelves.page_for(entry)
    for aside in (aside for slot in everything for aside in slot.displaced if not aside.entry.page):
        aside.page = shelves.pages.get(aside.live.page if aside.live else "") or shelves.page_for(aside.entry)
    _put_lessons_with_skills(plan, [slot for slot in new if slot.op == Op.ADD], shelves)
    waiting = _link(plan, everything, found)

    idle = [slot for slot in everything if slot.live and not slot.proposed and slot.live.kind != Kind.SESSION]
    tidying = list(_merges(idle, everything, shelves, found, offered))
    if sum(slot.proposed is not None and slot.op in CLAIMING for slot in everything) <= SHORT_QUEUE:
        merged = {slot.entry.page for slot in tidying}
        unmerged = [slot for slot in idle if slot.entry.page not in merged]
        tidying += islice(_moves(unmerged, shelves, offered), MOST_TIDYING)
        tidying += [slot for slot in waiting if (Op.LINK, slot.entry.id) not in offered]
    for slot in tidying[:MOST_TIDYING]:
        plan.touch(slot)


def _put_lessons_with_skills(plan: Plan, added: Sequence[Slot], shelves: Shelves) -> None:
    """Puts a new lesson on the page of the procedure that a model tied it to, if there is just one such page."""
    skills: dict[tuple[int, str], dict[str, tuple[Page, str]]] = defaultdict(dict)
    for slot in (slot for slot in plan.slots if slot.entry.kind == Kind.PROCEDURE and not is_suspect(slot.entry)):
        if page := slot.page or shelves.pages.get(slot.entry.page):
            for bundle in (bundle for bundle in slot.bundles if not bundle[0]):
                skills[bundle][page.path] = page, slot.entry.project
    for slot in (slot for slot in added if slot.entry.kind == Kind.LESSON):
        tied = [*{path: found for bundle in slot.bundles for path, found in skills[bundle].items()}.values()]
        if len(tied) == 1 and tied[0][1] == slot.entry.project and is_skill(tied[0][0].path):
            slot.page = tied[0][0]


def _with_topic(entry: EntryState, found: Findings) -> EntryState:
    topic = found.topics.get(key_of(entry), topic_of(entry))
    topic = next((new for old, new in found.merges if old == topic), topic)
    is_allowed = topic.project in (entry.project, "") and entry.kind != Kind.SESSION
    return replace(entry, subject=topic.name) if is_allowed else entry


def _link(plan: Plan, everything: Sequence[Slot], found: Findings) -> list[Slot]:
    """Links the plan's entries. Returns the links that live procedures and questions could get to them."""
    saying: dict[Key, Slot] = {key_of(slot.entry): slot for slot in everything if slot.tending != Op.EXPIRE}
    bundled: dict[tuple[int, str], list[Slot]] = defaultdict(list)
    learned: dict[int, dict[str, Slot]] = defaultdict(dict)  # by source, one entry for each page
    claims = [slot for slot in plan.slots if not slot.tending and slot.entry.kind != Kind.SESSION]
    for slot in (claim for claim in claims if not is_suspect(claim.entry)):
        for bundle in sorted(slot.bundles):
            bundled[bundle].append(slot)
        for source in slot.proposed.sources if slot.proposed else ():
            learned[source].setdefault(slot.page.path if slot.page else slot.entry.page, slot)

    waiting: dict[Slot, Slot] = {}
    for slot in claims:
        verdicts = found.verdicts.get(key_of(slot.entry), {}) if slot.op in CLAIMING else {}
        related = [saying[key] for key, verdict in verdicts.items() if verdict in LINKED and key in saying]
        bundles = sorted(slot.bundles) if slot.entry.kind == Kind.PROCEDURE else []
        together = [other for bundle in bundles for other in bundled[bundle]]
        for other in dict.fromkeys((*together, *related)):
            if other is slot or is_suspect(other.entry):
                continue
            relation, back = _relation(slot.entry, other.entry), _relation(other.entry, slot.entry)
            if relation == Relation.RELATED != back:  # the link belongs to the other end
                if other.live and not other.proposed and back != Relation.COVERS and not is_suspect(slot.entry):
                    waiting.setdefault(other, Slot(live=other.live).tend(Op.LINK, "tidying")).links.append((back, slot))
                if other.is_touched:
                    continue
            is_linked_back = any(end is slot for _, end in other.links)
            if len(slot.links) < MOST_LINKS + len(together) and not is_linked_back:
                slot.links.append((relation, other))
    for slot in plan.slots:
        if slot.entry.kind == Kind.SESSION:
            covered = islice(learned[slot.entry.sources[0]].values(), MOST_COVERED)
            slot.links += [(Relation.COVERS, other) for other in covered]
    return list(waiting.values())


def _relation(start: EntryState, end: EntryState) -> Relation:
    if start.kind == Kind.PROCEDURE and end.kind in (Kind.FACT, *REASONS):
        return Relation.REASON if end.kind in REASONS else Relation.FACT
    if end.kind in (Kind.FACT, Kind.PROCEDURE, *REASONS):
        kinds = {Kind.QUESTION_PATTERN: Relation.ANSWER, Kind.TRUSTED_SOURCE: Relation.COVERS}
        return kinds.get(start.kind, Relation.RELATED)
    return Relation.RELATED


def _merges(
    idle: Sequence[Slot],
    everything: Sequence[Slot],
    shelves: Shelves,
    found: Findings,
    offered: Collection[tuple[Op, int]],
) -> Iterator[Slot]:
    anchors = {slot.entry.page: slot for slot in reversed(idle)}
    projects = {slot.entry.page: slot.entry.project for slot in everything}
    named: dict[tuple[str, str], list[Page]] = defaultdict(list)
    for page in filter(is_topic, shelves.pages.values()):
        named[page.name, projects.get(page.path, "")].append(page)
    judged = [
        (a, b) for old, new in found.merges for a in named[old.name, old.project] for b in named[new.name, new.project]
    ]
    # A page takes part in one merge at a time, so that two can never chase each other.
    taken = {slot.live.page for slot in everything if slot.live and (Op.MERGE, slot.live.id) in offered}
    for old, new in (*shelves.twins(), *judged):
        is_one_folder = old.path.split("/")[0] == new.path.split("/")[0]
        are_alike = is_one_folder and projects.get(old.path) == projects.get(new.path)
        if are_alike and old != new and old.path in anchors and not taken & {old.path, new.path}:
            taken |= {old.path, new.path}
            yield Slot(live=anchors[old.path].live, page=new).tend(Op.MERGE, "tidying")


def _moves(idle: Sequence[Slot], shelves: Shelves, offered: Collection[tuple[Op, int]]) -> Iterator[Slot]:
    """Moves entries from a project's catch-all page to one that has since been made for their subject."""
    for slot in idle:
        entry = slot.entry
        if entry.subject or entry.is_pinned or (Op.MOVE, entry.id) in offered or entry.page != page_for(entry).path:
            continue
        page = shelves.mentioned_by(entry) if entry.page.startswith("knowledge/") else None
        if page and page.path != entry.page:
            yield Slot(live=entry, page=page).tend(Op.MOVE, "tidying")

"""Works out ahead which approved entries answer each recurring question, and proposes those links."""

import re
from collections import defaultdict
from collections.abc import Sequence

from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import Kind, Relation
from memoryapp.models import Store
from memoryapp.search.briefs import MOST_OF_A_PART, answers_to
from memoryapp.search.snapshots import Snapshot
from memoryapp.serving.briefs import Succession, asked_in, linked_answers
from reviewapp.changes.operations import Op
from reviewapp.models import Change
from workers.judge.wording import Wording
from workers.organizer.load import Known
from workers.organizer.risk import is_suspect
from workers.organizer.slots import Plan, Slot

MOST_QUESTIONS = 200  # the most recently asked
MOST_PROPOSED = 5  # changes a night, beside the links that new questions bring along
# "For papers, give the abstract first" holds for some questions only. "When you answer" holds for all.
OCCASION = re.compile(r"\b(?:for|about|when|whenever|in|on)\s+([^,.;:]+)", re.IGNORECASE)
ANY_OCCASION = Wording(
    "answer answers answering reply replies replying respond response responses explain explanation question"
    " questions everything anything general default always possible plain simple short brief bullet bullets points"
    " list lists table tables prose markdown sentences paragraphs lines words detail english swedish german french"
    " spanish chinese language top end"
).stems


def propose_briefs(store: Store, plan: Plan, known: Known) -> None:
    """Links questions to their answers: a new one in its own change, an approved one in a further change."""
    new = [slot for slot in plan.slots if slot.proposed and slot.op == Op.ADD and _is_question(slot.entry)]
    staying = {slot.live.id: slot for slot in known.all_slots if slot.live and _stays(slot)}
    old = [slot for slot in staying.values() if _is_question(slot.entry)]
    if not (new or old):
        return
    old.sort(key=lambda slot: (slot.entry.observed_at, slot.entry.text), reverse=True)
    snapshot, succession = Snapshot(store), Succession(store)
    styles = [slot.entry for slot in staying.values() if slot.entry.kind == Kind.READING_STYLE]
    offered, waiting = _offered(store, succession)
    linking = {slot.entry.id: slot for slot in plan.slots if slot.tending == Op.LINK}

    def lacking(question: EntryState) -> list[tuple[Relation, Slot]]:
        had = set(map(succession.heir_of, linked_answers(question)))
        found = answers_to(snapshot, question)
        # How to answer is of no use without anything to answer with.
        is_answered = any(entry.id not in offered[question.id] for entry in found) or had & staying.keys()
        found += _styles_for(question, styles) if is_answered else []
        fresh = [entry for entry in found if entry.id not in had | offered[question.id] and not is_suspect(entry)]
        return [(Relation.ANSWER, staying[entry.id]) for entry in fresh if entry.id in staying]

    for slot in new:
        links = lacking(slot.entry)
        # A judge says only that two entries are related. Of the approved ones, search has told which answer.
        answers = {end for _, end in links}
        judged = [(how, end) for how, end in slot.links if end not in answers]
        slot.links = [*links, *((Relation.RELATED if end.entry.id in staying else how, end) for how, end in judged)]
    proposed = 0
    for slot in (question for question in old[:MOST_QUESTIONS] if question.entry.id not in waiting):
        if proposed < MOST_PROPOSED and (links := lacking(slot.entry)):
            change = linking.get(slot.entry.id) or Slot(live=slot.live).tend(Op.LINK, Change.Cause.TIDYING)
            change.links += links
            plan.touch(change)
            proposed += 1


def _is_question(entry: EntryState) -> bool:
    return entry.kind == Kind.QUESTION_PATTERN and not is_suspect(entry)


def _stays(slot: Slot) -> bool:
    return slot.proposed is None or slot.op not in (Op.SUPERSEDE, Op.EXPIRE)


def _offered(store: Store, succession: Succession) -> tuple[dict[int, set[int]], set[int]]:
    """By question, the links that have been decided on; and the questions whose links await a decision.

    An approved link that is no longer there was taken back, which is as good as a rejection.
    """
    states = (Change.State.PENDING, Change.State.REJECTED, Change.State.APPROVED, Change.State.REVERTED)
    changes = store.changes.filter(op=Op.LINK, kind=Kind.QUESTION_PATTERN, state__in=states)
    offered: dict[int, set[int]] = defaultdict(set)
    waiting = set()
    for question, state, links in changes.values_list("entry", "state", "links"):
        if state == Change.State.PENDING:
            waiting.add(question)
        heir = succession.heir_of(question)
        if state == Change.State.REJECTED or heir == question:  # a reworded question has to get its links anew
            offered[heir].update(end for _, end in links)
    return offered, waiting


def _styles_for(question: EntryState, styles: Sequence[EntryState]) -> list[EntryState]:
    """The asker's reading styles: first those for this topic, then those that name no occasion, the newest first."""
    topic, ranked = Wording(asked_in(question)).stems, []
    for style in styles:
        is_own = style.person.casefold() in ("", question.person.casefold())
        occasion = Wording(" ".join(OCCASION.findall(style.text))).stems - ANY_OCCASION
        is_in_project = style.project.casefold() in ("", question.project.casefold())
        if is_own and is_in_project and (occasion & topic or not occasion):
            ranked.append((bool(occasion), style.observed_at, style.text, style))
    return [style for *_, style in sorted(ranked, key=lambda row: row[:3], reverse=True)[:MOST_OF_A_PART]]

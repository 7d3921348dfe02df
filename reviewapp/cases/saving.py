"""Saving, changing and deleting cases."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

from django.db import transaction

from memoryapp.access.audit_chain import record_event, record_events
from memoryapp.access.permissions import Actor, Right, require
from memoryapp.core.enums import Status
from memoryapp.core.errors import DreamdeskError, NotFound
from memoryapp.core.hashed_phrases import MASK
from memoryapp.core.text import storable
from memoryapp.db.jobs import lock_store
from memoryapp.erasure.removal import WITHHELD
from memoryapp.models import Store
from memoryapp.privacy.blocklist import masker
from memoryapp.rows.revisions import latest
from reviewapp.cases import patterns
from reviewapp.cases.hooks import request_flagging
from reviewapp.models.cases import Case

LONGEST_QUESTION, LONGEST_PROJECT = 2000, 200
MOST_PATTERNS = 20
MOST_CASES = 2000  # every dream runs them all
TEXTS = ("question", "expect", "forbid", "project")


@dataclass(frozen=True)
class Draft:
    """A case as it was typed."""

    question: str
    expect: Sequence[str] = ()
    forbid: Sequence[str] = ()
    project: str = ""
    entry: int | None = None
    source: int | None = None


def cases_of(store: Store) -> list[Case]:
    """Lists the cases, less those made from a forgotten entry and those whose erasure waits for a legal hold."""
    hidden = hidden_entries(store)
    found = [case for case in store.cases.order_by("pk") if case.entry_id not in hidden]
    erased = masker(store).spans_in([MASK.join([case.question, case.project, *case.words]) for case in found])
    return [case for at, case in enumerate(found) if at not in erased]


def hidden_entries(store: Store) -> set[int]:
    """Returns the entries that are forgotten, or whose erasure waits for a legal hold to end."""
    withheld = store.withholdings.filter(cause=WITHHELD).values_list("entry", flat=True)
    return {*withheld, *latest(store).filter(status=Status.FORGOTTEN).values_list("entry", flat=True)}


def find_case(store: Store, case_id: int) -> Case:
    if found := next((case for case in cases_of(store) if case.pk == case_id), None):
        return found
    raise _no_case(store, case_id)


def save_case(
    store: Store,
    question: str,
    *,
    actor: Actor,
    expect: Sequence[str] = (),
    forbid: Sequence[str] = (),
    project: str = "",
    entry: int | None = None,
    source: int | None = None,
) -> Case:
    """Saves a case, or returns the same one if it is there. It goes when its `entry` or `source` is erased."""
    require(actor, store, Right.DECIDE)
    [case], _ = save_checked(store, [checker(store)(Draft(question, expect, forbid, project, entry, source))], actor)
    return case


@transaction.atomic
def save_checked(store: Store, cases: Sequence[Case], actor: Actor) -> tuple[list[Case], int]:
    """Returns the stored case for each, and how many of them are new."""
    require(actor, store, Right.DECIDE)
    lock_store(store)
    _refuse_erased(store, cases)
    stored, new = {_key(case): case for case in store.cases.order_by("pk")}, []
    for case in cases:
        if (same := stored.setdefault(_key(case), case)) is case:
            new.append(case)
        elif (case.entry_id and not same.entry_id) or (case.source_id and not same.source_id):
            same.entry_id, same.source_id = same.entry_id or case.entry_id, same.source_id or case.source_id
            Case.objects.filter(pk=same.pk).update(entry=same.entry_id, source=same.source_id)
    if new and len(stored) > MOST_CASES:
        raise DreamdeskError(f"A store holds at most {MOST_CASES} cases, and this would make {len(stored)}.")
    Case.objects.bulk_create(new)
    events = [("case.saved", {"case": case.pk, "entry": case.entry_id}) for case in new]
    record_events(store, events, actor=actor)
    request_flagging(store)
    return [stored[_key(case)] for case in cases], len(new)


def edit_case(store: Store, case_id: int, draft: Draft, *, actor: Actor) -> Case:
    """Changes a case's texts. It stays tied to what it was made from."""
    require(actor, store, Right.DECIDE)
    edited = checker(store)(draft)
    with transaction.atomic():
        lock_store(store)
        _refuse_erased(store, [edited])
        case = find_case(store, case_id)
        store.cases.filter(pk=case.pk).update(**{name: getattr(edited, name) for name in (*TEXTS, "words")})
        record_event(store, "case.edited", actor=actor, case=case.pk)
        request_flagging(store)
        return store.cases.get(pk=case.pk)


@transaction.atomic
def delete_cases(store: Store, case_ids: Collection[int], *, actor: Actor) -> list[int]:
    require(actor, store, Right.DECIDE)
    lock_store(store)
    found = sorted(store.cases.filter(pk__in=case_ids).values_list("pk", flat=True))
    if missing := sorted(set(case_ids) - set(found)):
        raise _no_case(store, missing[0])
    request_flagging(store)
    store.cases.filter(pk__in=found).delete()
    record_events(store, [("case.deleted", {"case": pk}) for pk in found], actor=actor)
    return found


def checker(store: Store) -> Callable[[Draft], Case]:
    """Makes drafts into unsaved cases, without secrets or erased words. It is slow, so it holds no lock."""
    from memoryapp.redaction import redact  # loads the scanner

    mask = masker(store)

    def clean(text: str) -> str:
        return mask(redact(storable(text)))

    def line(text: str, what: str, longest: int) -> str:
        if len(text := " ".join(clean(text).split())) > longest:
            raise DreamdeskError(f"The {what} has {len(text)} characters. Shorten it to {longest}.")
        return text

    def pattern(typed: str) -> str:
        if len(typed) > patterns.LONGEST_PATTERN:
            raise DreamdeskError(f"A pattern has {len(typed)} characters. Shorten it to {patterns.LONGEST_PATTERN}.")
        kept = patterns.with_markers_plain(typed)
        fixed = patterns.WILDCARD.sub(" ", kept)  # `password=\w+` looks for a secret, and is not one
        kept = kept if clean(fixed) == fixed else clean(kept)
        kept = patterns.on_one_line(patterns.with_markers_escaped(kept))
        patterns.check(kept)
        spelled = patterns.spellings(kept)
        if MASK in "".join(mask.mask_all([kept, *spelled])):
            raise DreamdeskError("A pattern spells out words that were erased, and they cannot be stored again.")
        if any(redact(words) != words for words in spelled):
            raise DreamdeskError("A pattern spells out a secret, which is never stored. Look for the words around it.")
        return kept

    def check(draft: Draft) -> Case:
        if not (question := line(draft.question, "question", LONGEST_QUESTION)):
            raise DreamdeskError("The question is empty. Write what an agent would ask.")
        typed = [list(dict.fromkeys(filter(str.strip, listed))) for listed in (draft.expect, draft.forbid)]
        if not 0 < sum(map(len, typed)) <= MOST_PATTERNS:
            raise DreamdeskError(f"A case needs 1 to {MOST_PATTERNS} patterns, for what must or must not come back.")
        expect, forbid = ([pattern(text) for text in sort] for sort in typed)
        if set(expect) & set(forbid):
            raise DreamdeskError("The same pattern both must and must not come back, so the case could never pass.")
        return Case(
            store=store,
            question=question,
            expect=expect,
            forbid=forbid,
            words=[words for kept in (*expect, *forbid) for words in patterns.spellings(kept)],
            project=line(draft.project, "project", LONGEST_PROJECT),
            entry_id=draft.entry and _own(store.entries, draft.entry, "entry"),
            source_id=draft.source and _own(store.sources.filter(is_incognito=False), draft.source, "source"),
        )

    return check


def _own(rows: Any, pk: int, what: str) -> int:
    if not rows.filter(pk=pk).exists():
        raise NotFound(f"The store has no {what} {pk}.")
    return pk


def _refuse_erased(store: Store, cases: Sequence[Case]) -> None:
    """Refuses words that were erased between the check and the lock."""
    if masker(store).spans_in([text for case in cases for text in (case.question, case.project, *case.words)]):
        raise DreamdeskError("Some of these words have just been erased, so nothing was saved.")


def _key(case: Case) -> tuple[object, ...]:
    return case.question, tuple(case.expect), tuple(case.forbid), case.project


def _no_case(store: Store, case_id: int) -> NotFound:
    return NotFound(f"{store.name} has no case {case_id}. `dreamdesk cases` lists them.")

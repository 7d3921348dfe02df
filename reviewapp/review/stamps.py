"""Stamps tie a decision to what its screen showed.

A screen carries the stamp of each thing that it offers to decide. The use case makes the stamp again under the store's
lock, and leaves alone whatever no longer has it. Take a stamp before reading what is shown with it: a write between the
two then causes a refusal, and never a decision on something unseen.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from django.db.models import F, Max, Q

from memoryapp.core.enums import SHOWN, Status
from memoryapp.entries.version_window import what_made
from memoryapp.models import EntryRevision, Store
from memoryapp.rows.revisions import latest, states
from reviewapp.changes.operations import Op, rivals_of
from reviewapp.changes.queries import concerned
from reviewapp.models import Change
from reviewapp.review.retiring import displaced_rows

Seen = Mapping[int, str]  # stamps, by change id
LENGTH = 8


def stamp_of(store: Store, *shown: object) -> str:
    """A short keyed hash of what is shown, which gives none of it away."""
    return store.digest("stamp", *map(str, shown))[:LENGTH]


def stamps_of(store: Store, change_ids: Collection[int]) -> dict[int, str]:
    """Each change's stamp: one half for the change and its decision, and one for the entries that it would alter."""
    rows = store.changes.filter(pk__in=change_ids)
    found = list(rows.values_list("pk", "state", "risk", "text", "edited_text", "decided_by", "decided_at"))
    altered = _altered_by(store, change_ids)
    waiting = rows.filter(state=Change.State.PENDING)
    behind = defaultdict(list)
    for pk, *claim in displaced_rows(store, waiting).values_list("replaced_by", "pk", "text"):
        behind[pk].append(claim)
    # A rival's words are checked when it is retired, so that what becomes of it holds up no plain approval.
    ended = waiting.filter(rival__changes__approvals__valid_to__isnull=False)
    altered |= dict(ended.values_list("pk").annotate(Max("rival__changes__approvals__valid_to")))
    return {pk: stamp_of(store, pk, *own, *behind[pk]) + stamp_of(store, altered.get(pk)) for pk, *own in found}


def as_field(stamps: Seen) -> str:
    """Stamps as the value of one form field, since Django takes at most a thousand fields."""
    return ",".join(f"{pk}.{stamp}" for pk, stamp in stamps.items())


def from_field(value: str) -> dict[int, str]:
    return {int(pk): stamp for pk, stamp in re.findall(r"\b([0-9]{1,18})\.(\w*)", value)}


def stale_among(store: Store, changes: Sequence[Change], seen: Seen | None) -> dict[int, str]:
    """Says who did what to each change that is no longer as it was seen. One without a stamp is taken as it stands."""
    if not seen:
        return {}
    now = stamps_of(store, [change.pk for change in changes if change.pk in seen])
    stale = [change for change in changes if change.pk in now and now[change.pk] != seen[change.pk]]
    return {
        change.pk: _what_befell_its_entry(store, change)
        if now[change.pk][:LENGTH] == seen[change.pk][:LENGTH]
        else _what_befell(store, change)
        for change in stale
    }


def last_change_to(store: Store, revisions: Q) -> str:
    """Says who last changed these entries, and how. Empty if they have never been in memory."""
    spans = EntryRevision.objects.filter(revisions, store=store).values_list("valid_from", "valid_to")
    number = max((ended or began for began, ended in spans), default=0)
    return who_made(store, number) if number else ""


def who_made(store: Store, number: int) -> str:
    """Names a version with its maker and its cause, as a clause."""
    version = store.versions.get(number=number)
    return f"{version.actor} has made version {number} ({what_made(version).lower()})"


def _altered_by(store: Store, change_ids: Collection[int]) -> dict[int, object]:
    """By pending change, what its card says of other entries.

    A target counts by its words, whether it is proposed or approved, so that two cards can be approved in a row.
    It also counts by when it was last taken out of memory, so that an older card does not bring it back.
    """
    rows = store.changes.filter(pk__in=change_ids, state=Change.State.PENDING, target__isnull=False)
    live = {entry.id: entry for entry in states(latest(store).filter(concerned(rows)))}
    coming = store.changes.filter(state=Change.State.PENDING, entry__in=rows.values("target")).exclude(
        target=F("entry")
    )
    words = dict(coming.values_list("entry", "text")) | {pk: e.text for pk, e in live.items() if e.is_current}
    ended = store.approvals.filter(change__entry__in=rows.values("target"), valid_to__isnull=False)
    left = dict(ended.order_by("valid_to").values_list("change__entry", "valid_to"))
    disputed = [entry for entry in live.values() if entry.status == Status.CONFLICT]
    page_sizes = Counter(entry.page for entry in live.values() if entry.status in SHOWN)
    altered: dict[int, object] = {}
    for pk, op, target_id in rows.values_list("pk", "op", "target"):
        target = live.get(target_id)
        retired = rivals_of(target, disputed) if target and op in (Op.SUPERSEDE, Op.CONFLICT) else []
        moved = (target.page, page_sizes[target.page]) if target and op == Op.MERGE else None
        altered[pk] = (words.get(target_id), left.get(target_id), [rival.text for rival in retired], moved)
    return altered


def _what_befell(store: Store, change: Change) -> str:
    if change.is_pending and displaced_rows(store, [change.pk]).exists():
        return "its words, its risk or the claims that it displaced have changed since you saw it"
    if change.is_pending:
        return "its words or its risk have changed since you saw it"
    if change.reverted_in:
        return f"it has been taken back since you saw it: {who_made(store, change.reverted_in)}"
    return f"{change.decided_by} has {'edited and ' * bool(change.edited_text)}{change.state} it since you saw it"


def _what_befell_its_entry(store: Store, change: Change) -> str:
    if why := rejection_of_target(store, change):
        return why
    other = change.target_id or change.rival_id
    revisions, what = Q(entry=other), f"entry {other}"
    if change.op == Op.MERGE:
        revisions |= Q(page__in=latest(store).filter(revisions).values("page"))
        what = "the page that it would move"
    if deed := last_change_to(store, revisions):
        return f"{what} has changed since you saw it: {deed}"
    return "the proposal that it rests on has changed since you saw it"


def rejection_of_target(store: Store, change: Change) -> str:
    """Says who rejected the proposal that this change rests on. Empty if nobody has."""
    entry_id = change.target_id or change.rival_id
    rejected = store.changes.filter(entry=entry_id, state=Change.State.REJECTED)
    if not (other := rejected.exclude(target=entry_id).last()):
        return ""
    role = "the old side" if change.op == Op.CONFLICT else "the entry that it concerns"
    return f"{other.decided_by} has rejected {role}, change {other.pk}"

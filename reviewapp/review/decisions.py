"""Approving and rejecting changes, and resolving those that conflict."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from django.db import transaction
from django.db.models import Case, F, Q, QuerySet, When
from django.utils import timezone

from memoryapp.access.audit_chain import Detail, record_event, record_events
from memoryapp.access.permissions import Actor, Right, require
from memoryapp.access.seals import resealing
from memoryapp.core.enums import LONGEST_TEXT, Kind, Trust
from memoryapp.core.errors import DreamdeskError, NotFound
from memoryapp.core.text import count
from memoryapp.db.jobs import lock_store
from memoryapp.editing.commit import commit_version
from memoryapp.entries.summary_masking import ForgottenMentions
from memoryapp.models import Store
from memoryapp.privacy.blocklist import blocked_in
from memoryapp.privacy.typed_text import clean
from memoryapp.rows.revisions import latest, states, with_states
from memoryapp.wiki.descriptions import DESCRIBED
from reviewapp.changes.operations import Op, Risk
from reviewapp.models import Change
from reviewapp.review.approvals import WORDED, Keep, Lot, Proposal, is_as_proposed, plan_approval, proposing
from reviewapp.review.choices import checked_choice, kept_too, why_not_retired
from reviewapp.review.describing import checked_description, drop_echoes, lapsing, without_echoes
from reviewapp.review.retiring import displaced_by, displaced_rows, return_displaced
from reviewapp.review.stamps import Seen, rejection_of_target, stale_among, stamps_of
from reviewapp.review.standing import begin_approvals
from reviewapp.review.turning_down import closed_by, keep_out_original, keep_out_rejected
from reviewapp.review.withholding import withhold_replaced

LONGEST_REASON = 2000
PRIVATE_WORD = re.compile(
    r"(?P<other_sense>(?:\b(?:not|nothing|non|nor)|n['’]t)[\s-]+|\b(?:case|time)[\s-])?"
    r"\b(?:private|personal|confidential|sensitive)\b",
    re.IGNORECASE,
)
BY_RISK = Case(*(When(risk=risk, then=rank) for rank, risk in enumerate(Risk)))
# An agent repeats itself more readily than a person does.
RECURRING = (Q(sessions__gte=2, trust=Trust.PERSON) | Q(sessions__gte=3)) & ~Q(risk=Risk.QUARANTINED)
SAID_AGAIN = RECURRING & Q(trust=Trust.PERSON) & ~Q(kind__in=(Kind.PROCEDURE, Kind.QUESTION_PATTERN))
BY_RECURRENCE = (
    Case(When(SAID_AGAIN, then=0), When(RECURRING, then=1), default=2),
    Case(When(RECURRING, then=-F("sessions")), default=0),
)


@dataclass
class Decision:
    version: int  # the store's, afterwards
    decided: list[int] = field(default_factory=list)
    skipped: dict[int, str] = field(default_factory=dict)  # why, by change id
    stamps: dict[int, str] = field(default_factory=dict)  # of the decided, as this left them; for a later undo
    closed: list[int] = field(default_factory=list)  # the sources that this has closed
    retired: int | None = None  # the rival that a reviewer chose to retire
    returned: list[int] = field(default_factory=list)  # displaced claims that a rejection has put back in the queue
    deferred: int = 0  # and how many more it has left to the next dream

    @property
    def side_effects(self) -> str:
        """Tells what it did beyond the changes that it decided. Empty if nothing."""
        told = [f"Retired entry {self.retired}."] if self.retired else []
        if len(self.returned) == 1:
            told.append(f"Change {self.returned[0]}, which had been displaced, is back in the queue.")
        elif self.returned:
            told.append(f"{len(self.returned)} displaced claims are back in the queue.")
        if self.deferred:
            told.append(f"The next dream takes up {count(self.deferred, 'displaced claim')} again.")
        return " ".join([*told, self.closing_words]).strip()

    @property
    def closing_words(self) -> str:
        """Tells of the sessions that were closed. Empty if none was."""
        if not self.closed:
            return ""
        if len(self.closed) == 1:
            return f"Source {self.closed[0]} is now closed: agents get neither its summary nor its passages."
        return f"{len(self.closed)} sources are now closed: agents get neither their summaries nor their passages."


def pending_changes(store: Store) -> QuerySet[Change]:
    """Selects the queue: what recurs (a person's words first), the riskiest, the most valuable, then records."""
    records_last = Case(When(op=Op.RECORD, then=1), default=0)
    pending = store.changes.filter(state=Change.State.PENDING)
    return pending.order_by(*BY_RECURRENCE, BY_RISK, records_last, "-value", "pk")


@transaction.atomic
def approve_all(store: Store, *, actor: Actor) -> Decision:
    lock_store(store)
    decision = approve(store, list(pending_changes(store).values_list("pk", flat=True)), actor=actor, in_bulk=True)
    if decision.decided:  # nobody chose among these, so later dreams must learn nothing from them
        record_event(store, "queue.approved", actor=actor, version=decision.version)
    return decision


@transaction.atomic
def approve(
    store: Store,
    change_ids: Sequence[int],
    *,
    actor: Actor,
    text: str | None = None,
    description: str | None = None,
    in_bulk: bool = False,
    seen: Seen | None = None,
) -> Decision:
    """Approves changes, with one version for the lot. With `text` or its page's `description`, the one is edited first.

    A quarantined change passes only if a person names it alone, and not `in_bulk`. Here and in every
    other decision, a change whose stamp is no longer the one in `seen` is skipped.
    """
    proposals, decision = _undecided(store, change_ids, actor, seen)
    is_alone = len(set(change_ids)) == 1
    if (text is not None or description is not None) and not is_alone:
        raise DreamdeskError("An edit applies to one change. Name exactly one.")
    if text is not None and proposals:
        _edit(store, proposals[0][0], text)
    is_described = bool(proposals) and _describe(store, proposals[0][0], description)
    lot = plan_approval(
        store, proposals, deliberate=_deliberate(actor, change_ids[0]) if is_alone and not in_bulk else None
    )
    return _commit(store, lot, decision, actor, change_ids[0] if is_described else None)


def foresee(store: Store, change_ids: Sequence[int], *, actor: Actor) -> Decision:
    """Returns what approving these in bulk would decide and skip."""
    require(actor, store, Right.DECIDE)
    proposals, decision = _load(store, change_ids)
    lot = plan_approval(store, proposals)
    return Decision(store.version, sorted(change.pk for change, _ in lot.approved), decision.skipped | lot.skipped)


@transaction.atomic
def reject(
    store: Store,
    change_ids: Sequence[int],
    *,
    actor: Actor,
    reason: str = "",
    private: bool = False,
    seen: Seen | None = None,
) -> Decision:
    """Turns changes down and blocks their words.

    With `private`, or a reason that says so, the sessions that they came from are closed as well.
    """
    proposals, decision = _undecided(store, change_ids, actor, seen)
    if len(reason) > LONGEST_REASON:
        raise DreamdeskError(f"The reason has {len(reason)} characters. Shorten it to {LONGEST_REASON}.")
    private = private or says_private(reason)
    for change, proposed in proposals:
        keep_out_rejected(store, change, proposed, private=private, actor=actor)
        decision.decided.append(change.pk)
    decision.returned = return_displaced(store, [change for change, _ in proposals])
    decision.deferred = displaced_rows(store, decision.decided).count()
    return_replaced(store.changes.filter(pk__in=decision.decided))
    reason = reason.strip() and clean(store, reason)
    _mark(store, decision, Change.State.REJECTED, actor, reason=reason, is_private=private)
    how = {"private": 1} if private else {}
    record_events(store, [("change.rejected", {"change": pk, **how}) for pk in decision.decided], actor=actor)
    record_events(store, [("change.returned", {"change": pk}) for pk in decision.returned], actor=actor)
    drop_echoes(store, [change for change, _ in proposals], actor=actor)
    decision.version = store.version
    withhold_replaced(store, actor=actor)
    return decision


@transaction.atomic
def resolve(
    store: Store,
    change_id: int,
    keep: str,
    *,
    actor: Actor,
    text: str | None = None,
    description: str | None = None,
    reason: str = "",
    seen: Seen | None = None,
) -> Decision:
    """Decides a conflict, or what another change retires: its rival with `new`, and nothing with `apart` or `both`.

    If the other side is still pending, it is approved too. With `apart`, so are the claims that this one displaced.
    """
    if keep not in list(Keep):
        raise DreamdeskError(f"{keep!r} does not resolve a conflict. Choose from {', '.join(Keep)}.")
    proposals, decision = _undecided(store, [change_id], actor, seen)
    if not proposals:
        return decision
    [(change, _)] = proposals
    displaced = displaced_by(store, [change]).get(change_id, [])
    change.kept = keep if change.op == Op.CONFLICT else checked_choice(change, keep, bool(displaced))
    if change.kept == Keep.NEW and change.rival_id and (why := why_not_retired(store, change)):
        return Decision(store.version, skipped={change_id: why})
    earlier = list(proposing(store, [change.altered_id]).values())
    if keep == Keep.OLD:
        return _keep_old(store, change, earlier, actor, reason)
    if text is not None:
        _edit(store, change, text)
    is_described = _describe(store, change, description)
    proposals, deliberate = _load(store, earlier)[0] + proposals, _deliberate(actor, change_id)
    lot = plan_approval(store, proposals, deliberate=deliberate)
    if change_id in lot.skipped:  # then the other side waits too
        lot = Lot(skipped=lot.skipped)
    elif change.kept == Keep.APART and displaced:
        lot = plan_approval(store, kept_too(store, displaced) + proposals, deliberate=deliberate)
    elif change.kept == Keep.NEW:
        decision.retired = change.rival_id
    return _commit(store, lot, decision, actor, change_id if is_described else None)


def says_private(reason: str) -> bool:
    """Tells whether a reason calls the claim private, as "This is confidential" does and "not private" does not."""
    return any(not word["other_sense"] for word in PRIVATE_WORD.finditer(reason))


def checked_edit(store: Store, change: Change, text: str) -> str:
    """Returns an edited text as it would be stored, or refuses it."""
    if change.op not in WORDED:
        raise DreamdeskError(f"Change {change.pk} keeps its entry's words, so there is nothing to edit.")
    text = clean(store, text)
    if not text:
        raise DreamdeskError("The edited text is empty. Write the entry, or reject the change.")
    if len(text) > LONGEST_TEXT:
        raise DreamdeskError(f"The edited text has {len(text)} characters. Shorten it to {LONGEST_TEXT}.")
    if text != change.text and blocked_in(store)(text):
        raise DreamdeskError(
            "Those words were rejected, forgotten or erased. Put it another way, or have an owner lift the block."
        )
    return text


def return_replaced(changes: QuerySet[Change]) -> None:
    """Hands what these changes had replaced to the next dream, since nobody has decided on it."""
    replaced = Change.objects.filter(replaced_by__in=changes, state=Change.State.REPLACED)
    replaced.exclude(op=Op.RECORD).update(state=Change.State.OUTDATED)


def fate_of(change: Change) -> str:
    """Says why a change can no longer be decided."""
    if change.state == Change.State.REVERTED:
        return f"it was approved, and then taken back in version {change.reverted_in}; undo returns it to the queue"
    if change.decided_by:
        return f"{change.decided_by} has already {change.state} it"
    return "a later dream has replaced it" if change.state == Change.State.REPLACED else "it is outdated"


def find_changes(store: Store, change_ids: Sequence[int]) -> list[Proposal]:
    found = with_states(store.changes.filter(pk__in=change_ids).order_by("pk"))
    if missing := sorted(set(change_ids) - {change.pk for change, _ in found}):
        raise NotFound(f"{store.name} has no change {missing[0]}, so nothing was decided. See `dreamdesk changes`.")
    return found


def _keep_old(store: Store, change: Change, earlier: list[int], actor: Actor, reason: str) -> Decision:
    """Rejects the new side, unless there is no old side left to keep."""
    old = states(latest(store).filter(entry=change.target_id)) or states(store.changes.filter(pk__in=earlier))
    if not is_as_proposed(store, change, old[0] if old else None):
        why = rejection_of_target(store, change) or "its old side has changed or left memory since"
        return Decision(store.version, skipped={change.pk: why})
    store.changes.filter(pk=change.pk).update(kept=Keep.OLD)
    rejected = reject(store, [change.pk], actor=actor, reason=reason or "The other side of the conflict was kept.")
    approved = approve(store, earlier, actor=actor, in_bulk=True)
    decided = sorted(rejected.decided + approved.decided)
    stamps = rejected.stamps | approved.stamps
    return replace(rejected, version=approved.version, decided=decided, skipped=approved.skipped, stamps=stamps)


def _undecided(
    store: Store, change_ids: Sequence[int], actor: Actor, seen: Seen | None
) -> tuple[list[Proposal], Decision]:
    """Takes the lock, and gives those of the changes that are pending and still as they were seen."""
    require(actor, store, Right.DECIDE)
    lock_store(store)
    proposals, decision = _load(store, change_ids)
    decision.skipped |= stale_among(store, [change for change, _ in proposals], seen)
    return [pair for pair in proposals if pair[0].pk not in decision.skipped], decision


def _load(store: Store, change_ids: Sequence[int]) -> tuple[list[Proposal], Decision]:
    found = find_changes(store, change_ids)
    skipped = {change.pk: fate_of(change) for change, _ in found if not change.is_pending}
    return [pair for pair in found if pair[0].is_pending], Decision(store.version, skipped=skipped)


def _deliberate(actor: Actor, change_id: int) -> int | None:
    return None if actor.kind == "policy" else change_id


def _edit(store: Store, change: Change, text: str) -> None:
    """Puts the edit on the change, to be saved only if that is then approved."""
    text = checked_edit(store, change, text)
    change.edited_text = "" if text == change.text else text


def _describe(store: Store, change: Change, description: str | None) -> bool:
    """Puts a reviewer's description on the change, and returns whether it is another than the one proposed.

    It is never saved there, since the branch keeps the proposal.
    """
    if description is None or not (description or change.page.startswith(DESCRIBED)):
        return False
    proposed, change.page_description = change.page_description, checked_description(store, change, description)
    return change.page_description != proposed


def _commit(store: Store, lot: Lot, decision: Decision, actor: Actor, described: int | None) -> Decision:
    """Carries an approval out. `described` is the change whose page's description is the reviewer's own."""
    decision.decided = sorted(change.pk for change, _ in lot.approved)
    decision.skipped |= lot.skipped
    store.changes.filter(pk__in=lot.outdated).update(state=Change.State.OUTDATED)
    events: list[tuple[str, dict[str, Detail]]] = []
    for change, entry in lot.approved:
        if change.edited_text or change.kept:
            change.save(update_fields=["edited_text", "kept"])
        if change.edited_text:
            keep_out_original(store, change, entry, actor=actor)
            if change.op == Op.RECORD:  # nor by way of the page's name; not saved, since the branch keeps its own
                change.page_name = change.page_description = f"Session {entry.sources[0]}"
            events.append(("change.edited", {"change": change.pk}))
        how: dict[str, Detail] = {"kept": change.kept} if change.kept else {}
        if change.kept and change.op != Op.CONFLICT:  # an undo takes the choice off the change; a rollback needs it
            how["version"] = store.version + 1
        how |= {"retired": [change.rival_id]} if change.rival_id and change.kept == Keep.NEW else {}
        how |= {"description": "edited"} if change.pk == described else {}
        events.append(("change.approved", {"change": change.pk, "entry": change.entry_id, **how}))
    record_events(store, events + [("change.outdated", {"change": pk}) for pk in lot.outdated], actor=actor)
    if lot.approved:
        without, entries = ForgottenMentions(store), list(lot.entries.values())
        own = [change.proposed_page for change, _ in lot.approved if change.pk == described]
        proposed = [without.page(change.proposed_page) for change, _ in lot.approved if change.pk != described]
        reworded = [change for change, _ in lot.approved if change.edited_text]
        _mark(store, decision, Change.State.APPROVED, actor, version=store.version + 1)
        decision.version = commit_version(
            store,
            actor=actor,
            entries=entries,
            new_pages=[*own, *without_echoes(store, proposed, entries)],
            revised_pages=lapsing(store, reworded, entries),
            change_ids=decision.decided,
            source_ids=sorted({source for _, entry in lot.approved for source in entry.sources}),
        ).number
        begin_approvals(store, dict.fromkeys(decision.decided, decision.version))
    withhold_replaced(store, actor=actor)
    return decision


def _mark(store: Store, decision: Decision, state: str, actor: Actor, **fields: object) -> None:
    decided = store.changes.filter(pk__in=decision.decided)
    with resealing(store, decided):
        decided.update(state=state, decided_by=actor.name, decided_at=timezone.now(), **fields)
    decision.stamps, decision.closed = stamps_of(store, decision.decided), closed_by(store, decision.decided)

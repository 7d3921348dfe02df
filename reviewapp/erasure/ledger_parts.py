"""What a ledger carries about review: rejections, retracted wordings, and a policy or a digest that was cut back."""

from contextlib import suppress
from datetime import datetime

from django.db.models import Q

from memoryapp.access.audit_chain import record_events
from memoryapp.access.permissions import OPERATOR
from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import CURRENT, Status
from memoryapp.core.errors import DreamdeskError
from memoryapp.editing.rollback_plan import commit_plan, plan_for
from memoryapp.ledger import document
from memoryapp.ledger.base import Json, Part, Restored, last_event, last_events
from memoryapp.models import EntryRevision, Store, Version
from memoryapp.rows.revisions import latest, states
from reviewapp.models import Change
from reviewapp.models.policy import Digest, Policy
from reviewapp.monitoring.digests import set_digest
from reviewapp.review.decisions import reject
from reviewapp.review.policy import CLASSES, set_policy
from reviewapp.review.standing import approvals_on, end_approvals, mark_reverted
from reviewapp.review.undoing import undo

State, Cause = Change.State, Version.Cause
RETRACTING = (Cause.EDIT, Cause.UNDO, Cause.REVERT_CHANGE, Cause.REVERT_DREAM, Cause.ROLLBACK)
REASON = "Rejected after the backup was made."


def write_rejections(store: Store) -> list[Json]:
    rejected = store.changes.filter(state=State.REJECTED).order_by("pk")
    rows = list(rejected.values_list("pk", "dream__started_at", "is_private"))
    events = last_events(store, "change", "change.rejected")
    return [
        {"id": pk, "dream": at.isoformat(), "private": private, "event": events.get(pk)} for pk, at, private in rows
    ]


def apply_rejections(restored: Restored, written: list[Json]) -> None:
    """Rejects changes again. Each is known by its id and its dream's time, since an id may be given out again."""
    store, news = restored.store, restored.news(written, "change.rejected")
    is_private = {(item["id"], datetime.fromisoformat(item["dream"])): item["private"] for item in news}
    undecided = store.changes.filter(state__in=(State.PENDING, State.APPROVED)).order_by("-version", "-pk")
    rows = [row for row in undecided.values_list("pk", "dream__started_at", "state") if row[:2] in is_private]
    for pk, _, state in rows:
        if state == State.APPROVED:
            with suppress(DreamdeskError):  # too old to undo, so its blocks will have the entry forgotten instead
                undo(store, [pk], actor=OPERATOR)
    for private in (False, True):
        if ids := [row[0] for row in rows if is_private[row[:2]] == private]:
            reject(store, ids, actor=OPERATOR, reason=REASON, private=private)


def write_retractions(store: Store) -> list[str]:
    """Hashes each text and episode that a correction, an undo, a revert or a rollback has taken out of its entry."""
    versions = store.versions.filter(cause__in=RETRACTING).values("number")
    forgotten = latest(store).filter(status=Status.FORGOTTEN).values("entry")  # these are forgotten again instead
    ended = EntryRevision.objects.filter(store=store, valid_to__in=versions).exclude(entry__in=forgotten)
    kept = latest(store).filter(Q(status__in=CURRENT) | ~Q(valid_from__in=versions), entry__in=ended.values("entry"))
    before, now = (
        {(pk, words) for pk, text, more in rows.values_list("entry", "text", "episodes") for words in (text, *more)}
        for rows in (ended, kept)
    )
    return sorted(_wording(store, *pair) for pair in before - now)


def apply_retractions(restored: Restored, written: list[str]) -> None:
    """Takes those wordings out of memory, as a version. The ledger does not have the ones that replaced them."""
    store, retracted = restored.store, set(written)
    wanted: dict[int, EntryState | None] = {}
    for entry in states(latest(store).filter(status__in=CURRENT, entry__lte=restored.last_entry)):
        if out := {words for words in (entry.text, *entry.episodes) if _wording(store, entry.id, words) in retracted}:
            episodes = {words: source for words, source in entry.sourced_episodes.items() if words not in out}
            wanted[entry.id] = None if entry.text in out else entry.with_episodes(episodes).with_keys({})
    if wanted:
        plan = plan_for(store, wanted, {})
        commit_plan(store, plan, actor=OPERATOR, cause=Cause.EDIT, cause_id=0)
        end_approvals(store, taken_back := approvals_on(store, plan.removed))
        mark_reverted(store, taken_back, actor=OPERATOR)
        record_events(store, [("entry.retracted", {"entry": pk}) for pk in wanted], actor=OPERATOR)


def _wording(store: Store, entry_id: int, words: str) -> str:
    return store.digest("wording", str(entry_id), words)


def write_policy(store: Store) -> Json:
    policy = Policy.of(store)
    return {"classes": policy.classes, "withholds": policy.withholds, "event": last_event(store, "policy.set")}


def apply_policy(restored: Restored, written: Json) -> None:
    policy = Policy.of(restored.store)
    classes = [name for name in policy.classes if name in written["classes"] and name in CLASSES]
    withholds = policy.withholds or written["withholds"]
    if restored.news([written], "policy.set") and (classes, withholds) != (policy.classes, policy.withholds):
        set_policy(restored.store, actor=OPERATOR, classes=classes, withholds=withholds)


def write_digest(store: Store) -> Json:
    digest = Digest.of(store)
    return {
        "recipients": digest.recipients,
        "webhook": store.digest("webhook", digest.webhook),
        "with_text": digest.with_text,
        "event": last_event(store, "digest.set", "digest.cut"),
    }


def apply_digest(restored: Restored, written: Json) -> None:
    store, digest = restored.store, Digest.of(restored.store)
    recipients = [address for address in digest.recipients if address in written["recipients"]]
    webhook = digest.webhook if store.digest("webhook", digest.webhook) == written["webhook"] else ""
    with_text = digest.with_text and written["with_text"]
    is_cut = (recipients, webhook, with_text) != (digest.recipients, digest.webhook, digest.with_text)
    if is_cut and restored.news([written], "digest.set", "digest.cut"):
        # `set_digest` would check these against settings that a restore has not loaded yet.
        Digest.objects.filter(pk=digest.pk).update(recipients=recipients, webhook=webhook)
        set_digest(store, actor=OPERATOR, with_text=with_text)


ALL_PARTS = [
    Part("policy", write_policy, apply_policy),
    Part("digest", write_digest, apply_digest),
    Part("rejections", write_rejections, apply_rejections),
    Part("retractions", write_retractions, apply_retractions),
    *document.PARTS,
]

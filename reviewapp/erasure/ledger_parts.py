"""What a ledger carries about review: rejections, and a policy or a digest that was cut back."""

from contextlib import suppress
from datetime import datetime

from memoryapp.access.permissions import OPERATOR
from memoryapp.core.errors import DreamdeskError
from memoryapp.ledger import document
from memoryapp.ledger.base import Json, Part, Restored, last_event, last_events
from memoryapp.models import Store
from reviewapp.models import Change
from reviewapp.models.policy import Digest, Policy
from reviewapp.monitoring.digests import set_digest
from reviewapp.review.decisions import reject
from reviewapp.review.policy import CLASSES, set_policy
from reviewapp.review.undoing import undo

State = Change.State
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
        "event": last_event(store, "digest.set"),
    }


def apply_digest(restored: Restored, written: Json) -> None:
    store, digest = restored.store, Digest.of(restored.store)
    recipients = [address for address in digest.recipients if address in written["recipients"]]
    webhook = digest.webhook if store.digest("webhook", digest.webhook) == written["webhook"] else ""
    with_text = digest.with_text and written["with_text"]
    is_cut = (recipients, webhook, with_text) != (digest.recipients, digest.webhook, digest.with_text)
    if is_cut and restored.news([written], "digest.set"):
        # `set_digest` would check these against settings that a restore has not loaded yet.
        Digest.objects.filter(pk=digest.pk).update(recipients=recipients, webhook=webhook)
        set_digest(store, actor=OPERATOR, with_text=with_text)


ALL_PARTS = [
    Part("policy", write_policy, apply_policy),
    Part("digest", write_digest, apply_digest),
    Part("rejections", write_rejections, apply_rejections),
    *document.PARTS,
]

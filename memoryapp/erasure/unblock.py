"""The blocks as an owner sees them: by what made them, since their words are not kept."""

from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import Count, Max, Min, Q

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import Actor, Right, require
from memoryapp.core.errors import DreamdeskError, NotFound
from memoryapp.core.hashed_phrases import mark_of
from memoryapp.db.jobs import lock_store
from memoryapp.models import Erasure, Evidence, LiftedBlock, Store
from memoryapp.privacy.blocklist import BLOCK_FIELDS, TURNED_DOWN, Cause, finder, fingerprint

NOUNS = {Cause.ERASED: "receipt", Cause.FORGOTTEN: "entry"}


@dataclass(frozen=True)
class Blocked:
    """All the blocks of one decision. They are lifted together, by the id of any."""

    id: int
    cause: str
    cause_id: int
    count: int
    words: int  # of the longest
    at: datetime

    @property
    def origin(self) -> str:
        if self.cause_id < 0:
            return "after the backup that was restored"
        return f"{NOUNS.get(Cause(self.cause), 'change')} {self.cause_id}"


def list_blocks(store: Store, *, actor: Actor, words: str = "") -> list[Blocked]:
    """Lists the blocks, newest first. With `words`, only those that block this text."""
    require(actor, store, Right.MANAGE)
    groups = store.blocks.values_list("cause", "cause_id").annotate(
        Min("pk"), Count("pk"), Max("token_count"), Min("created_at")
    )
    found = [Blocked(pk, cause, cause_id, *rest) for cause, cause_id, pk, *rest in groups.order_by("-pk__min")]
    if not words:
        return found
    parts = [words[start:end] for start, end in finder(store).spans(words)]
    seals = [mark_of(store.key, part).seal for part in parts]
    matching = store.blocks.filter(Q(digest=fingerprint(store, words)) | Q(seal__in=seals))
    causes = set(matching.values_list("cause", "cause_id"))
    return [blocked for blocked in found if (blocked.cause, blocked.cause_id) in causes]


@transaction.atomic
def lift_block(store: Store, block_id: int, *, actor: Actor) -> int:
    """Lets the words in from later sessions; nothing that was erased comes back. Returns how many blocks went."""
    require(actor, store, Right.MANAGE)
    lock_store(store)
    block = store.blocks.filter(pk=block_id).first()
    if block is None:
        raise NotFound(f"{store.name} has no block {block_id}. `dreamdesk blocks` lists them.")
    if block.cause == Cause.ERASED and store.erasures.filter(pk=block.cause_id).exclude(state=Erasure.State.DONE):
        raise DreamdeskError(f"Erasure {block.cause_id} is not finished, and needs its blocks until it is.")
    if block.cause in TURNED_DOWN:
        Evidence.objects.filter(source__store=store, changes=block.cause_id).update(is_turned_down=False)
    blocks = store.blocks.filter(cause=block.cause, cause_id=block.cause_id)
    if block.cause == Cause.ERASED:
        lifted = (LiftedBlock(erasure_id=block.cause_id, hashes=hashes) for hashes in blocks.values(*BLOCK_FIELDS))
        LiftedBlock.objects.bulk_create(lifted)
    count, _ = blocks.delete()
    record_event(store, "block.lifted", actor=actor, cause=block.cause, cause_id=block.cause_id, blocks=count)
    return count

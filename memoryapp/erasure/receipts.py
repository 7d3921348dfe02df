"""What an erasure did, in words that claim no more than was checked."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db import connection
from django.db.models import QuerySet

from memoryapp.access.permissions import Actor, Right, require, rights_of
from memoryapp.core.errors import NotFound
from memoryapp.core.text import count
from memoryapp.erasure.names import PLACE as NAMES
from memoryapp.models import Closure, Erasure, Store
from memoryapp.privacy.text_registry import registry

Kind, State = Erasure.Kind, Erasure.State
HEADLINES = {
    "verified": "Verified: the scan found nothing.",
    "nothing_matched": "Nothing matched, so nothing was removed.",
    "found": "Not verified: the scan still found the words in places that an erasure cannot change.",
    "names_remain": "Not verified: the words are gone, but rare names from them still stand elsewhere.",
    "partial": "Not verified: the words stay in the sources that were skipped, and in what rests on those alone.",
    "deferred": "Deferred by a legal hold. The text is hidden from agents and models, and is erased on release.",
    "unfinished": "Not finished. The text is hidden from agents and models, and the erasure resumes by itself.",
}
BEYOND_REACH = (
    "Backups and snapshots of the data folder",
    "Clones of the repository, and copies of exported folders",
    "What was sent to a model provider (also by Claude Code or Codex), served to an agent or mailed in a digest",
    "The files that were handed in",
    "Blocks that the disk or file system has not yet overwritten",
)
HANDED_OFF = (
    "The session or script that read a dream's requests with `dreamdesk prompts` ({times}, last on {day}): its log,"
    " any file that it saved, and its model's provider"
)
POSTGRESQL_LOG = "PostgreSQL's write-ahead log (WAL) and freed rows, until they are overwritten"
PARAPHRASES = "Paraphrases may remain: what goes is the entry, the sentences that it quotes and verbatim repeats."
CLOSED = "The sessions that had the words were closed, so that no summary, title or passage of them is served."
OTHERS_STAY = "Entries that other sources bear out stay as worded. The source's id is kept, so that it stays out."
BLOCKED = "Keyed fingerprints of the words remain, and keep them out of later sessions until an owner lifts them."
NOTES = {
    Kind.ENTRY: (PARAPHRASES, BLOCKED),
    Kind.PHRASE: (
        "Only the phrases given were sought, as whole words. Other names for the same thing may remain.",
        "An account with such a name remains, as do other stores.",
        BLOCKED,
    ),
    Kind.SOURCE: (OTHERS_STAY, BLOCKED),
    Kind.EXCLUSION: (OTHERS_STAY,),
    Kind.SECRET: ("It is masked in that session and in what rests on it alone. No entry was deleted.",),
    Kind.STORE: ("The store's name, members, settings, audit log and receipts remain, and its sources' ids.", BLOCKED),
}


@dataclass(frozen=True)
class Receipt:
    erasure: Erasure

    @property
    def outcome(self) -> str:
        erasure = self.erasure
        if erasure.state != State.DONE:
            return "deferred" if erasure.state == State.DEFERRED else "unfinished"
        if erasure.remaining.keys() == {NAMES}:
            return "names_remain"
        # Git and the folders are made from the rows, so they still have whatever was skipped.
        remade = {copy.place for copy in registry().copies if copy.remake}
        if erasure.skipped_ids and erasure.remaining.keys() <= {NAMES, *remade}:
            return "partial"
        return "found" if erasure.remaining else "verified" if erasure.removed else "nothing_matched"

    @property
    def has_failed(self) -> bool:
        return self.outcome in ("found", "unfinished")

    @property
    def label(self) -> str:
        return "not verified" if self.outcome == "found" else self.outcome.replace("_", " ")

    @property
    def headline(self) -> str:
        return HEADLINES[self.outcome]

    @property
    def requested_by(self) -> str:
        return Actor(self.erasure.actor_kind, self.erasure.user).name

    @property
    def subject(self) -> str:
        erasure = self.erasure
        if erasure.kind == Kind.SECRET:
            return "Erasure of a secret that a session's later turns revealed"
        if erasure.kind in (Kind.PHRASE, Kind.STORE):
            return "Erasure of phrases" if erasure.kind == Kind.PHRASE else "Erasure of the whole store"
        ids = erasure.entry_ids or erasure.source_ids
        singular, plural = ("entry", "entries") if erasure.entry_ids else ("source", "sources")
        what = f"{singular} {ids[0]}" if len(ids) == 1 else f"{len(ids)} {plural}"
        return f"{'Exclusion' if erasure.kind == Kind.EXCLUSION else 'Erasure'} of {what}"

    @property
    def notes(self) -> tuple[str, ...]:
        skipped = ", ".join(map(str, self.erasure.skipped_ids))
        why = "because they are other sessions" if self.erasure.kind == Kind.SECRET else "by request"
        has_closed = Closure.objects.filter(cause=Closure.Cause.ERASED, cause_id=self.erasure.pk).exists()
        notes = [f"Sources skipped {why}: {skipped}."] if skipped else []
        return (*notes, *NOTES[Kind(self.erasure.kind)], *([CLOSED] if has_closed else []))

    @property
    def beyond_reach(self) -> tuple[str, ...]:
        log = [POSTGRESQL_LOG] if connection.vendor == "postgresql" else []
        return (*BEYOND_REACH, *log, *self._handed_off(), *self._hosted())

    def _handed_off(self) -> Iterator[str]:
        erasure = self.erasure
        reads = erasure.store.audit_events.filter(action="prompts.read", at__lte=erasure.requested_at)
        if last := reads.order_by("number").last():
            day = last.at.astimezone(erasure.store.tzinfo).date()
            yield HANDED_OFF.format(times=count(reads.count(), "time"), day=day)

    def _hosted(self) -> Iterator[str]:
        store = self.erasure.store
        for row in store.hosted.filter(direction="push").order_by("pk"):
            is_cleared = not row.awaits_clearing(self.erasure.pk)
            fate = "which was cleared of the text but not searched" if is_cleared else "until it is pushed again"
            yield f"The hosted memory store {row.remote_id}, {fate}"

    def json(self) -> dict[str, Any]:
        erasure = self.erasure
        return {
            "id": erasure.pk,
            "store": erasure.store.name,
            "kind": erasure.kind,
            "outcome": self.outcome,
            "verified": self.outcome == "verified",
            "deferred": self.outcome == "deferred",
            "message": self.headline,
            "requested_by": self.requested_by,
            "requested_at": erasure.requested_at.isoformat(),
            "finished_at": erasure.finished_at and erasure.finished_at.isoformat(),
            "entries": erasure.entry_ids,
            "sources": erasure.source_ids,
            "skipped": erasure.skipped_ids,
            **{name: getattr(erasure, name) for name in ("removed", "searched", "remaining", "problems")},
            "notes": list(self.notes),
            "beyond_reach": list(self.beyond_reach),
        }


def erasures_of(actor: Actor, store: Store) -> QuerySet[Erasure]:
    """Lists erasures, newest first: all for owners and auditors, and their own for anyone else."""
    require(actor, store, Right.READ)
    rows = store.erasures.select_related("user").order_by("-pk")
    return rows if Right.AUDIT in rights_of(actor, store) else rows.exclude(user=None).filter(user=actor.user)


def find_receipt(store: Store, erasure_id: int, *, actor: Actor) -> Receipt:
    erasure = erasures_of(actor, store).filter(pk=erasure_id).first()
    if erasure is None:
        raise NotFound(f"{store.name} has no receipt {erasure_id}. `dreamdesk receipts` lists them.")
    return Receipt(erasure)

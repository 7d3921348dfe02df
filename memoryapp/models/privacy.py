from django.db import models
from django.utils import timezone

from memoryapp.models.stores import Store, User


class Block(models.Model):
    class Cause(models.TextChoices):
        REJECTED = "rejected"
        EDITED = "edited"
        FORGOTTEN = "forgotten"
        ERASED = "erased"

    store = models.ForeignKey(Store, models.CASCADE, related_name="blocks")
    digest = models.CharField(max_length=32)
    token_count = models.PositiveIntegerField()
    cause = models.CharField(max_length=16)
    cause_id = models.BigIntegerField()  # the change that was turned down, the erasure, or else the entry
    created_at = models.DateTimeField(default=timezone.now)
    # By these its words are found inside a longer text; see memoryapp.core.hashed_phrases.
    length = models.PositiveIntegerField(default=0)
    hint = models.PositiveIntegerField(default=0)
    seal = models.CharField(max_length=32, default="")
    # Keyed hashes of its signs and symbols, which tell 5 from -5 (see blocklist.py). Empty blocks every variant.
    symbols = models.CharField(max_length=32, default="")

    class Meta:
        indexes = [models.Index(fields=["store", "digest"])]


class Hold(models.Model):
    """A legal hold on a source or, without one, on the whole store."""

    store = models.ForeignKey(Store, models.PROTECT, related_name="holds")
    source = models.ForeignKey("Source", models.CASCADE, null=True, related_name="holds")
    reason = models.TextField(default="")
    placed_by = models.CharField(max_length=150)
    placed_at = models.DateTimeField(default=timezone.now)
    released_at = models.DateTimeField(null=True)


class Erasure(models.Model):
    """A request and, in time, its receipt. It holds ids, counts and keyed hashes, and none of the words."""

    class Kind(models.TextChoices):
        ENTRY = "entry"
        PHRASE = "phrase"
        SOURCE = "source"
        STORE = "store"
        EXCLUSION = "exclusion"
        SECRET = "secret"  # one that a stored session's later turns revealed

    class State(models.TextChoices):
        ACCEPTED = "accepted"  # hidden from agents and models
        UNDER_WAY = "under_way"  # out of the rows, but not yet out of every file
        DEFERRED = "deferred"  # by a legal hold
        DONE = "done"

    UNFINISHED = (State.ACCEPTED, State.UNDER_WAY)

    store = models.ForeignKey(Store, models.PROTECT, related_name="erasures")
    kind = models.CharField(max_length=16, choices=Kind)
    state = models.CharField(max_length=16, choices=State, default=State.ACCEPTED)
    is_held = models.BooleanField(default=False)  # a hold covers some of it
    actor_kind = models.CharField(max_length=16)
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    requested_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    entry_ids = models.JSONField(default=list)
    source_ids = models.JSONField(default=list)  # those that go whole
    fork_turns = models.JSONField(default=list)  # each fork of those, with the numbers of the turns that it repeats
    skipped_ids = models.JSONField(default=list)  # sources that keep the words, as a namesake's do
    sought = models.JSONField(default=list)  # marks of words that go without being blocked; kept until it is done

    removed = models.JSONField(default=dict)  # how many, by place
    searched = models.JSONField(default=list)  # the places
    remaining = models.JSONField(default=dict)  # what the scan found, by place
    problems = models.JSONField(default=list)  # why a place could not be cleared or searched


class Verification(models.Model):
    """The last check of a store."""

    store = models.OneToOneField(Store, models.CASCADE, related_name="verification")
    at = models.DateTimeField(default=timezone.now)
    findings = models.JSONField(default=list)  # each with `check` and `message`

from datetime import datetime

from django.db import models
from django.db.models.functions import Coalesce
from django.utils import timezone

from memoryapp.core.entry_state import Page
from memoryapp.models import Content, Entry, Source, Store

WAITS_FROM = Coalesce("waiting_since", "dream__started_at")  # `Change.waits_from`, for queries


class Dream(models.Model):
    class State(models.TextChoices):
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    store = models.ForeignKey(Store, models.CASCADE, related_name="dreams")
    branch = models.CharField(max_length=64)
    state = models.CharField(max_length=16, choices=State, default=State.RUNNING)
    attempt = models.PositiveIntegerField(default=1)
    analyzer = models.CharField(max_length=64)
    analyzer_version = models.CharField(max_length=64)
    started_by = models.CharField(max_length=150)
    started_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)
    base_version = models.PositiveIntegerField(null=True)  # where its branch leaves main; set when it publishes
    dropped = models.JSONField(default=dict)  # how many claims, by reason
    cost_usd = models.DecimalField(max_digits=12, decimal_places=6, default=0)
    error = models.TextField(default="")
    commit = models.CharField(max_length=64, default="")  # its branch's tip; empty until it is in Git
    is_again = models.BooleanField(default=False)  # it reads what has been read before
    is_pruned = models.BooleanField(default=False)  # its branch has left Git
    batches_started = models.PositiveIntegerField(default=0)  # the readings of these have their jobs
    batches_published = models.PositiveIntegerField(default=0)
    taught_by = models.PositiveIntegerField(default=0)  # how many earlier decisions shaped what it proposed
    lifted = models.PositiveIntegerField(default=0)  # the near misses that it took up because of them

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["store", "branch"], name="one_dream_per_branch"),
            models.UniqueConstraint(fields=["store"], condition=models.Q(state="running"), name="one_running_dream"),
        ]

    def count_changes(self) -> int:
        """Leaves out the claims that another of its own changes has displaced, which are no further work."""
        return self.changes.exclude(is_displaced=True, replaced_by__dream=self).count()


class Reading(models.Model):
    """One source's part in a dream."""

    class State(models.TextChoices):
        WAITING = "waiting"
        READ = "read"
        FAILED = "failed"
        SKIPPED = "skipped"  # as at a spending cap; `error` says why, and the source stays unread

    dream = models.ForeignKey(Dream, models.CASCADE, related_name="readings")
    source = models.ForeignKey(Source, models.CASCADE, related_name="readings")
    first_turn = models.PositiveIntegerField()
    end_turn = models.PositiveIntegerField()
    state = models.CharField(max_length=16, choices=State, default=State.WAITING)
    batch = models.PositiveIntegerField(default=0)  # from 0, the newest sources first
    # The sources that a model reads together share one job, whose target this is.
    group = models.BigIntegerField(null=True)
    is_settled = models.BooleanField(default=False)  # its batch has been published, or given up
    findings = models.JSONField(default=list)  # held only until then
    dropped = models.JSONField(default=dict)
    error = models.TextField(default="")
    model = models.CharField(max_length=200, default="")
    prompt_version = models.CharField(max_length=64, default="")
    sent_bytes = models.BigIntegerField(default=0)  # of its turns, to a model
    left_out = models.JSONField(default=dict)  # the bytes that were not sent, by the kind of turn
    input_tokens = models.PositiveIntegerField(default=0)
    output_tokens = models.PositiveIntegerField(default=0)
    cost_usd = models.DecimalField(max_digits=12, decimal_places=6, default=0)

    class Meta:
        indexes = [
            models.Index(fields=["dream", "state", "batch"]),
            models.Index(fields=["dream", "is_settled", "batch"]),
            models.Index(fields=["group"], condition=models.Q(group__isnull=False), name="grouped_readings"),
        ]
        constraints = [models.UniqueConstraint(fields=["dream", "source"], name="one_reading_per_source")]


class DroppedClaim(models.Model):
    dream = models.ForeignKey(Dream, models.CASCADE, related_name="dropped_claims")
    source = models.ForeignKey(Source, models.CASCADE, related_name="dropped_claims")
    text = models.TextField(default="")  # empty for one that is blocked
    reason = models.TextField()
    overtaken_by = models.ForeignKey(Entry, models.SET_NULL, null=True, related_name="+")


class Change(Content):
    class State(models.TextChoices):
        PENDING = "pending"
        APPROVED = "approved"
        REJECTED = "rejected"
        REVERTED = "reverted"  # approved, and then taken back by a revert or a rollback
        OUTDATED = "outdated"
        REPLACED = "replaced"

    class Cause(models.TextChoices):
        CLAIM = "claim"
        OBSOLETE = "obsolete"  # a claim that supersedes another entry has made this one untrue as well
        SILENCE = "silence"
        CAP = "cap"
        DOCUMENT = "document"
        FEEDBACK = "feedback"
        TIDYING = "tidying"

    store = models.ForeignKey(Store, models.CASCADE, related_name="changes")
    dream = models.ForeignKey(Dream, models.CASCADE, related_name="changes")
    op = models.CharField(max_length=16)
    state = models.CharField(max_length=16, choices=State, default=State.PENDING)
    risk = models.CharField(max_length=16)
    risk_reason = models.TextField(default="")  # stock sentences, never memory text; a low risk may have one too
    cause = models.CharField(max_length=16, choices=Cause, default=Cause.CLAIM)
    value = models.FloatField(default=0)  # from 0 to 1: how much it seems worth remembering; it orders the queue
    sessions = models.PositiveIntegerField(default=0)  # that its entry would cite, as it was proposed; forks count once
    overruled = models.JSONField(default=list)  # a model's verdicts that code did not follow: [verdict, entry id, rule]
    resembles = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")  # a rejected change
    proposed_at = models.DateTimeField(null=True)  # None for those from before dreams had batches
    waiting_since = models.DateTimeField(null=True)  # when the first of the changes that it replaces was proposed
    page_name = models.TextField()
    page_description = models.TextField()
    target = models.ForeignKey(Entry, models.CASCADE, null=True, related_name="targeted_by")
    # An addition may replace this entry, or be replaced by it. Both stay, unless a reviewer retires the rival.
    rival = models.ForeignKey(Entry, models.SET_NULL, null=True, related_name="+")
    target_fingerprint = models.CharField(max_length=32, default="")  # of either one's text, as the dream saw it
    replaced_by = models.ForeignKey("self", models.SET_NULL, null=True, related_name="replaces")
    is_displaced = models.BooleanField(default=False)  # the change that has replaced it says something else

    decided_by = models.CharField(max_length=150, default="")
    decided_at = models.DateTimeField(null=True)
    edited_text = models.TextField(default="")  # `text` stays as it was proposed
    reason = models.TextField(default="")
    is_private = models.BooleanField(default=False)  # it was rejected as something that agents should not know
    kept = models.CharField(max_length=8, default="")  # what a reviewer chose to keep: new, old, both or apart
    version = models.PositiveIntegerField(null=True)
    reverted_in = models.PositiveIntegerField(null=True)  # the version that took its approval back

    class Meta:
        indexes = [models.Index(fields=["store", "state"]), models.Index(fields=["store", "version"])]

    @property
    def is_pending(self) -> bool:
        return self.state == self.State.PENDING

    @property
    def altered_id(self) -> int | None:
        """The entry that approving it works on: its target, or the rival that a reviewer chose to retire."""
        return self.target_id or (self.rival_id if self.kept == "new" else None)

    @property
    def waits_from(self) -> datetime:
        return self.waiting_since or self.dream.started_at

    @property
    def proposed_page(self) -> Page:
        return Page(self.page, self.page_name, self.page_description)


class Approval(models.Model):
    """The versions in which one approval of a change is in force: from one up to, and not including, another."""

    store = models.ForeignKey(Store, models.CASCADE, related_name="approvals")
    change = models.ForeignKey(Change, models.CASCADE, related_name="approvals")
    version = models.PositiveIntegerField()  # that the approval made; earlier than `valid_from` after a rollback
    valid_from = models.PositiveIntegerField()
    valid_to = models.PositiveIntegerField(null=True)

    class Meta:
        indexes = [models.Index(fields=["store", "valid_from"]), models.Index(fields=["store", "valid_to"])]


class Night(models.Model):
    """What the schedule did for a store on one night."""

    class Outcome(models.TextChoices):
        DREAMED = "dreamed"
        WAITED = "waited"
        EMPTY = "empty"
        FAILED = "failed"

    store = models.ForeignKey(Store, models.CASCADE, related_name="nights")
    at = models.DateTimeField(default=timezone.now)
    outcome = models.CharField(max_length=16, choices=Outcome)
    waited = models.PositiveIntegerField(default=0)  # the nights that the unread turns have now waited
    dream = models.ForeignKey(Dream, models.SET_NULL, null=True, related_name="+")
    problems = models.JSONField(default=list)

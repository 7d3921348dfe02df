from django.db import models
from django.utils import timezone

from memoryapp.models.stores import Store, User


class AuditEvent(models.Model):
    """Ids and enums only, so that the chain outlives the erasure of any text."""

    store = models.ForeignKey(Store, models.PROTECT, related_name="audit_events")
    number = models.PositiveIntegerField()
    at = models.DateTimeField()
    action = models.CharField(max_length=48)
    actor_kind = models.CharField(max_length=16)
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    details = models.JSONField(default=dict)
    hash = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["store", "number"], name="one_event_per_number")]


class Seal(models.Model):
    """A keyed digest of a row as Dreamdesk wrote it. A row's newest seal counts; see memoryapp.access.seals."""

    store = models.ForeignKey(Store, models.PROTECT, related_name="seals", db_index=False)
    event = models.PositiveIntegerField()  # the number of the audit event that carries it into the chain
    kind = models.CharField(max_length=16)
    row = models.BigIntegerField()
    subject = models.BigIntegerField()  # the entry, member or the like, by which a finding names a row that is gone
    digest = models.CharField(max_length=32)
    # Emptied when the row is sealed again, after which no guess at its former text can be tested.
    salt = models.CharField(max_length=32)
    is_removal = models.BooleanField(default=False)

    class Meta:
        indexes = [models.Index(fields=["store", "event"]), models.Index(fields=["row", "kind"])]


class Job(models.Model):
    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        WAITING = "waiting"  # for an answer from outside; nobody runs it until it is taken over
        DONE = "done"
        FAILED = "failed"

    store = models.ForeignKey(Store, models.CASCADE, related_name="jobs")
    task = models.CharField(max_length=32)
    target = models.BigIntegerField(default=0)  # the task's one argument, as a rule the id of a row
    state = models.CharField(max_length=16, choices=State, default=State.QUEUED)
    attempt = models.PositiveIntegerField(default=0)  # only ever rises; whoever holds the newest may commit
    tries = models.PositiveIntegerField(default=0)  # since it was last asked for
    due_at = models.DateTimeField(default=timezone.now)  # while it runs, the end of the lease
    announced_at = models.DateTimeField(null=True)  # by the sweep
    error = models.TextField(default="")

    class Meta:
        indexes = [models.Index(fields=["state", "due_at"]), models.Index(fields=["store", "task", "target"])]


class Export(models.Model):
    """A folder that a store was exported to, and keyed hashes of the files written there."""

    store = models.ForeignKey(Store, models.CASCADE, related_name="exports")
    path = models.TextField()
    digests = models.JSONField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["store", "path"], name="one_export_per_folder")]

from typing import Self, TypeVar

from django.db import models
from django.utils import timezone

from memoryapp.models.sources import Source
from memoryapp.models.stores import Store

R = TypeVar("R", bound=models.Model)


class Version(models.Model):
    class Cause(models.TextChoices):
        DECISION = "decision"
        EDIT = "edit"
        FORGET = "forget"
        RESTORE = "restore"
        ERASE = "erase"
        ROLLBACK = "rollback"
        REVERT_DREAM = "revert_dream"
        REVERT_CHANGE = "revert_change"
        UNDO = "undo"

    store = models.ForeignKey(Store, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    at = models.DateTimeField(default=timezone.now)
    actor = models.CharField(max_length=150)
    cause = models.CharField(max_length=16, choices=Cause, default=Cause.DECISION)
    cause_id = models.BigIntegerField(null=True)  # the version, dream or change that was gone back to or on
    is_pruned = models.BooleanField(default=False)  # it has left Git, and cannot be restored
    change_ids = models.JSONField(default=list)
    source_ids = models.JSONField(default=list)
    commit = models.CharField(max_length=64, default="")  # empty until it is in Git

    class Meta:
        constraints = [models.UniqueConstraint(fields=["store", "number"], name="one_version_per_number")]


class Evidence(models.Model):
    """A span of a turn. One that no current entry cites is withheld from deep recall."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="evidence")
    turn = models.PositiveIntegerField()
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    quote = models.TextField()
    # Its claim was rejected or reworded, so its words are withheld in every session of the store.
    is_turned_down = models.BooleanField(default=False)


class Entry(models.Model):
    """An entry's lasting id. It is taken when the entry is proposed, and is in memory only through its revisions."""

    store = models.ForeignKey(Store, models.CASCADE, related_name="entries")


class Withholding(models.Model):
    """Keeps an approved entry from agents for the time being. It lies outside versions."""

    store = models.ForeignKey(Store, models.CASCADE, related_name="withholdings")
    entry = models.ForeignKey(Entry, models.CASCADE, related_name="withholdings")
    cause = models.CharField(max_length=16)
    cause_id = models.BigIntegerField()


class Content(models.Model):
    """What an entry says, whether approved or only proposed."""

    entry = models.ForeignKey(Entry, models.CASCADE, related_name="%(class)ss")
    kind = models.CharField(max_length=32)
    text = models.TextField()
    page = models.TextField()
    project = models.TextField(default="")
    person = models.TextField(default="")  # who said it
    about = models.JSONField(default=list)  # the names of those whom it concerns, where someone has said so
    subject = models.TextField(default="")
    attribute = models.TextField(default="")
    trust = models.PositiveSmallIntegerField()
    observed_at = models.DateTimeField()
    episodes = models.JSONField(default=list)
    episode_sources = models.JSONField(default=list)  # each episode's source, in step with them; empty if unknown
    keys = models.JSONField(default=list)  # ways to ask for it: searched, and never served
    key_sources = models.JSONField(default=list)  # each key's source, in step with them; 0 if unknown
    opens = models.JSONField(default=list)  # a summary's [first, end) ranges of turns, open to deep recall
    links = models.JSONField(default=list)  # [relation, entry id] pairs
    overtaken = models.JSONField(default=list)
    weight = models.FloatField(default=1.0)
    evidence = models.ManyToManyField(Evidence, related_name="%(class)ss")

    class Meta:
        abstract = True


class RevisionQuerySet(models.QuerySet[R]):
    def at(self, version: int) -> Self:
        return self.filter(models.Q(valid_to=None) | models.Q(valid_to__gt=version), valid_from__lte=version)


class Revision(models.Model):
    """Holds from one version up to, and not including, another."""

    store = models.ForeignKey(Store, models.CASCADE, related_name="%(class)ss")
    valid_from = models.PositiveIntegerField()
    valid_to = models.PositiveIntegerField(null=True)

    class Meta:
        abstract = True


class EntryRevision(Revision, Content):
    status = models.CharField(max_length=16)
    superseded_at = models.DateTimeField(null=True)
    counterpart = models.ForeignKey(Entry, models.SET_NULL, null=True, related_name="+")
    is_pinned = models.BooleanField(default=False)
    confirmed_at = models.DateTimeField(null=True)

    objects = RevisionQuerySet["EntryRevision"].as_manager()

    class Meta:
        indexes = [models.Index(fields=["store", "page"]), models.Index(fields=["store", "valid_from"])]
        constraints = [
            models.UniqueConstraint(fields=["entry"], condition=models.Q(valid_to=None), name="one_latest_per_entry")
        ]


class PageRevision(Revision):
    path = models.TextField()
    name = models.TextField()
    description = models.TextField()
    moved_to = models.TextField(default="")

    objects = RevisionQuerySet["PageRevision"].as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["store", "path"], condition=models.Q(valid_to=None), name="one_latest_per_page"
            )
        ]

from django.db import models
from django.utils import timezone

from memoryapp.models.bookkeeping import Export
from memoryapp.models.entries import Entry
from memoryapp.models.sources import Source
from memoryapp.models.stores import Store, User


class Feedback(models.Model):
    """A report on an entry. It changes nothing until a dream has proposed something for it."""

    class Verdict(models.TextChoices):
        HELPED = "helped"
        FAILED = "failed"
        WRONG = "wrong"

    store = models.ForeignKey(Store, models.CASCADE, related_name="feedback")
    entry = models.ForeignKey(Entry, models.CASCADE, related_name="feedback")
    verdict = models.CharField(max_length=16, choices=Verdict)
    source = models.ForeignKey(Source, models.CASCADE, related_name="feedback")  # its one turn is the report
    has_note = models.BooleanField(default=False)  # whether that turn is more than the verdict
    at = models.DateTimeField(default=timezone.now)
    is_taken = models.BooleanField(default=False)  # by a dream


class Profile(models.Model):
    store = models.ForeignKey(Store, models.CASCADE, related_name="profiles")
    name = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["store", "name"], name="one_profile_per_name")]


class ProfileEdit(models.Model):
    """What a profile says from one edit on. An empty list keeps to nothing less than all."""

    profile = models.ForeignKey(Profile, models.CASCADE, related_name="edits")
    number = models.PositiveIntegerField()
    at = models.DateTimeField(default=timezone.now)
    actor = models.CharField(max_length=150)
    top = models.PositiveIntegerField(null=True)  # these two apply where a question names none
    budget = models.PositiveIntegerField(default=4000)
    allows_deep = models.BooleanField(default=True)
    projects = models.JSONField(default=list)
    kinds = models.JSONField(default=list)
    pages = models.JSONField(default=list)  # beginnings of paths

    class Meta:
        constraints = [models.UniqueConstraint(fields=["profile", "number"], name="one_edit_per_number")]


class Token(models.Model):
    class Role(models.TextChoices):
        AGENT = "agent"
        REVIEWER = "reviewer"

    store = models.ForeignKey(Store, models.CASCADE, related_name="tokens")
    digest = models.CharField(max_length=64, unique=True)
    name = models.TextField(default="")
    role = models.CharField(max_length=16, choices=Role, default=Role.AGENT)
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")  # for whom it acts
    made_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")  # who has seen its secret
    profile = models.ForeignKey(Profile, models.CASCADE, related_name="tokens")
    pinned_edit = models.PositiveIntegerField(null=True)  # None follows the profile's newest
    created_at = models.DateTimeField(default=timezone.now)
    revoked_at = models.DateTimeField(null=True)
    used_at = models.DateTimeField(null=True)  # the minute of its last request
    requests = models.PositiveIntegerField(default=0)  # in that minute


class Mirror(models.Model):
    """An exported folder that is kept in step with main."""

    export = models.OneToOneField(Export, models.CASCADE, related_name="mirror")
    profile = models.ForeignKey(Profile, models.CASCADE, related_name="+")
    follows = models.BooleanField(default=True)  # once it has stopped, its profile still holds for an erasure's rewrite
    stamp = models.CharField(max_length=32, default="")  # of the state that it shows
    error = models.TextField(default="")


class Hosted(models.Model):
    """An agent that is pulled from, or a memory store that is pushed to, at Anthropic's Managed Agents."""

    class Direction(models.TextChoices):
        PULL = "pull"
        PUSH = "push"

    store = models.ForeignKey(Store, models.CASCADE, related_name="hosted")
    direction = models.CharField(max_length=8, choices=Direction)
    remote_id = models.CharField(max_length=200)
    project = models.TextField(default="")  # that pulled sessions belong to
    profile = models.ForeignKey(Profile, models.CASCADE, null=True, related_name="+")  # that pushed pages keep to
    follows = models.BooleanField(default=False)  # the worker repeats it
    due_at = models.DateTimeField(default=timezone.now)  # and not before this
    stamps = models.JSONField(default=list)  # keyed hashes of the sessions as pulled, or of the state that was pushed
    error = models.TextField(default="")
    cleared_to = models.PositiveIntegerField(default=0)  # nothing that was taken out up to this audit event is there

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["store", "direction", "remote_id"], name="one_row_per_hosted_id")
        ]

    def awaits_clearing(self, erasure_id: int | None = None) -> bool:
        """Whether a memory store may still hold what was forgotten or erased; or, if one is named, that erasure's."""
        actions = ("entry.forgotten", "erasure.requested", "erasure.applied")
        since = self.store.audit_events.filter(number__gt=self.cleared_to, action__in=actions)
        return (since.filter(details__erasure=erasure_id) if erasure_id else since).exists()

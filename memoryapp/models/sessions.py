"""Whom a session's summary, title and passages are served to. These rows lie outside versions."""

from django.db import models
from django.utils import timezone

from memoryapp.models.privacy import Erasure
from memoryapp.models.sources import Source
from memoryapp.models.stores import User


class Closure(models.Model):
    """One reason for which a session is served to nobody."""

    class Cause(models.TextChoices):
        FORGOTTEN = "forgotten", "something said in it was forgotten"  # `cause_id` is the entry
        ERASED = "erased", "something said in it was erased"  # the erasure
        MASKED = "masked", "it repeats words that had been erased"  # the turn's number
        PRIVATE = "private", "a claim from it was rejected as private"  # the change
        REWORDED = "reworded", "a reviewer reworded a claim from it"  # the change
        CORRECTED = "corrected", "an entry from it was corrected"  # the version
        OFF_RECORD = "off_record", "someone asked for part of it not to be remembered"  # the turn's number

    source = models.ForeignKey(Source, models.CASCADE, related_name="closures")
    cause = models.CharField(max_length=16, choices=Cause)
    cause_id = models.BigIntegerField()
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")  # whose action closed it
    at = models.DateTimeField(default=timezone.now)
    # The row stays, so that reading the session again does not close it for the same cause.
    reopened_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "cause", "cause_id"], name="one_closure_per_cause")]


class Sharing(models.Model):
    """A session that is served to everyone in its store, and not only to its own people and the owners."""

    source = models.OneToOneField(Source, models.CASCADE, related_name="sharing")


class RareName(models.Model):
    """The keyed hash of a rare word of erased text, which the erasure's scan looks for by itself."""

    erasure = models.ForeignKey(Erasure, models.CASCADE, related_name="rare_names")
    length = models.PositiveIntegerField()
    hint = models.PositiveIntegerField()
    seal = models.CharField(max_length=32)
    is_taken = models.BooleanField(default=False)  # it goes with the text; otherwise it is only reported

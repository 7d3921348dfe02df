"""What an owner has decided about review in a store."""

from datetime import time

from django.db import models

from memoryapp.models import Store


class Policy(models.Model):
    """A store without a row has the defaults: every change waits for a person."""

    store = models.OneToOneField(Store, models.CASCADE, related_name="policy")
    classes = models.JSONField(default=list)  # the names of those that it approves; see reviewapp.review.policy
    withholds = models.BooleanField(default=False)  # an entry from agents, while its replacement waits
    old_days = models.PositiveIntegerField(default=7)  # after which a pending change is flagged

    @classmethod
    def of(cls, store: Store) -> "Policy":
        return cls.objects.filter(store=store).first() or cls(store=store)


class Digest(models.Model):
    store = models.OneToOneField(Store, models.CASCADE, related_name="morning_digest")
    at = models.TimeField(default=time(8))
    recipients = models.JSONField(default=list)
    webhook = models.TextField(default="")  # a secret: whoever has it can post to the channel
    with_text = models.BooleanField(default=False)
    next_at = models.DateTimeField(null=True)  # None while it has nowhere to go
    # How the last one by each channel went; an error is a stock sentence.
    email_at = models.DateTimeField(null=True)
    email_error = models.TextField(default="")
    webhook_at = models.DateTimeField(null=True)
    webhook_error = models.TextField(default="")

    @classmethod
    def of(cls, store: Store) -> "Digest":
        return cls.objects.filter(store=store).first() or cls(store=store)

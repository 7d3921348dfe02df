"""How memory is used. It lies outside versions."""

from django.db import models
from django.utils import timezone

from memoryapp.models.entries import Entry
from memoryapp.models.stores import Store, User


class Recall(models.Model):
    store = models.ForeignKey(Store, models.CASCADE, related_name="recalls")
    at = models.DateTimeField(default=timezone.now)
    actor_kind = models.CharField(max_length=16)
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    token = models.BigIntegerField(null=True)  # an id, which outlives its row
    version = models.PositiveIntegerField()
    results = models.PositiveIntegerField()
    characters = models.PositiveIntegerField()
    question = models.TextField(default="")  # only if the owner has opted in
    is_foreign = models.BooleanField(default=False)  # the question was not in English

    class Meta:
        indexes = [models.Index(fields=["store", "at"])]


class RecalledEntry(models.Model):
    recall = models.ForeignKey(Recall, models.CASCADE, related_name="entries")
    entry = models.ForeignKey(Entry, models.CASCADE, related_name="recalled")

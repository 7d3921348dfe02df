"""What a dream asks of whoever is its model, with the provider `handoff`."""

from django.db import models
from django.utils import timezone

from memoryapp.models import Job, Store


class HandoffRequest(models.Model):
    """Deleting one loses nothing: its job asks again. Once it is answered, it holds no text."""

    store = models.ForeignKey(Store, models.CASCADE, related_name="handoff_requests")
    job = models.ForeignKey(Job, models.CASCADE, related_name="handoff_requests")
    digest = models.CharField(max_length=32)  # under which its reply is saved
    name = models.CharField(max_length=16)  # the id that people see: a keyed hash of its text
    step = models.CharField(max_length=16)  # analyze or organize
    seen = models.PositiveIntegerField()  # the audit log's length before its text was read
    at = models.DateTimeField(default=timezone.now)
    instructions = models.TextField(default="")
    input = models.TextField(default="")
    schema = models.TextField(default="")  # JSON as text, since PostgreSQL would reorder its fields
    reply = models.TextField(default="")  # handed in, and not yet checked by the job
    replies = models.PositiveIntegerField(default=0)  # how many have been handed in
    fault = models.TextField(default="")  # of the last that was turned down, in words that quote nothing
    is_answered = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["store", "digest"], name="one_handoff_per_request")]

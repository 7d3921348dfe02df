from django.db import models

from memoryapp.models.stores import Membership


class SpeakerLink(models.Model):
    """An owner's word that a name in this store's sessions is this member's. It ends with the membership."""

    membership = models.ForeignKey(Membership, models.CASCADE, related_name="speaker_links")
    name = models.TextField()

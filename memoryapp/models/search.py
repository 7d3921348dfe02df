"""The search index. It holds no text, and all of it can be made again from entries and turns."""

from django.db import models

from memoryapp.models.entries import EntryRevision
from memoryapp.models.sources import Turn
from memoryapp.models.stores import Store


class Indexed(models.Model):
    """What search compares, for one revision or one turn."""

    store = models.ForeignKey(Store, models.CASCADE, related_name="+")
    revision = models.OneToOneField(EntryRevision, models.CASCADE, null=True, related_name="indexed")
    turn = models.OneToOneField(Turn, models.CASCADE, null=True, related_name="indexed")
    digest = models.CharField(max_length=32)  # keyed hashes of the words that it was made from
    recipe = models.PositiveSmallIntegerField()
    standing = models.FloatField()
    day = models.IntegerField()
    model = models.CharField(max_length=16, default="")
    terms = models.BinaryField()  # 64-bit hashes, sorted
    vector = models.BinaryField()  # empty until a model has made it


class IndexStamp(models.Model):
    """Changes with every version and purge, which tells each process to load the store's index again."""

    store = models.OneToOneField(Store, models.CASCADE, primary_key=True, related_name="+")
    stamp = models.CharField(max_length=32, default="")
    filled = models.CharField(max_length=32, default="")  # tells the stamp and model that the worker last finished

from pathlib import PurePath

from django.db import models
from django.utils import timezone

from memoryapp.models.stores import Store, User

PARKED_AFTER = 3  # nights
OUTLINE_TURNS, OUTLINE_STEP = 100, 5  # the digits for each turn


def outline_starts(outline: str) -> list[str]:
    """The outlines of all its beginnings, from the empty one to itself."""
    return [outline[:end] for end in range(0, len(outline) + 1, OUTLINE_STEP)]


class SourceQuerySet(models.QuerySet["Source"]):
    def published(self) -> "SourceQuerySet":
        return self.filter(is_published=True)

    def unread(self) -> "SourceQuerySet":
        return self.published().filter(turn_count__gt=models.F("turns_read"))


class Source(models.Model):
    store = models.ForeignKey(Store, models.CASCADE, related_name="sources")
    format = models.CharField(max_length=32)
    external_id = models.TextField()
    # Keyed hashes by which the source is known again; see memoryapp.sources.identity.
    identity = models.CharField(max_length=32)
    opening = models.JSONField(default=list)
    outline = models.CharField(max_length=OUTLINE_TURNS * OUTLINE_STEP, default="")
    traits = models.JSONField(default=dict)
    remote = models.CharField(max_length=32, default="")  # of its repository; see memoryapp.ingest.project_names
    # The turns that a blanket switch kept out of it; see memoryapp.sources.gaps.
    kept_out = models.JSONField(default=list)
    kept_out_until = models.DateTimeField(null=True)

    is_incognito = models.BooleanField(default=False)
    is_published = models.BooleanField(default=False)
    has_staged_turns = models.BooleanField(default=False)
    handed_in_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    token = models.BigIntegerField(null=True)  # the id of the one that it came by
    ingested_at = models.DateTimeField(default=timezone.now)

    # An incognito source keeps none of what follows.
    title = models.TextField(default="")
    path = models.TextField(default="")  # of the file that it first came from
    project = models.TextField(default="")
    project_root = models.TextField(default="")
    person = models.TextField(default="")
    outcome = models.CharField(max_length=16, default="")
    started_at = models.DateTimeField(null=True)
    date_from_file = models.BooleanField(default=False)
    skipped_records = models.JSONField(default=dict)
    paragraphs = models.JSONField(default=list)  # the digests of a document's turns as it now reads
    turn_count = models.PositiveIntegerField(default=0)
    human_turns = models.PositiveIntegerField(default=0)
    turns_read = models.PositiveIntegerField(default=0)
    turns_taken = models.PositiveIntegerField(default=0)  # by a dream, which may now be quoting them
    failed_nights = models.PositiveSmallIntegerField(default=0)  # running

    objects = SourceQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["store", "identity", "id"]),
            models.Index(fields=["store", "identity", "is_incognito", "outline"]),
            models.Index(fields=["store", "has_staged_turns"]),
        ]

    @property
    def state(self) -> str:
        if self.is_incognito:
            return "incognito"
        return "unread" if self.turn_count > self.turns_read else "read"

    @property
    def is_parked(self) -> bool:
        """Nights pass it over; a dream that a person starts tries it again."""
        return self.failed_nights >= PARKED_AFTER

    @property
    def label(self) -> str:
        return self.title or PurePath(self.path).name or f"Source {self.pk}"

    def published_turns(self) -> models.QuerySet["Turn"]:
        return self.turns.filter(number__lt=self.turn_count).order_by("number")


class Place(models.Model):
    """A keyed hash of a path at which a document has been seen, or of how the forks of kept-out turns begin."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="places")
    digest = models.CharField(max_length=32, db_index=True)


class Turn(models.Model):
    source = models.ForeignKey(Source, models.CASCADE, related_name="turns", db_index=False)
    number = models.PositiveIntegerField()
    digest = models.CharField(max_length=32)
    role = models.CharField(max_length=16)
    at = models.DateTimeField()
    utc_offset = models.SmallIntegerField(null=True)  # of the speaker's clock, in minutes, if the file tells
    speaker = models.TextField(default="")
    tool = models.TextField(default="")
    call_id = models.TextField(default="")
    thread = models.TextField(default="")
    is_error = models.BooleanField(default=False)
    text = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "number"], name="one_turn_per_number")]
        # Says who speaks in which session without reading any text; see memoryapp.access.persons.
        indexes = [models.Index(fields=["source", "speaker"], condition=models.Q(speaker__gt=""), name="named_turns")]


class WatchedFolder(models.Model):
    store = models.ForeignKey(Store, models.CASCADE, related_name="watched_folders")
    path = models.TextField()
    project = models.TextField(default="")
    is_confined = models.BooleanField(default=False)  # an owner added it, so it is read only within `watch_roots`

    class Meta:
        constraints = [models.UniqueConstraint(fields=["store", "path"], name="one_watch_per_folder")]


class WatchedFile(models.Model):
    """How a file stood when it was last read. Its name may be an incognito session's, so only a hash is kept."""

    folder = models.ForeignKey(WatchedFolder, models.CASCADE, related_name="files")
    path_digest = models.CharField(max_length=32)
    stamp = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["folder", "path_digest"], name="one_stamp_per_file")]


class IncognitoRule(models.Model):
    class Kind(models.TextChoices):
        PATH = "path"
        PROJECT = "project"

    store = models.ForeignKey(Store, models.CASCADE, related_name="incognito_rules")
    kind = models.CharField(max_length=16, choices=Kind)
    pattern = models.TextField()


class Pause(models.Model):
    """A time in which the store did not learn."""

    store = models.ForeignKey(Store, models.CASCADE, related_name="pauses")
    started_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)

import hmac
import secrets
from pathlib import Path
from zoneinfo import ZoneInfo

from django.conf import settings
from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone


def new_key() -> str:
    return secrets.token_hex(32)


class User(AbstractUser):
    """The one superuser is the local operator, who owns every store."""

    password_changed_at = models.DateTimeField(null=True)  # by which a restore tells the newer of two


class Store(models.Model):
    name = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    # Kept with the rows that it keys, so that no backup or rotated setting can part them.
    key = models.CharField(max_length=64, default=new_key)
    version = models.PositiveIntegerField(default=0)
    # The chain's end is kept here too, or cutting off the newest events would go unseen.
    audit_length = models.PositiveIntegerField(default=0)
    audit_head = models.CharField(max_length=64, default="")

    dream_time = models.TimeField()
    zone = models.CharField(max_length=64)
    minimum_turns = models.PositiveIntegerField(default=1)
    next_night_at = models.DateTimeField(db_index=True)

    instructions = models.TextField(default="")  # the owner's, for a model that dreams
    stale_days = models.PositiveIntegerField(default=90)
    most_entries = models.PositiveIntegerField(default=5000)
    restore_days = models.PositiveIntegerField(default=30)
    transcript_days = models.PositiveIntegerField(null=True)  # None keeps them
    is_paused = models.BooleanField(default=False)  # what is handed in meanwhile is incognito
    logs_questions = models.BooleanField(default=False)

    @property
    def tzinfo(self) -> ZoneInfo:
        return ZoneInfo(self.zone)

    @property
    def repository(self) -> Path:
        # The id keeps "Ops" and "ops" apart on a disk that ignores case.
        return Path(settings.HOME, "repositories", f"{self.name}-{self.pk}.git")

    @property
    def scratch(self) -> Path:
        """Where a fresh repository is built, and the old one lies until it is deleted."""
        return Path(f"{self.repository}.scratch")

    def digest(self, *parts: str) -> str:
        """A keyed hash: it recognises text again without keeping it."""
        message = "\0".join(parts).encode(errors="surrogatepass")
        return hmac.digest(self.key.encode(), message, "sha256")[:16].hex()


class Membership(models.Model):
    class Role(models.TextChoices):
        OWNER = "owner"
        MEMBER = "member"
        REVIEWER = "reviewer"
        AUDITOR = "auditor"

    store = models.ForeignKey(Store, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.PROTECT, related_name="memberships")
    role = models.CharField(max_length=16, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["store", "user"], name="one_role_per_store")]


class SignInLink(models.Model):
    user = models.ForeignKey(User, models.CASCADE)
    token_hash = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()


class SignInAttempt(models.Model):
    """A password that was tried and not found right. Only a keyed hash tells for which name, or from where."""

    digest = models.CharField(max_length=64, db_index=True)
    at = models.DateTimeField(default=timezone.now)


class Invitation(models.Model):
    """Offers a role under a name. Its link signs nobody in to an account that exists."""

    store = models.ForeignKey(Store, models.CASCADE, related_name="invitations")
    name = models.CharField(max_length=150)
    role = models.CharField(max_length=16, choices=Membership.Role)
    invited_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    token_hash = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()


class Submission(models.Model):
    """A keyed hash of a form that has been sent, by which a reload is told from a new request."""

    digest = models.CharField(max_length=64, unique=True)
    at = models.DateTimeField(default=timezone.now, db_index=True)


class LiftedBlock(models.Model):
    """An erasure's block that was lifted. It keeps nothing out here, but an older backup still has its words."""

    erasure = models.ForeignKey("Erasure", models.CASCADE, related_name="lifted_blocks")
    hashes = models.JSONField()  # as a ledger lists a block


class AwaitedHold(models.Model):
    """A ledger's legal hold on a source that the backup lacked. It is placed when that source is handed in again."""

    store = models.ForeignKey(Store, models.CASCADE, related_name="awaited_holds")
    placed_at = models.DateTimeField()
    hashes = models.JSONField()  # by which the source is known


class AwaitedClosure(models.Model):
    """Likewise a ledger's reason to serve a session to nobody."""

    store = models.ForeignKey(Store, models.CASCADE, related_name="awaited_closures")
    cause = models.CharField(max_length=16)
    cause_id = models.BigIntegerField()
    hashes = models.JSONField()

"""Which entries agents have used lately, or may have used where no read can be seen."""

from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from memoryapp.models import Hosted, Mirror, RecalledEntry, Store
from memoryapp.serving.profiles import DEFAULT, find_profile, scope_of
from memoryapp.serving.visibility import EVERYTHING, Scope


def quiet_since(store: Store) -> datetime:
    """Returns the moment before which a use or a confirmation no longer counts."""
    return timezone.now() - timedelta(days=store.stale_days)


def was_read(store: Store) -> Q:
    """Filters rows that have an `entry` to those that the read log shows as served lately."""
    reads = RecalledEntry.objects.filter(recall__store=store, recall__at__gte=quiet_since(store))
    return Q(entry__in=reads.values("entry"))


def was_read_since(field: str) -> Exists:
    """Filters rows that have an `entry` to those that were served after the moment in their `field`."""
    return Exists(RecalledEntry.objects.filter(entry=OuterRef("entry"), recall__at__gt=OuterRef(field)))


def handed_out(store: Store) -> set[Scope]:
    """Returns the scopes of the folders and hosted stores that follow memory, or were written lately."""
    events = store.audit_events.filter(action__in=("store.exported", "store.pushed"), at__gte=quiet_since(store))
    details = list(events.values_list("details", flat=True))
    exports, pushes = ({found[key] for found in details if key in found} for key in ("export", "hosted"))
    mirrors = Mirror.objects.filter(Q(follows=True) | Q(export__in=exports), export__store=store)
    hosted = store.hosted.filter(Q(follows=True) | Q(pk__in=pushes), direction=Hosted.Direction.PUSH)
    profiles = {*mirrors.values_list("profile__name", flat=True), *hosted.values_list("profile__name", flat=True)}
    scopes = {scope_of(find_profile(store, name or DEFAULT)) for name in profiles}
    return scopes | ({EVERYTHING} if store.exports.filter(pk__in=exports, mirror=None).exists() else set())

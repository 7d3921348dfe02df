from datetime import timedelta

from django.db.models import F, Q
from django.utils import timezone

from memoryapp.models import Store
from workers.tasks.analysis import analyze as run
from workers.tasks.analysis import give_up

__all__ = ["give_up", "nightly", "run"]

KEEP_REPLIES = timedelta(days=7)


def nightly(store: Store) -> None:
    """A saved reply has done its work once its source is read."""
    if not store.dreams.filter(state="running").exists():
        is_old = Q(at__lt=timezone.now() - KEEP_REPLIES)
        store.saved_replies.filter(is_old | Q(source__turns_read__gte=F("source__turn_count"))).delete()

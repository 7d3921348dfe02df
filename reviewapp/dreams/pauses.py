"""Dreams that a limit has paused. Their jobs are set aside with the reason, until the next dream takes them over."""

from django.db.models import QuerySet

from memoryapp.db.jobs import ACTIVE, Task
from memoryapp.models import Job, Store
from reviewapp.models import Dream


def paused_stores() -> QuerySet[Store]:
    """Selects the stores whose dream has done all that it can tonight."""
    busy = Job.objects.filter(state__in=ACTIVE, task__in=(Task.ANALYZE, Task.ORGANIZE))
    return Store.objects.filter(pk__in=_set_aside().values("store")).exclude(pk__in=busy.values("store"))


def why_paused(dream: Dream) -> str:
    """Returns the reason, or nothing if the dream is not paused."""
    if dream.state != Dream.State.RUNNING or not paused_stores().filter(pk=dream.store_id).exists():
        return ""
    # The job that met a provider's limit also has the provider's words, which say until when.
    return max(_set_aside().filter(store=dream.store_id).values_list("error", flat=True), key=len, default="")


def _set_aside() -> QuerySet[Job]:
    return Job.objects.filter(state=Job.State.WAITING).exclude(error="")

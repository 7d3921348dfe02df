"""The rows that operations work on. They are found here, so that `operations` needs no database."""

from django.db.models import Q, QuerySet

from memoryapp.core.enums import Status
from memoryapp.models import EntryRevision
from reviewapp.changes.operations import Op
from reviewapp.models import Change


def bearing_on(entry_id: int) -> Q:
    """Selects the changes that bring, alter or retire an entry."""
    return Q(entry=entry_id) | Q(target=entry_id) | Q(rival=entry_id, kept="new")


def concerned(changes: QuerySet[Change]) -> Q:
    """Selects the revisions that `operations.effect` needs for these changes."""
    merged = EntryRevision.objects.filter(entry__in=changes.filter(op=Op.MERGE).values("target")).values("page")
    return Q(entry__in=changes.values("target")) | Q(status=Status.CONFLICT) | Q(page__in=merged)

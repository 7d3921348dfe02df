"""A task goes with the entry or source that its case was made from."""

from collections.abc import Collection

from django.db.models import Q

from memoryapp.models import EntryRevision, Source, Store
from reviewapp.models.trials import TrialTask


def go_with_entries(store: Store, entry_ids: Collection[int]) -> None:
    TrialTask.objects.filter(trial__store=store, entry__in=entry_ids).delete()


def go_with_sources(store: Store, sources: list[Source]) -> None:
    citing = EntryRevision.objects.filter(evidence__source__in=sources).values("entry")
    made_from = Q(source__in=[source.pk for source in sources]) | Q(entry__in=citing)
    TrialTask.objects.filter(made_from, trial__store=store).delete()

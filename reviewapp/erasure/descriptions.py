"""What an erasure does to page descriptions. Any on a page that it touches may be in the words that go."""

from collections.abc import Collection

from django.db.models import Q

from memoryapp.models import PageRevision, Source, Store
from memoryapp.privacy.wording import contents
from memoryapp.wiki.descriptions import DESCRIBED


def go_with_entries(store: Store, entry_ids: Collection[int]) -> None:
    _drop(store, Q(entry__in=entry_ids))


def go_with_sources(store: Store, sources: list[Source]) -> None:
    _drop(store, Q(evidence__source__in=sources))


def _drop(store: Store, going: Q) -> None:
    touched = {row for rows in contents(store) for row in rows.filter(going).values_list("page", "subject")}
    # A claim can have gone to another page than the one that was described for its subject.
    alike = store.changes.filter(subject__in={subject for _, subject in touched if subject})
    paths = {*(path for path, _ in touched), *alike.values_list("page", flat=True)}
    paths = {path for path in paths if path.startswith(DESCRIBED)}
    PageRevision.objects.filter(store=store, path__in=paths).update(description="")
    store.changes.filter(page__in=paths).update(page_description="")

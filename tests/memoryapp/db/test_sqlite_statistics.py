import pytest

from memoryapp.models import EntryRevision
from memoryapp.rows.revisions import latest
from tests.support.helpers import ON_POSTGRESQL


@pytest.mark.skipif(ON_POSTGRESQL, reason="PostgreSQL keeps statistics of its own")
def test_sqlite_finds_a_few_rows_without_walking_their_store(store):
    queries = {
        "entry_id=?": latest(store).filter(entry__in=[1, 2, 3]),
        "page=?": EntryRevision.objects.at(9).filter(store=store, page__in=["a.md", "b.md"]),
        "dream_id=?": store.changes.filter(dream=1, state="approved"),
        "version=?": store.changes.filter(version=2, state="approved"),
    }
    assert [rows.explain() for key, rows in queries.items() if key not in rows.explain()] == []

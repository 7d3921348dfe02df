from django.apps import apps
from django.db import models

from memoryapp.access.permissions import OPERATOR
from memoryapp.accounts.stores import ensure_store
from memoryapp.erasure.sources import BLANKED_FIELDS
from memoryapp.models import Source
from memoryapp.privacy.text_registry import table_of, tables
from reviewapp.review.decisions import approve_all
from tests.support.helpers import RULE, session

HOLDERS = (models.CharField, models.TextField, models.JSONField, models.BinaryField, models.FileField)


def test_every_column_that_can_hold_text_is_registered_once():
    """A new column belongs in its app's erasure/text_columns.py."""
    columns = [
        f"{model.__name__}.{field.name}"
        for app in ("memoryapp", "reviewapp")
        for model in apps.get_app_config(app).get_models()
        for field in model._meta.concrete_fields
        if isinstance(field, HOLDERS)
    ]
    registered = [f"{t.model.__name__}.{name}" for t in tables() for name in (*t.searched, *t.codes.split())]
    assert set(columns) == set(registered)
    assert len(columns) == len(registered)


def test_every_searched_table_leads_to_its_store_and_source(store, dream_over):
    other = ensure_store("other")
    for into in (store, other):
        dream_over(session(RULE), into=into)
        approve_all(into, actor=OPERATOR)
    source, filled = store.sources.get().pk, set()
    for table in filter(lambda table: table.searched, tables()):
        ours, theirs, all_rows = (
            set(rows.values_list("pk", flat=True))
            for rows in (table.rows(store), table.rows(other), table.model.objects)
        )
        assert (bool(table.place), ours | theirs, ours & theirs) == (True, all_rows, set()), table.model
        if ours and table.source:
            assert not table.rows(store, spared=[source]).exists(), table.model
            filled.add(table.model.__name__)
    assert {"Source", "Turn", "Evidence", "EntryRevision", "Change"} <= filled


def test_an_excluded_source_keeps_no_text_but_its_id():
    assert set(table_of(Source).searched) - set(BLANKED_FIELDS) == {"external_id"}

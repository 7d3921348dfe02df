from django.apps import apps
from django.db import models

from memoryapp.privacy.text_registry import tables

HOLDERS = (models.CharField, models.TextField, models.JSONField, models.BinaryField, models.FileField)


def test_every_column_that_can_hold_text_is_registered_once():
    """A new column belongs in its app's held.py."""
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


def test_every_searched_table_leads_to_its_store_and_source(store):
    for table in filter(lambda table: table.searched, tables()):
        assert table.place
        assert table.rows(store, spared=[1]).count() <= table.model.objects.count()

"""A new database's tables, made straight from the models. Replaying every migration takes eight times as long."""

from collections.abc import Collection

from django.apps import apps
from django.db import connection
from django.db.migrations.executor import MigrationExecutor


def create_if_new(own_apps: Collection[str]) -> None:
    """Runs Django's migrations; then makes our tables and records our migrations as applied, in one transaction."""
    executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    if any(app in own_apps for app, _ in executor.loader.applied_migrations):
        return
    executor.migrate([(app, name) for app, name in graph.leaf_nodes() if app not in own_apps])
    with connection.schema_editor() as editor:
        for model in apps.get_models():
            if model._meta.app_label in own_apps:
                editor.create_model(model)
        for app, name in graph.nodes:
            if app in own_apps:
                executor.recorder.record_applied(app, name)

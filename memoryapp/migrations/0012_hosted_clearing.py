from typing import Any

from django.db import migrations, models
from django.db.models import Max


def note_last_pushes(apps: Any, _: Any) -> None:
    """A memory store whose last push failed keeps 0, and so is cleared at the worker's next round."""
    pushes = apps.get_model("memoryapp", "AuditEvent").objects.filter(action="store.pushed")
    for row in apps.get_model("memoryapp", "Hosted").objects.filter(error=""):
        row.cleared_to = pushes.filter(store=row.store_id, details__hosted=row.pk).aggregate(n=Max("number"))["n"] or 0
        row.save(update_fields=["cleared_to"])


class Migration(migrations.Migration):
    dependencies = [("memoryapp", "0011_closures")]
    operations = [
        migrations.AddField("hosted", "cleared_to", models.PositiveIntegerField(default=0)),
        migrations.RunPython(note_last_pushes),
    ]

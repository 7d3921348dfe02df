from typing import Any

from django.db import migrations, models


def mark_private(apps: Any, schema_editor: Any) -> None:
    """Until now the console's "Private" button only began the reason with that word."""
    said_so = models.Q(reason="Private") | models.Q(reason__startswith="Private. ")
    apps.get_model("reviewapp", "Change").objects.filter(said_so, state="rejected").update(is_private=True)


class Migration(migrations.Migration):
    dependencies = [("reviewapp", "0005_long_branches")]

    operations = [
        migrations.AddField(model_name="change", name="is_private", field=models.BooleanField(default=False)),
        migrations.RunPython(mark_private, migrations.RunPython.noop),
    ]

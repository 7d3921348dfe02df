from typing import Any

from django.db import migrations, models

NO_SESSIONS = ("document", "memory_import", "console", "suggestion", "feedback")


def note_openings(apps: Any, schema_editor: Any) -> None:
    """A session without an id gets the outline of its opening, and one with an id its first typed turns."""
    sources = apps.get_model("memoryapp", "Source").objects.exclude(format__in=NO_SESSIONS)
    turns = apps.get_model("memoryapp", "Turn").objects.filter(role__in=("human", "command")).order_by("number")
    for pk, opening, is_incognito in list(sources.values_list("pk", "opening", "is_incognito")):
        if opening:
            sources.filter(pk=pk).update(outline="".join(f"{int(digest[:4], 16):05}" for digest in opening))
        elif not is_incognito:
            sources.filter(pk=pk).update(opening=list(turns.filter(source=pk).values_list("digest", flat=True)[:8]))


class Migration(migrations.Migration):
    dependencies = [
        ("memoryapp", "0013_speaker_links"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="source",
            name="memoryapp_s_store_i_6d9793_idx",
        ),
        migrations.AddField(
            model_name="source",
            name="kept_out",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="source",
            name="kept_out_until",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="source",
            name="outline",
            field=models.CharField(default="", max_length=500),
        ),
        migrations.AddField(
            model_name="source",
            name="remote",
            field=models.CharField(default="", max_length=32),
        ),
        migrations.AddField(
            model_name="source",
            name="traits",
            field=models.JSONField(default=dict),
        ),
        migrations.AddIndex(
            model_name="source",
            index=models.Index(fields=["store", "identity", "id"], name="memoryapp_s_store_i_fe033a_idx"),
        ),
        migrations.AddIndex(
            model_name="source",
            index=models.Index(
                fields=["store", "identity", "is_incognito", "outline"], name="memoryapp_s_store_i_5e1aab_idx"
            ),
        ),
        migrations.RunPython(note_openings, migrations.RunPython.noop),
    ]

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memoryapp", "0015_awaited_closures"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(
                condition=models.Q(("speaker__gt", "")), fields=["source", "speaker"], name="named_turns"
            ),
        ),
    ]

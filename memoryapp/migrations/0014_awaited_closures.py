import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memoryapp", "0013_speaker_links"),
    ]

    operations = [
        migrations.CreateModel(
            name="AwaitedClosure",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("cause", models.CharField(max_length=16)),
                ("cause_id", models.BigIntegerField()),
                ("hashes", models.JSONField()),
                (
                    "store",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="awaited_closures",
                        to="memoryapp.store",
                    ),
                ),
            ],
        ),
    ]

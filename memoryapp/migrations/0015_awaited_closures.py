import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memoryapp", "0014_gaps_and_outlines"),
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

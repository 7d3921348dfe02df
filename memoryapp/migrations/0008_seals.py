import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memoryapp", "0007_token_makers"),
    ]

    operations = [
        migrations.CreateModel(
            name="Seal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("event", models.PositiveIntegerField()),
                ("kind", models.CharField(max_length=16)),
                ("row", models.BigIntegerField()),
                ("subject", models.BigIntegerField()),
                ("digest", models.CharField(max_length=32)),
                ("salt", models.CharField(max_length=32)),
                ("is_removal", models.BooleanField(default=False)),
                (
                    "store",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="seals",
                        to="memoryapp.store",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["store", "event"], name="memoryapp_s_store_i_ae823b_idx"),
                    models.Index(fields=["row", "kind"], name="memoryapp_s_row_8c5c9c_idx"),
                ],
            },
        ),
    ]

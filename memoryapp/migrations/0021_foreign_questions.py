from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memoryapp", "0020_turn_offsets"),
    ]

    operations = [
        migrations.AddField(
            model_name="recall",
            name="is_foreign",
            field=models.BooleanField(default=False),
        ),
    ]

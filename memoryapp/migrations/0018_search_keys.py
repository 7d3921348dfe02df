from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memoryapp", "0017_waiting_jobs"),
    ]

    operations = [
        migrations.AddField(
            model_name="entryrevision",
            name="key_sources",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="entryrevision",
            name="keys",
            field=models.JSONField(default=list),
        ),
    ]

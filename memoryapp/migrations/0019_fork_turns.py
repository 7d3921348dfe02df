from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memoryapp", "0018_search_keys"),
    ]

    operations = [
        migrations.AddField(
            model_name="erasure",
            name="fork_turns",
            field=models.JSONField(default=list),
        ),
    ]

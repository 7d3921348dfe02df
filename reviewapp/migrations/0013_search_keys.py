from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reviewapp", "0012_handoff_requests"),
    ]

    operations = [
        migrations.AddField(
            model_name="change",
            name="key_sources",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="change",
            name="keys",
            field=models.JSONField(default=list),
        ),
    ]

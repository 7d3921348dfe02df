from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memoryapp", "0019_fork_turns"),
    ]

    operations = [
        migrations.AddField(
            model_name="turn",
            name="utc_offset",
            field=models.SmallIntegerField(null=True),
        ),
    ]

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memoryapp", "0009_secret_erasures"),
    ]

    operations = [
        migrations.AddField(
            model_name="block",
            name="symbols",
            field=models.CharField(default="", max_length=32),
        ),
    ]

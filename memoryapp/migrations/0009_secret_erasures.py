from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memoryapp", "0008_seals"),
    ]

    operations = [
        migrations.AlterField(
            model_name="erasure",
            name="kind",
            field=models.CharField(
                choices=[
                    ("entry", "Entry"),
                    ("phrase", "Phrase"),
                    ("source", "Source"),
                    ("store", "Store"),
                    ("exclusion", "Exclusion"),
                    ("secret", "Secret"),
                ],
                max_length=16,
            ),
        ),
    ]

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("reviewapp", "0015_page_layout")]

    operations = [
        migrations.AddField(
            model_name="change",
            name="rival",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="memoryapp.entry"
            ),
        ),
        migrations.AddField(model_name="change", name="is_displaced", field=models.BooleanField(default=False)),
        migrations.AddField(model_name="dream", name="taught_by", field=models.PositiveIntegerField(default=0)),
        migrations.AddField(model_name="dream", name="lifted", field=models.PositiveIntegerField(default=0)),
    ]

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memoryapp", "0005_search_index"),
        ("reviewapp", "0003_policy_and_spending"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="change",
            index=models.Index(fields=["store", "version"], name="reviewapp_c_store_i_95ad94_idx"),
        ),
    ]

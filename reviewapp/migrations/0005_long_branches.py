"""The commits of a branch past its thousandth leave the index to the last, so such branches are written again."""

from django.db import migrations
from django.db.models import Count


def forget_commits(apps, schema_editor):  # type: ignore[no-untyped-def]
    dreams = apps.get_model("reviewapp", "Dream").objects
    long = dreams.annotate(size=Count("changes")).filter(size__gt=1000)
    dreams.filter(pk__in=list(long.values_list("pk", flat=True))).update(commit="")


class Migration(migrations.Migration):
    dependencies = [("reviewapp", "0004_listing_indexes")]

    operations = [migrations.RunPython(forget_commits, migrations.RunPython.noop)]

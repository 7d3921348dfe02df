from django.db import migrations
from django.db.models import Q


def forget_commits(apps, schema_editor):  # type: ignore[no-untyped-def]
    """Topics have lost their stock descriptions, and skills are laid out anew, so Git is built afresh."""
    stores = set()
    for app, model, page in (("reviewapp", "Change", "page"), ("memoryapp", "PageRevision", "path")):
        is_topic = Q(**{f"{page}__startswith": "knowledge/"}) | Q(**{f"{page}__startswith": "skills/"})
        stores |= set(apps.get_model(app, model).objects.filter(is_topic).values_list("store_id", flat=True))
    for app, model in (("memoryapp", "Version"), ("reviewapp", "Dream")):
        apps.get_model(app, model).objects.filter(store__in=stores).update(commit="")


class Migration(migrations.Migration):
    dependencies = [("reviewapp", "0014_reading_groups")]

    operations = [migrations.RunPython(forget_commits, migrations.RunPython.noop)]

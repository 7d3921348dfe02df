"""No removal is of low risk any longer, and a skill whose text is live to Claude Code is rendered differently."""

import re

from django.db import migrations

MAY_BE_LIVE = re.compile(r"\$(?:[0-9]|ARGUMENTS|\{CLAUDE_)|!`|`!|@")


def raise_risk_of_removals(apps, schema_editor):  # type: ignore[no-untyped-def]
    changes = apps.get_model("reviewapp", "Change").objects
    changes.filter(op="expire", state="pending", risk="low").update(risk="high")


def forget_commits(apps, schema_editor):  # type: ignore[no-untyped-def]
    """Only in the stores that have such a skill, so that the others keep their SHAs."""
    stores = set()
    for app, model, page in (
        ("memoryapp", "EntryRevision", "page"),
        ("reviewapp", "Change", "page"),
        ("memoryapp", "PageRevision", "path"),
    ):
        rows = apps.get_model(app, model).objects.filter(**{f"{page}__startswith": "skills/"})
        stores |= {row["store_id"] for row in rows.values().iterator() if MAY_BE_LIVE.search(str(row))}
    for app, model in (("memoryapp", "Version"), ("reviewapp", "Dream")):
        apps.get_model(app, model).objects.filter(store__in=stores).update(commit="")


class Migration(migrations.Migration):
    dependencies = [("reviewapp", "0006_private_rejections")]

    operations = [
        migrations.RunPython(raise_risk_of_removals, migrations.RunPython.noop),
        migrations.RunPython(forget_commits, migrations.RunPython.noop),
    ]

from django.db import migrations

DISPLACES = "It took the place of an earlier claim that nobody had decided on."


def rate(apps, schema_editor):  # type: ignore[no-untyped-def]
    """Pending changes that were folded over other values are retirements, and show the changes that they displaced."""
    changes = apps.get_model("reviewapp", "Change").objects
    for change in changes.filter(state="pending", op__in=("add", "supersede", "conflict")).exclude(overtaken=[]):
        behind = changes.filter(replaced_by=change, state="replaced", text__in=[text for text, *_ in change.overtaken])
        behind.update(is_displaced=True)
        if change.risk != "quarantined" and DISPLACES not in change.risk_reason:
            changes.filter(pk=change.pk).update(risk="high", risk_reason=f"{change.risk_reason} {DISPLACES}".strip())


class Migration(migrations.Migration):
    dependencies = [("reviewapp", "0016_rivals_and_displaced_claims")]

    operations = [migrations.RunPython(rate, migrations.RunPython.noop)]

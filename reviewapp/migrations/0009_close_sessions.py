from collections.abc import Iterator
from typing import Any

from django.db import migrations
from django.db.models import Exists, OuterRef

OWN_WORDS = ("console", "suggestion", "feedback")  # formats that have no summary or passage


def close_sessions(apps: Any, schema_editor: Any) -> None:
    """Closes the sessions whose claims were taken back before there were closures."""
    sessions = apps.get_model("memoryapp", "Source").objects.filter(is_incognito=False).exclude(format__in=OWN_WORDS)
    known, closure = set(sessions.values_list("pk", flat=True)), apps.get_model("memoryapp", "Closure")
    rows = [closure(source_id=pk, cause=cause, cause_id=by) for pk, cause, by in set(_causes(apps)) if pk in known]
    closure.objects.bulk_create(rows, ignore_conflicts=True)


def _causes(apps: Any) -> Iterator[tuple[int, str, int]]:
    claims = apps.get_model("memoryapp", "EntryRevision").objects.exclude(kind="session")
    forgotten = claims.filter(valid_to=None, status="forgotten").values("entry")
    for source, entry in claims.filter(entry__in=forgotten).values_list("evidence__source", "entry"):
        yield source, "forgotten", entry

    edits = apps.get_model("memoryapp", "Version").objects.filter(store=OuterRef("store"), cause="edit")
    following = claims.filter(entry=OuterRef("entry"), valid_from=OuterRef("valid_to")).exclude(text=OuterRef("text"))
    corrected = claims.filter(Exists(following), Exists(edits.filter(number=OuterRef("valid_to"))))
    for source, version in corrected.values_list("evidence__source", "valid_to"):
        yield source, "corrected", version

    changes = apps.get_model("reviewapp", "Change").objects
    reworded = changes.exclude(edited_text="").exclude(op="record")
    for cause, rows in (("private", changes.filter(is_private=True)), ("reworded", reworded)):
        yield from ((source, cause, pk) for source, pk in rows.values_list("evidence__source", "pk"))

    # Nothing says any more where erased words stood, except their masks.
    erasing = apps.get_model("memoryapp", "Erasure").objects.exclude(kind="exclusion").values("store")
    masked = apps.get_model("memoryapp", "Turn").objects.filter(source__store__in=erasing, text__contains="███")
    for source, number in masked.filter(role__in=("human", "document", "agent")).values_list("source", "number"):
        yield source, "masked", number


class Migration(migrations.Migration):
    dependencies = [("reviewapp", "0008_change_about"), ("memoryapp", "0011_closures")]

    operations = [migrations.RunPython(close_sessions, migrations.RunPython.noop)]

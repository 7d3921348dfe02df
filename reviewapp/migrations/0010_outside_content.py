"""Fetched pages, attachments and agents' own files were stored with a tool's or a person's trust."""

from pathlib import Path
from typing import Any

from django.db import migrations
from django.db.models import Exists, OuterRef

from memoryapp.core.transcripts import Turn
from memoryapp.readers.network import fetched_turns
from memoryapp.readers.origins import Origin

REASON = "It rests on outside content, which anyone could have written."
BATCH = 500


def mark_outside_content(apps: Any, _: Any) -> None:
    """A turn keeps its digest, so the session is known when it is sent again."""
    turns, changes = apps.get_model("memoryapp", "Turn").objects, apps.get_model("reviewapp", "Change").objects
    evidence = apps.get_model("memoryapp", "Evidence").objects
    for source, format, path in list(apps.get_model("memoryapp", "Source").objects.values_list("pk", "format", "path")):
        rows = turns.filter(source=source).order_by("number")
        if format == "document":
            numbers = list(rows.filter(role="document").values_list("number", flat=True)) if _is_foreign(path) else []
        else:
            stored = list(rows.values_list("number", "role", "text", "tool", "call_id"))
            read = [Turn(role, text, tool=tool, call_id=call_id) for _, role, text, tool, call_id in stored]
            numbers = [stored[index][0] for index in fetched_turns(read)]
        for at in range(0, len(numbers), BATCH):
            batch = numbers[at : at + BATCH]
            rows.filter(number__in=batch).update(role="outside")
            quoting = evidence.filter(source=source, turn__in=batch, changes=OuterRef("pk"))
            changes.filter(Exists(quoting), state="pending").update(risk="quarantined", risk_reason=REASON)


def _is_foreign(path: str) -> bool:
    if path.lower().endswith(".zip"):  # its members' names were not kept
        return False
    origin = Origin.of(path, Path(path) if Path(path).is_absolute() else None)
    return origin.is_attachment or origin.is_in_export or origin.is_tool_output or origin.is_agents_own({})


class Migration(migrations.Migration):
    dependencies = [("reviewapp", "0009_close_sessions")]

    operations = [migrations.RunPython(mark_outside_content, migrations.RunPython.noop)]

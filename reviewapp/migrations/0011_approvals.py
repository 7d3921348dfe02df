from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def replay_versions(apps: Any, schema_editor: Any) -> None:
    """Finds when each approval was in force. `reviewapp.review.reconciling` then marks the changes to match."""
    Approval = apps.get_model("reviewapp", "Approval")
    for store in apps.get_model("memoryapp", "Store").objects.all():
        Approval.objects.bulk_create(
            Approval(store=store, change_id=change, version=version, valid_from=first, valid_to=end)
            for change, version, first, end in _spans(store)
        )


def _spans(store: Any) -> list[tuple[int, int, int, int | None]]:
    entry_of = dict(store.changes.values_list("pk", "entry"))
    ended: list[tuple[int, int, int, int]] = []
    in_force: dict[int, tuple[int, int]] = {}  # by change, the approving version and the first in which it holds
    versions = store.versions.order_by("number").values_list("number", "cause", "cause_id", "change_ids")
    for number, cause, cause_id, change_ids in versions:
        wanted: dict[int, int | None] = {}
        if cause == "rollback":
            then = {pk: version for pk, version, first, end in ended if first <= cause_id < end}
            then |= {pk: version for pk, (version, first) in in_force.items() if first <= cause_id}
            present, left_alone = _outcome(store, number, cause_id)
            touched = (pk for pk in {*then, *in_force} if entry_of[pk] not in left_alone)
            wanted = {pk: then.get(pk) if entry_of[pk] in present else None for pk in touched}
        elif cause == "decision":
            wanted = {pk: number for pk in change_ids if pk in entry_of}
        elif cause in ("undo", "revert_change", "revert_dream"):
            revisions = store.entryrevisions
            left = revisions.filter(valid_to=number).exclude(
                entry__in=revisions.filter(valid_from=number).values("entry")
            )
            on_those = store.changes.filter(entry__in=left.values("entry")).values_list("pk", flat=True)
            wanted = dict.fromkeys([*change_ids, *on_those])
        for pk, version in wanted.items():
            if pk in in_force and in_force[pk][0] != version:
                ended.append((pk, *in_force.pop(pk), number))
            if version and pk not in in_force:
                in_force[pk] = (version, number)
    # Undoing an approval that had no effect left made no version.
    for pk in store.changes.exclude(state="approved").values_list("pk", flat=True):
        if pk in in_force and in_force[pk][0] == in_force[pk][1]:
            ended.append((pk, *in_force.pop(pk), store.version))
    return [*ended, *((pk, *span, None) for pk, span in in_force.items())]


def _outcome(store: Any, rollback: int, target: int) -> tuple[set[int], set[int]]:
    """The entries in memory after a rollback, and those of them that it had to leave as they were."""

    def held_in(number: int) -> Any:
        return store.entryrevisions.filter(
            models.Q(valid_to=None) | models.Q(valid_to__gt=number), valid_from__lte=number
        )

    wanted = dict(held_in(target).values_list("entry", "text"))
    after = list(held_in(rollback).values_list("entry", "text", "status", "valid_from"))
    left_alone = {
        entry
        for entry, text, status, first in after
        if first < rollback and (status == "forgotten" or text != wanted.get(entry))
    }
    return {entry for entry, *_ in after}, left_alone


class Migration(migrations.Migration):
    dependencies = [
        ("memoryapp", "0013_speaker_links"),
        ("reviewapp", "0010_outside_content"),
    ]

    operations = [
        migrations.AddField(
            model_name="change",
            name="reverted_in",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AlterField(
            model_name="change",
            name="state",
            field=models.CharField(
                choices=[
                    ("pending", "Pending"),
                    ("approved", "Approved"),
                    ("rejected", "Rejected"),
                    ("reverted", "Reverted"),
                    ("outdated", "Outdated"),
                    ("replaced", "Replaced"),
                ],
                default="pending",
                max_length=16,
            ),
        ),
        migrations.CreateModel(
            name="Approval",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("version", models.PositiveIntegerField()),
                ("valid_from", models.PositiveIntegerField()),
                ("valid_to", models.PositiveIntegerField(null=True)),
                (
                    "change",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="approvals", to="reviewapp.change"
                    ),
                ),
                (
                    "store",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="approvals", to="memoryapp.store"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["store", "valid_from"], name="reviewapp_a_store_i_a34617_idx"),
                    models.Index(fields=["store", "valid_to"], name="reviewapp_a_store_i_2ae371_idx"),
                ],
            },
        ),
        migrations.RunPython(replay_versions, migrations.RunPython.noop),
    ]

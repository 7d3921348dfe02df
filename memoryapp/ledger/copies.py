"""Exported folders and hosted stores. A restored store must know them all, or its erasures would miss some."""

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import OPERATOR
from memoryapp.ledger.base import Json, Part, Restored, last_events
from memoryapp.models import Hosted, Mirror, Store
from memoryapp.serving.export import adopt_pages
from memoryapp.serving.profiles import find_profile

MIRROR_EVENTS = ("mirror.started", "mirror.stopped")
HOSTED_EVENTS = ("hosted.followed", "hosted.stopped", "store.pushed")


def write_folders(store: Store) -> Json:
    mirrors = list(Mirror.objects.filter(export__store=store).select_related("export", "profile").order_by("pk"))
    events = last_events(store, "export", *MIRROR_EVENTS)
    return {
        "paths": list(store.exports.order_by("pk").values_list("path", flat=True)),
        "mirrors": [
            {"path": mirror.export.path, "profile": mirror.profile.name, "follows": mirror.follows}
            | {"event": events.get(mirror.export_id)}
            for mirror in mirrors
        ],
    }


def apply_folders(restored: Restored, written: Json) -> None:
    store = restored.store
    if restored.leaves_copies:
        return
    exports = {path: store.exports.get_or_create(path=path)[0] for path in written["paths"]}
    for mirror in restored.news(written["mirrors"], *MIRROR_EVENTS):
        export, profile = exports[mirror["path"]], find_profile(store, mirror["profile"]).profile
        state = {"profile": profile, "follows": mirror["follows"]}
        if not Mirror.objects.filter(export=export, **state).exists():
            Mirror.objects.update_or_create(export=export, defaults=state)
            action = "mirror.started" if mirror["follows"] else "mirror.stopped"
            record_event(store, action, actor=OPERATOR, export=export.pk, profile=profile.pk)
    adopt_pages(store)


def write_hosted(store: Store) -> list[Json]:
    events = last_events(store, "hosted", *HOSTED_EVENTS)
    return [
        {"direction": row.direction, "id": row.remote_id, "profile": row.profile and row.profile.name}
        | {"follows": row.follows, "event": events.get(row.pk)}
        for row in store.hosted.select_related("profile").order_by("pk")
    ]


def apply_hosted(restored: Restored, written: list[Json]) -> None:
    """Notes the ledger's hosted stores. One that is new here is only cleared, and not followed."""
    store = restored.store
    if restored.leaves_copies:
        return
    for hosted in restored.news(written, *HOSTED_EVENTS):
        which = {"direction": hosted["direction"], "remote_id": hosted["id"]}
        if hosted["direction"] == Hosted.Direction.PUSH:
            profile = hosted["profile"] and find_profile(store, hosted["profile"]).profile
            store.hosted.update_or_create(defaults={"profile": profile}, **which)
        if not hosted["follows"] and (row := store.hosted.filter(follows=True, **which).first()):
            store.hosted.filter(pk=row.pk).update(follows=False)
            record_event(store, "hosted.stopped", actor=OPERATOR, hosted=row.pk)


PARTS = [Part("folders", write_folders, apply_folders), Part("hosted", write_hosted, apply_hosted)]

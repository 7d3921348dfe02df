"""The approved wiki as a folder of read-only files: written once, or kept in step with main as a mirror."""

import os
from contextlib import suppress
from pathlib import Path

from django.db import transaction
from django.db.models import QuerySet

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import WORKER, Actor, Right, require
from memoryapp.core.errors import DreamdeskError, NotFound, describe
from memoryapp.core.transcripts import MEMORY_MARKER
from memoryapp.db.locks import exclusive
from memoryapp.models import Export, Mirror, Store
from memoryapp.serving import atomic_folder
from memoryapp.serving.profiles import DEFAULT, find_profile, scope_of
from memoryapp.serving.served_pages import ServedPages, served_stamp
from memoryapp.serving.visibility import EVERYTHING, Scope


def export(store: Store, folder: Path, *, actor: Actor) -> list[str]:
    """Replaces the folder whole, and returns the files' names."""
    return _export(store, folder, actor, None)


def start_mirror(store: Store, folder: Path, *, actor: Actor, profile: str = DEFAULT) -> list[str]:
    return _export(store, folder, actor, profile)


def stop_mirror(store: Store, folder: Path, *, actor: Actor) -> None:
    """Stops keeping a folder in step. Its files stay, as an export's do."""
    require(actor, store, Right.MANAGE)
    with exclusive(f"export-{store.pk}"), transaction.atomic():
        mirror = mirrors(store).filter(export__path=str(folder.resolve())).first()
        if mirror is None:
            raise NotFound(f"{folder} is no mirror of {store.name}. `dreamdesk mirror` lists them.")
        record_event(store, "mirror.stopped", actor=actor, export=mirror.export_id)
        mirrors(store).filter(pk=mirror.pk).update(follows=False, error="")


def mirrors(store: Store) -> QuerySet[Mirror]:
    return Mirror.objects.filter(export__store=store, follows=True).select_related("export", "profile").order_by("pk")


def stale_mirrors(store: Store) -> list[Mirror]:
    return [mirror for mirror in mirrors(store) if mirror.stamp != _stamp(store, mirror)]


def refresh(store: Store) -> None:
    """Brings the mirrors up to date. One that fails keeps its error, and is tried again at the next change or night."""
    if not mirrors(store).exists():
        return
    with exclusive(f"export-{store.pk}"):
        for mirror in stale_mirrors(store):
            stamp, problem = _stamp(store, mirror), ""
            try:
                if foreign := _rewrite(store, mirror.export, WORKER):
                    problem = f"It holds {len(foreign)} of someone else's files, so it is updated file by file."
            except OSError as error:
                problem = f"It cannot be written: {error.strerror}."
            Mirror.objects.filter(pk=mirror.pk).update(stamp=stamp, error=problem)


def rewrite_all(store: Store) -> None:
    """Brings every folder that is still there up to date, mirror or not, as an erasure needs."""
    problems = []
    with exclusive(f"export-{store.pk}"):
        for row in store.exports.order_by("pk"):
            try:
                if Path(row.path).exists():
                    _rewrite(store, row, WORKER)
            except OSError as error:
                problems.append(describe(error))
    if problems:
        raise DreamdeskError(" ".join(problems))


def adopt_pages(store: Store) -> None:
    """Adopts the pages written since a backup, which after its restore would seem foreign and outlast erasures."""
    for row in store.exports.all():
        folder = Path(row.path)
        with suppress(OSError):  # the next rewrite reports it
            marked, _ = atomic_folder.survey(folder, lambda _, text: MEMORY_MARKER in text)
            ours = [name for name in marked if not (folder / name).stat().st_mode & 0o222]
            others = Export.objects.exclude(pk=row.pk).filter(path__startswith=row.path).values_list("path", flat=True)
            ours = [name for name in ours if not any(map((folder / name).is_relative_to, others))]
            row.digests += [store.digest(name, marked[name]) for name in ours]
            row.save(update_fields=["digests"])
    mirrors(store).update(stamp="")


def _export(store: Store, folder: Path, actor: Actor, profile: str | None) -> list[str]:
    require(actor, store, Right.MANAGE)
    folder = folder.resolve()
    if folder.exists() and not folder.is_dir():
        raise DreamdeskError(f"{folder} is a file. Name a new or empty folder.")
    if Path.cwd().is_relative_to(folder):
        raise DreamdeskError(f"An export replaces {folder} whole, so it cannot be run from inside it. Step out first.")
    if not _can_swap(folder):
        raise DreamdeskError(
            f"An export replaces {folder} whole, so {folder.parent} must be writable. Name a subfolder."
        )
    with exclusive(f"export-{store.pk}"):
        row = store.exports.filter(path=folder).first() or Export(store=store, path=str(folder))
        if foreign := _survey(store, row)[1]:
            raise DreamdeskError(
                f"{folder} holds {foreign[0]}, which this store's export did not write. "
                "Move it, or name an empty folder."
            )
        with transaction.atomic():
            row.save()
            if profile is not None:
                kept = {"profile": find_profile(store, profile).profile, "follows": True, "stamp": "", "error": ""}
                mirror, _ = Mirror.objects.update_or_create(export=row, defaults=kept)
                record_event(store, "mirror.started", actor=actor, export=row.pk, profile=mirror.profile_id)
        _rewrite(store, row, actor, is_asked_for=True)
        return sorted(_survey(store, row)[0])


def _rewrite(store: Store, row: Export, actor: Actor, *, is_asked_for: bool = False) -> list[str]:
    """Rewrites a folder, and returns the names of its foreign files, which must not keep forgotten words there."""
    folder = Path(row.path)
    store.refresh_from_db(fields=["version"])
    ours, foreign = _survey(store, row)
    if not (ours or is_asked_for) and _is_taken_over(row, holds_files=bool(foreign)):
        return foreign
    files = ServedPages(store, _scope(store, row), history=True).files()
    if ours == files and folder.is_dir() and not is_asked_for:
        return foreign
    digests = [store.digest(name, text) for name, text in files.items()]
    with transaction.atomic():
        # Both sets count as ours until the swap is done, in case of a crash on either side of it.
        store.exports.filter(pk=row.pk).update(digests=[*row.digests, *digests])
        record_event(store, "store.exported", actor=actor, export=row.pk, version=store.version)
    if foreign or not _can_swap(folder):
        atomic_folder.update_in_place(folder, files, ours, foreign)
    else:
        atomic_folder.swap_in(folder, files)
    row.digests = digests
    store.exports.filter(pk=row.pk).update(digests=digests)
    return foreign


def _is_taken_over(row: Export, *, holds_files: bool) -> bool:
    """Tells whether a folder with none of its pages is now another store's. An empty one is the later comer's."""
    rivals = Export.objects.exclude(store=row.store_id).filter(path=row.path)
    return (rivals if holds_files else rivals.filter(pk__gt=row.pk)).exists()


def _survey(store: Store, row: Export) -> tuple[dict[str, str], list[str]]:
    written = set(row.digests)
    return atomic_folder.survey(Path(row.path), lambda name, text: store.digest(name, text) in written)


def _can_swap(folder: Path) -> bool:
    return not folder.parent.exists() or os.access(folder.parent, os.W_OK)


def _scope(store: Store, row: Export) -> Scope:
    """Returns the folder's scope. One that was once kept to a profile is never widened by a later rewrite."""
    mirror = Mirror.objects.filter(export=row).select_related("profile").first()
    return scope_of(find_profile(store, mirror.profile.name)) if mirror else EVERYTHING


def _stamp(store: Store, mirror: Mirror) -> str:
    return served_stamp(store, find_profile(store, mirror.profile.name).pk)

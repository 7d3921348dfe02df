"""Folders that a store reads by itself before each night's dream."""

import os
from contextlib import suppress
from functools import partial
from pathlib import Path

from django.conf import settings
from django.db import transaction

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import Actor, Right, require
from memoryapp.core.errors import DreamdeskError, Forbidden, NotFound
from memoryapp.ingest.files import Ingestion
from memoryapp.ingest.report import Problem, Report
from memoryapp.models import Store
from memoryapp.privacy.typed_text import clean


def open_roots(store: Store) -> list[Path]:
    """Returns the roots under which the operator lets this store's owners have folders watched."""
    return [Path(root.replace("{store}", store.name)) for root in settings.CONFIG.watch_roots]


def is_open(store: Store, path: Path) -> bool:
    """Tells whether a path really leads into an open root, so that no link or `..` is a way out."""
    real = Path(os.path.realpath(path))
    return any(map(real.is_relative_to, open_roots(store))) and not real.is_relative_to(settings.HOME)


@transaction.atomic
def watch(store: Store, folder: Path, *, actor: Actor, project: str = "") -> None:
    require(actor, store, Right.MANAGE)
    # Before anything that tells whether the folder exists.
    if not (actor.owns_all or is_open(store, folder)):
        roots = " or ".join(map(str, open_roots(store)))
        remedy = f"Choose one under {roots}." if roots else "The setting watch_roots lets owners choose some."
        raise Forbidden(f"Only the operator can open that folder of this machine to a store. {remedy}")
    if not os.path.isdir(folder):  # noqa: PTH112 - Path.is_dir raises where a parent cannot be entered
        raise DreamdeskError(f"{folder} is not a folder. Name one that exists.")
    fields = {"project": clean(store, project), "is_confined": not actor.owns_all}
    watched, _ = store.watched_folders.update_or_create(path=str(folder.resolve()), defaults=fields)
    record_event(store, "folder.watched", actor=actor, folder=watched.pk)


@transaction.atomic
def unwatch(store: Store, folder: Path, *, actor: Actor) -> None:
    require(actor, store, Right.MANAGE)
    watched = store.watched_folders.filter(path__in=[str(folder), os.path.realpath(folder)]).first()
    if watched is None:
        raise NotFound(f"{store.name} does not watch {folder}. `dreamdesk watch` lists its folders.")
    record_event(store, "folder.unwatched", actor=actor, folder=watched.pk)
    watched.delete()


def read_watched_folders(store: Store, *, actor: Actor) -> Report:
    """Ingests the files that are new or have changed."""
    report = Report()
    for folder in store.watched_folders.order_by("path"):
        if folder.is_confined and not is_open(store, Path(folder.path)):
            report.errors.append(Problem(folder.path, "It now lies outside the operator's watch_roots."))
            continue
        ingestion = Ingestion(store, actor, project=folder.project, report=report)
        stamps = dict(folder.files.values_list("path_digest", "stamp"))
        for path in ingestion.files_in(Path(folder.path), partial(is_open, store) if folder.is_confined else None):
            digest, stamp = store.digest(str(path)), ""
            # Taken before reading, so that a line written meanwhile is read next time.
            with suppress(OSError):  # reading it reports the cause
                status = path.stat()
                stamp = f"{status.st_size} {status.st_mtime_ns}"
            if stamps.get(digest) != stamp and ingestion.add_file(path, was_named=False):
                folder.files.update_or_create(path_digest=digest, defaults={"stamp": stamp})
    return report

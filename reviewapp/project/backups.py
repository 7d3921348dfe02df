"""A backup is a zip of the database, the settings and the ledger. Git is built afresh from it."""

import json
import shutil
import zipfile
import zlib
from contextlib import AbstractContextManager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import transaction

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import OPERATOR
from memoryapp.core.errors import DreamdeskError
from memoryapp.db.jobs import take_over
from memoryapp.db.scratch_folders import clear_abandoned, scratch_folder
from memoryapp.erasure.finishing import finish
from memoryapp.ingest.staging import discard_staged
from memoryapp.ledger import document
from memoryapp.models import Export, Hosted, Job, Membership, SignInLink, Source, Store, WatchedFolder
from memoryapp.models.agents import Token
from memoryapp.serving.export import adopt_pages, rewrite_all
from reviewapp.erasure.ledger_parts import ALL_PARTS
from reviewapp.installation.config import without_servers
from reviewapp.installation.services import SQLITE_FILE
from reviewapp.models.policy import Digest
from reviewapp.project import snapshots
from reviewapp.repository.projection import project

FORMAT = b"dreamdesk-backup-1"  # the zip's comment
SETTINGS = ("config.toml", "prices.toml", "secret.key")
LEDGER = "ledger.json"


def back_up(file: Path) -> Path | None:
    """Writes a backup, over an earlier one only once it is whole. Returns where that was kept, if it was."""
    _require_outside(file)
    clear_abandoned()
    if file.exists():
        _opened(file).close()
    with _scratch_beside(file) as folder:
        for store in Store.objects.all():  # beforehand, so that no copy is made without a record
            record_event(store, "backup.made", actor=OPERATOR)
        snapshots.take(folder)
        with zipfile.ZipFile(folder / "backup", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.comment = FORMAT
            archive.write(folder / SQLITE_FILE, SQLITE_FILE)
            archive.writestr(LEDGER, json.dumps(document.ledger(ALL_PARTS)))
            for name in SETTINGS:
                if (settings.HOME / name).is_file():
                    archive.write(settings.HOME / name, name)
        return _replace(file, folder / "backup")


def restore(file: Path, newer_ledger: Path | None = None, *, is_drill: bool = False) -> int:
    """Returns how many erasures the ledger added. The rows and the ledger go in together, or not at all."""
    written = read_ledger(newer_ledger) if newer_ledger else None
    _require_empty()
    with _opened(file) as archive, scratch_folder() as folder:
        held = [name for name in SETTINGS if name in archive.namelist()]
        try:
            archive.extract(SQLITE_FILE, folder)
            files = {name: archive.read(name) for name in held}
            if "config.toml" in files:
                files["config.toml"] = without_servers(files["config.toml"])
        except (zipfile.BadZipFile, zlib.error, KeyError, EOFError):
            raise DreamdeskError(f"{file} is damaged, so nothing was restored. Use another backup.") from None
        snapshots.migrate(folder)
        with transaction.atomic():
            _require_empty()
            snapshots.load(folder)
            take_over(Job.objects.exclude(state=Job.State.WAITING))  # a dream that waited, or was paused, still does
            # Nothing records which of these have been ended or used since, so everyone signs in again.
            Session.objects.all().delete()
            SignInLink.objects.all().delete()
            for model in (Digest, Export, Hosted, WatchedFolder) if is_drill else ():
                model._default_manager.all().delete()
            for store in Store.objects.all():
                discard_staged(store)  # of an ingest that was in flight
                document.note_restore(store, **{"drill": 1} if is_drill else {})
                adopt_pages(store)
            erasures = document.apply_ledger(written, ALL_PARTS) if written else 0
            for name, content in files.items():  # before the commit, after which a second try would be refused
                if name == "secret.key" or not (settings.HOME / name).exists():
                    (settings.HOME / name).write_bytes(content)
    shutil.rmtree(settings.HOME / "repositories", ignore_errors=True)
    settle(with_folders=written is not None)
    return erasures


def settle(*, with_folders: bool = True) -> None:
    """Finishes erasures and builds Git. Without a ledger, exported folders would get back what was erased."""
    for store in Store.objects.all():
        finish(store)
        project(store)
    for store in Store.objects.all() if with_folders else ():
        rewrite_all(store)


def write_ledger(file: Path) -> Path | None:
    if file.exists() and zipfile.is_zipfile(file):
        raise DreamdeskError(f"{file} is a zip, and was left alone. Name another file for the ledger.")
    if file.exists():
        read_ledger(file)  # nothing else is overwritten
    with _scratch_beside(file) as folder:
        (folder / LEDGER).write_text(json.dumps(document.ledger(ALL_PARTS)))
        return _replace(file, folder / LEDGER)


def read_ledger(file: Path) -> dict[str, Any]:
    """Reads a ledger, or the one in a backup."""
    try:
        if zipfile.is_zipfile(file):
            with _opened(file) as archive:
                written = json.loads(archive.read(LEDGER))
        else:
            written = json.loads(file.read_bytes())
        if written["format"] == document.FORMAT:
            return dict(written)
    except (ValueError, LookupError, TypeError, zipfile.BadZipFile, zlib.error):
        pass
    raise DreamdeskError(f"{file} is not a ledger that this release reads. `dreamdesk ledger FILE` writes one.")


def _replace(file: Path, new: Path) -> Path | None:
    """Returns where the old file went, if it may be the only record of something. A timer must not destroy that."""
    aside = None
    with suppress(DreamdeskError):  # a damaged one records nothing
        if file.exists() and not document.is_outdated_by_ours(read_ledger(file)):
            aside = file.with_stem(f"{file.stem}-{datetime.fromtimestamp(file.stat().st_mtime, UTC):%Y%m%dT%H%M%S%f}")
            file.replace(aside)
    new.replace(file)
    return aside


def _opened(file: Path) -> zipfile.ZipFile:
    file.open("rb").close()  # for the system's own word on a file that is missing
    if zipfile.is_zipfile(file) and (archive := zipfile.ZipFile(file)).comment == FORMAT:
        return archive
    raise DreamdeskError(f"{file} is not a whole backup that this release reads, and was left alone.")


def _require_empty() -> None:
    """Refuses an installation that holds data. A store alone does not count, since any command makes one."""
    if any(model._default_manager.exists() for model in (Source, Membership, Token)):
        raise DreamdeskError("This installation holds data. Restore into an empty DREAMDESK_HOME and database.")


def _require_outside(file: Path) -> None:
    if file.resolve().is_relative_to(settings.HOME):
        raise DreamdeskError("A backup would keep erased text in the data folder. Name a file outside it.")


def _scratch_beside(file: Path) -> AbstractContextManager[Path]:
    """Returns a scratch folder on the file's own disk, so that a rename can put the new one in its place."""
    if not file.parent.is_dir():
        raise DreamdeskError(f"There is no folder {file.parent}. Make it, or name another.")
    return scratch_folder(file.with_name(f".{file.name}.partial"))

"""Folders that hold a copy of the database while a backup or a restore runs.

Each lies in the data folder's `scratch`, or has a link there, and its user holds a lock. So what a killed command
leaves can be found and told from work in progress, and the next command or erasure deletes it.
"""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from filelock import BaseFileLock, Timeout

from memoryapp.db.locks import exclusive


@contextmanager
def scratch_folder(at: Path | None = None) -> Iterator[Path]:
    """Yields an empty folder, in the data folder unless `at` names another place, and deletes it afterwards."""
    entry = Path(settings.HOME, "scratch", hashlib.sha256(os.fsencode(at.resolve())).hexdigest()[:16] if at else "own")
    entry.parent.mkdir(parents=True, exist_ok=True)
    with _lock(entry):
        if at and not entry.is_symlink():
            entry.symlink_to(at.resolve())
        folder = entry.resolve()
        try:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            yield folder
        finally:
            _delete(entry)


def clear_abandoned() -> None:
    """Deletes the folders whose command was killed."""
    for entry in Path(settings.HOME, "scratch").glob("*"):
        with suppress(Timeout), _lock(entry).acquire(blocking=False):
            _delete(entry)


def _lock(entry: Path) -> BaseFileLock:
    return exclusive(f"scratch-{entry.name}")


def _delete(entry: Path) -> None:
    folder = entry.resolve()
    shutil.rmtree(folder, ignore_errors=True)
    # The link stays while its disk is not mounted here, or the folder could not be deleted.
    if os.path.isdir(folder.parent) and not os.path.lexists(folder):  # noqa: PTH112 - Path.is_dir can raise
        entry.unlink(missing_ok=True)

"""Handing in files and folders. A bad file is reported, and the others go in."""

import io
import os
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from django.conf import settings
from django.utils import timezone

from memoryapp.access import Actor, Right, require
from memoryapp.errors import describe, outage
from memoryapp.intake import Ingested, Intake, Parcel
from memoryapp.models import Store
from memoryapp.readers import UnknownFormat, read
from memoryapp.redaction import redact
from memoryapp.selection import Selection, Survey
from memoryapp.transcripts import DOCUMENT
from memoryapp.words import printable

# Hidden names are otherwise read: .claude, .specstory and .aider.chat.history.md hold transcripts.
NEVER_WALKED = {".git", ".hg", ".svn", ".venv", "node_modules", "site-packages", "__pycache__", "__MACOSX"}
# Files up to the first size are stored together up to the second, since a transaction costs more than reading one.
SMALL_BYTES, LOT_BYTES = 1_000_000, 4_000_000


@dataclass(frozen=True)
class Problem:
    path: str
    message: str


@dataclass
class Report:
    sources: dict[int, Ingested] = field(default_factory=dict)
    errors: list[Problem] = field(default_factory=list)
    skipped: list[Problem] = field(default_factory=list)  # met in a folder, and no transcript or document
    left_out: set[str] = field(default_factory=set)  # by the selection; a keyed hash of each session

    def add(self, results: Iterable[Ingested]) -> None:
        """A session can span files; it is reported once, with the most that happened to it."""
        order = ("unchanged", "grown", "new", "incognito")
        for result in results:
            earlier = self.sources.get(result.source.pk, result)
            self.sources[result.source.pk] = Ingested(result.source, max(earlier.state, result.state, key=order.index))


@dataclass
class Lot:
    """Small files that have been read, and share no source."""

    parcels: dict[Path, Parcel] = field(default_factory=dict)
    names: set[object] = field(default_factory=set)
    size: int = 0


@dataclass
class Ingestion:
    store: Store
    actor: Actor
    incognito: bool = False
    project: str = ""
    report: Report = field(default_factory=Report)
    on_file: Callable[[str], None] | None = None
    selection: Selection = field(default_factory=Selection)
    survey: Survey | None = None  # with one, sessions are counted in it and nothing is stored
    _lot: Lot = field(default_factory=Lot, init=False)

    def __post_init__(self) -> None:
        require(self.actor, self.store, Right.INGEST)

    @cached_property
    def _roots(self) -> dict[str, str]:
        return self.store.sources.roots()

    def add(self, path: Path) -> None:
        self.add_all([path])

    def add_all(self, paths: Iterable[Path]) -> None:
        for path in paths:
            is_folder = os.path.isdir(path)  # noqa: PTH112 - Path.is_dir raises where a parent cannot be entered
            for file in self.files_in(path) if is_folder else [path]:
                self.add_file(file, was_named=not is_folder, may_wait=self.survey is None)
        self._store_lot()

    def files_in(self, folder: Path) -> Iterator[Path]:
        """A folder's files come before its subfolders', and so a session before its subagents."""

        def unreadable(error: OSError) -> None:
            self.report.errors.append(_problem(Path(error.filename), error))

        for parent, folders, names in os.walk(folder, onerror=unreadable):
            wanted = (name for name in folders if name not in NEVER_WALKED)
            folders[:] = sorted(name for name in wanted if Path(parent, name).resolve() != settings.HOME)
            paths = (Path(parent, name) for name in sorted(names))
            yield from (path for path in paths if not (path.is_fifo() or path.is_socket()))

    def add_file(self, path: Path, *, was_named: bool, may_wait: bool = False) -> bool:
        """Returns whether the file is dealt with; one with an error should be tried again."""
        name = printable(path.name)
        if self.on_file:
            self.on_file(name)
        try:
            with path.open("rb") as file:
                stream = file if file.seekable() else io.BytesIO(file.read())
                date = min(datetime.fromtimestamp(os.fstat(file.fileno()).st_mtime, UTC), timezone.now())
                parcel = Parcel(printable(str(path.absolute())), date, path.resolve(), read(stream, name))
                if may_wait and (size := stream.seek(0, io.SEEK_END)) <= SMALL_BYTES and not zipfile.is_zipfile(stream):
                    self._add_to_lot(path, parcel, size)
                else:
                    self._store_lot()
                    self._take(parcel)
        except Exception as error:  # even a bug that one file brings out must not stop the others
            passed_over = isinstance(error, UnknownFormat) and not was_named
            (self.report.skipped if passed_over else self.report.errors).append(_fault_of(path, error))
            return passed_over
        return True

    def add_stream(self, stream: BinaryIO, name: str = "") -> bool:
        """An upload or a request's body. Returns whether it went in."""
        name = printable(name)
        try:
            stream = stream if stream.seekable() else io.BytesIO(stream.read())
            self._take(Parcel(name, timezone.now(), None, read(stream, Path(name).name)))
        except Exception as error:
            self.report.errors.append(_fault_of(name, error))
            return False
        return True

    def _add_to_lot(self, path: Path, parcel: Parcel, size: int) -> None:
        found = list(parcel.found)
        # Two that differ in this are two sources. Any document may be another's earlier wording.
        names = {(each.format, each.external_id or (each.format != DOCUMENT and each.started_at)) for each in found}
        if self._lot.size + size > LOT_BYTES or not self._lot.names.isdisjoint(names) or path in self._lot.parcels:
            self._store_lot()
        self._lot.parcels[path] = parcel._replace(found=found)
        self._lot.names |= names
        self._lot.size += size

    def _store_lot(self) -> None:
        paths, parcels, self._lot = list(self._lot.parcels), list(self._lot.parcels.values()), Lot()
        done, most = 0, len(parcels)
        while done < len(parcels):
            try:
                done += self._take(*parcels[done : done + most])
            except Exception as error:
                problem = _fault_of(paths[done], error)
                if most == 1:
                    self.report.errors.append(problem)
                    done += 1
                most = 1  # to find the file that is at fault

    def _take(self, first: Parcel, *others: Parcel) -> int:
        """Returns how many of them it has stored."""
        choices = (self.incognito, self.project, self.selection, self.report.left_out, self._roots)
        intake = Intake(self.store, self.actor, first.file_name, first.file_date, first.path, *choices)
        if self.survey is None:
            self.report.add(intake.take_all([first, *others]))
        else:
            intake.survey(first.found, self.survey)
        return intake.taken


def ingest(store: Store, paths: Iterable[Path], *, actor: Actor, incognito: bool = False, project: str = "") -> Report:
    ingestion = Ingestion(store, actor, incognito, project)
    ingestion.add_all(paths)
    return ingestion.report


def _fault_of(path: Path | str, error: Exception) -> Problem:
    """Raises an outage again, since that is no fault of the file's."""
    if outage(error):
        raise error
    return _problem(path, error)


def _problem(path: Path | str, error: Exception) -> Problem:
    message = f"It cannot be read: {error.strerror}." if isinstance(error, OSError) else describe(error)
    return Problem(redact(printable(str(path))), redact(message))

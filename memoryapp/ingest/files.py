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

from django.utils import timezone

from memoryapp.access.permissions import Actor, Right, require
from memoryapp.core.errors import describe, outage
from memoryapp.core.text import storable
from memoryapp.ingest.arrivals import Door, Parcel
from memoryapp.ingest.filters import Selection, Survey
from memoryapp.ingest.folder_walk import walk
from memoryapp.ingest.report import Problem, Report
from memoryapp.ingest.transaction import Intake
from memoryapp.models import Store
from memoryapp.readers import read
from memoryapp.readers.contract import Skip, UnknownFormat
from memoryapp.redaction import redact

# Files up to the first size are stored together up to the second, since a transaction costs more than reading one.
SMALL_BYTES, LOT_BYTES = 1_000_000, 4_000_000


@dataclass
class File:
    name: str  # as the sender gave it
    parcel: Parcel
    skips: list[Skip]  # complete once its transcripts have been read


@dataclass
class Lot:
    """Small files that have been read, and share no id and no path."""

    files: list[File] = field(default_factory=list)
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
    def door(self) -> Door:
        project = storable(self.project).strip()
        left_out, paused_notes = self.report.left_out, self.report.paused_notes  # the door fills them in
        return Door(self.store, self.actor, self.incognito, project, self.selection, left_out, paused_notes)

    def add_all(self, paths: Iterable[Path]) -> None:
        for path in paths:
            is_folder = os.path.isdir(path)  # noqa: PTH112 - Path.is_dir raises where a parent cannot be entered
            for file in self.files_in(path) if is_folder else [path]:
                self.add_file(file, was_named=not is_folder, may_wait=self.survey is None)
        self._store_lot()

    def files_in(self, folder: Path, is_open: Callable[[Path], bool] | None = None) -> Iterator[Path]:
        """Yields the files to read, and reports what the walk passed over."""
        for found in walk(folder, is_open):
            if isinstance(found, Path):
                yield found
            else:
                problems = self.report.errors if isinstance(found.reason, OSError) else self.report.skipped
                problems.append(problem_with(found.path, found.reason))

    def add_file(self, path: Path, *, was_named: bool, may_wait: bool = False) -> bool:
        """Returns whether the file is dealt with. One with an error, or that waits for a pause to end, is not."""
        name, whole_name = storable(path.name), storable(str(path.absolute()))
        skips: list[Skip] = []
        if self.on_file:
            self.on_file(name)
        try:
            with path.open("rb") as opened:
                stream = opened if opened.seekable() else io.BytesIO(opened.read())
                date = min(datetime.fromtimestamp(os.fstat(opened.fileno()).st_mtime, UTC), timezone.now())
                real = path.resolve()
                parcel = Parcel(whole_name, date, real, read(stream, name, skips, real))
                file = File(str(path), parcel, skips)
                if may_wait and (size := stream.seek(0, io.SEEK_END)) <= SMALL_BYTES and not zipfile.is_zipfile(stream):
                    self._add_to_lot(file, size)
                else:
                    self._store_lot()
                    self._take([file])
        except Exception as error:  # even a bug that one file brings out must not stop the others
            passed_over = isinstance(error, UnknownFormat) and not was_named
            (self.report.skipped if passed_over else self.report.errors).append(_fault_of(path, error))
            return passed_over
        return whole_name not in self.report.paused_notes

    def add_stream(self, stream: BinaryIO, name: str = "", beside: Iterable[str] = ()) -> bool:
        """Hands in an upload or a request's body, and returns whether it could be read."""
        name, skips = storable(name), list[Skip]()
        try:
            stream = stream if stream.seekable() else io.BytesIO(stream.read())
            parcel = Parcel(name, timezone.now(), None, read(stream, name, skips, beside=beside))
            self._take([File(name, parcel, skips)])
        except Exception as error:
            self.report.errors.append(_fault_of(name, error))
            return False
        return True

    def _add_to_lot(self, file: File, size: int) -> None:
        found = list(file.parcel.found)
        file.parcel = file.parcel._replace(found=found)
        names = {file.parcel.path, *((copy.format, copy.external_id) for copy in found if copy.external_id)}
        if self._lot.size + size > LOT_BYTES or not self._lot.names.isdisjoint(names):
            self._store_lot()
        self._lot.files.append(file)
        self._lot.names |= names
        self._lot.size += size

    def _store_lot(self) -> None:
        files, self._lot = self._lot.files, Lot()
        done, most = 0, len(files)
        while done < len(files):
            try:
                done += self._take(files[done : done + most])
            except Exception as error:
                problem = _fault_of(files[done].name, error)
                if most == 1:
                    self.report.errors.append(problem)
                    done += 1
                most = 1  # to find the file that is at fault

    def _take(self, files: list[File]) -> int:
        """Returns how many of them it has dealt with."""
        intake = Intake(self.door)
        if self.survey is None:
            results = intake.take(file.parcel for file in files)
            self.report.add(results)
            if len(files) == 1 and {result.state for result in results} == {"incognito"}:
                # A night's report is stored, and must not name such a file.
                files[0].skips[:] = [skip for skip in files[0].skips if skip.is_error]
        else:
            intake.survey(files[0].parcel, self.survey)
        for file in files[: intake.taken]:
            for skip in file.skips:
                problems = self.report.errors if skip.is_error else self.report.skipped
                problems.append(problem_with(file.name, skip.message))
        return intake.taken


def ingest(store: Store, paths: Iterable[Path], *, actor: Actor, incognito: bool = False, project: str = "") -> Report:
    ingestion = Ingestion(store, actor, incognito, project)
    ingestion.add_all(paths)
    return ingestion.report


def _fault_of(path: Path | str, error: Exception) -> Problem:
    """Words a file's error as a problem. An outage is raised again, since that is no fault of the file's."""
    if outage(error):
        raise error
    return problem_with(path, error)


def problem_with(path: Path | str, cause: Exception | str) -> Problem:
    if isinstance(cause, Exception):
        cause = f"It cannot be read: {cause.strerror}." if isinstance(cause, OSError) else describe(cause)
    return Problem(redact(storable(str(path))), redact(storable(cause)))

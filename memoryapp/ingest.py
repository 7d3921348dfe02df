"""Handing in files and folders. A bad file is reported, and the others go in."""

import io
import os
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
from memoryapp.intake import Ingested, Intake
from memoryapp.models import Store
from memoryapp.readers import UnknownFormat, read
from memoryapp.redaction import redact
from memoryapp.selection import Selection, Survey
from memoryapp.words import printable

# Hidden names are otherwise read: .claude, .specstory and .aider.chat.history.md hold transcripts.
NEVER_WALKED = {".git", ".hg", ".svn", ".venv", "node_modules", "site-packages", "__pycache__", "__MACOSX"}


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
class Ingestion:
    store: Store
    actor: Actor
    incognito: bool = False
    project: str = ""
    report: Report = field(default_factory=Report)
    on_file: Callable[[str], None] | None = None
    selection: Selection = field(default_factory=Selection)
    survey: Survey | None = None  # with one, sessions are counted in it and nothing is stored

    def __post_init__(self) -> None:
        require(self.actor, self.store, Right.INGEST)

    @cached_property
    def _roots(self) -> dict[str, str]:
        return self.store.sources.roots()

    def add(self, path: Path) -> None:
        if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises where a parent cannot be entered
            for file in self.files_in(path):
                self.add_file(file, was_named=False)
        else:
            self.add_file(path, was_named=True)

    def files_in(self, folder: Path) -> Iterator[Path]:
        """A folder's files come before its subfolders', and so a session before its subagents."""

        def unreadable(error: OSError) -> None:
            self.report.errors.append(_problem(Path(error.filename), error))

        for parent, folders, names in os.walk(folder, onerror=unreadable):
            wanted = (name for name in folders if name not in NEVER_WALKED)
            folders[:] = sorted(name for name in wanted if Path(parent, name).resolve() != settings.HOME)
            paths = (Path(parent, name) for name in sorted(names))
            yield from (path for path in paths if not (path.is_fifo() or path.is_socket()))

    def add_file(self, path: Path, *, was_named: bool) -> bool:
        """Returns whether the file is dealt with; one with an error should be tried again."""
        name = printable(path.name)
        if self.on_file:
            self.on_file(name)
        try:
            with path.open("rb") as file:
                stream = file if file.seekable() else io.BytesIO(file.read())
                date = min(datetime.fromtimestamp(os.fstat(file.fileno()).st_mtime, UTC), timezone.now())
                self._take(stream, name, printable(str(path.absolute())), date, path.resolve())
        except Exception as error:  # even a bug that one file brings out must not stop the others
            if outage(error):  # no fault of the file's
                raise
            passed_over = isinstance(error, UnknownFormat) and not was_named
            (self.report.skipped if passed_over else self.report.errors).append(_problem(path, error))
            return passed_over
        return True

    def add_stream(self, stream: BinaryIO, name: str = "") -> bool:
        """An upload or a request's body. Returns whether it went in."""
        name = printable(name)
        try:
            stream = stream if stream.seekable() else io.BytesIO(stream.read())
            self._take(stream, Path(name).name, name, timezone.now(), None)
        except Exception as error:
            if outage(error):
                raise
            self.report.errors.append(_problem(name, error))
            return False
        return True

    def _take(self, stream: BinaryIO, name: str, full_name: str, date: datetime, path: Path | None) -> None:
        choices = (self.incognito, self.project, self.selection, self.report.left_out, self._roots)
        intake = Intake(self.store, self.actor, full_name, date, path, *choices)
        if self.survey is None:
            self.report.add(intake.take(read(stream, name)))
        else:
            intake.survey(read(stream, name), self.survey)


def ingest(store: Store, paths: Iterable[Path], *, actor: Actor, incognito: bool = False, project: str = "") -> Report:
    ingestion = Ingestion(store, actor, incognito, project)
    for path in paths:
        ingestion.add(path)
    return ingestion.report


def _problem(path: Path | str, error: Exception) -> Problem:
    message = f"It cannot be read: {error.strerror}." if isinstance(error, OSError) else describe(error)
    return Problem(redact(printable(str(path))), redact(message))

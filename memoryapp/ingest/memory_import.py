"""Importing memory from elsewhere. Its claims become sources, and the next dream proposes each as it stands."""

from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

from django.utils import timezone

from memoryapp.access.permissions import Actor
from memoryapp.core.errors import BadFile, describe
from memoryapp.core.text import storable
from memoryapp.ingest.arrivals import Parcel
from memoryapp.ingest.files import Ingestion, problem_with
from memoryapp.ingest.report import Report
from memoryapp.ingest.transaction import Intake
from memoryapp.models import Store
from memoryapp.readers.contract import UnknownFormat
from memoryapp.readers.decoding import read_text
from memoryapp.readers.formats import memory_folder

SUFFIXES = {".md", ".markdown", ".mdc", ".txt"}
LARGEST_PAGE = 5_000_000  # bytes


def import_paths(store: Store, paths: Iterable[Path], *, actor: Actor, project: str = "") -> Report:
    ingestion = Ingestion(store, actor, project=project)
    for named in paths:
        in_folder = named.is_dir()
        for path in ingestion.files_in(named) if in_folder else [named]:
            if in_folder and (path.suffix.lower() not in SUFFIXES or path.name.startswith("._")):
                continue
            try:
                if path.stat().st_size > LARGEST_PAGE:
                    raise BadFile(f"over the limit of {LARGEST_PAGE:,} bytes for a page; split it")
                with path.open("rb") as file:
                    text = read_text(file)
                date = min(datetime.fromtimestamp(path.stat().st_mtime, UTC), timezone.now())
                _take(ingestion, storable(str(path.resolve())), text, date, path.resolve())
            except (BadFile, OSError) as error:
                _note(ingestion.report, str(path), error, may_skip=in_folder)
    return ingestion.report


def import_texts(store: Store, pages: Iterable[tuple[str, str, datetime]], *, actor: Actor, project: str) -> Report:
    """Imports pages, each given as its name, its text and its date."""
    ingestion = Ingestion(store, actor, project=project)
    for name, text, date in pages:
        try:
            _take(ingestion, storable(name), text, date, None)
        except BadFile as error:
            _note(ingestion.report, name, error, may_skip=True)
    return ingestion.report


def _take(ingestion: Ingestion, name: str, text: str, date: datetime, path: Path | None) -> None:
    store, transcript = ingestion.store, memory_folder.read(text, name)
    if not (transcript.turns or transcript.incognito):
        raise UnknownFormat("it holds no claim, only links or headings")
    # Many folders have a CLAUDE.md, and an id is shown to agents where a whole path is not.
    transcript.external_id = f"{Path(name).name}@{store.digest(name)[:8]}"
    for turn in transcript.turns:
        turn.at = turn.at or transcript.started_at or date
    transcript.started_at = transcript.started_at or date
    ingestion.report.add(Intake(ingestion.door).take([Parcel(name, date, path, [transcript])]))


def _note(report: Report, name: str, error: Exception, *, may_skip: bool) -> None:
    problems = report.skipped if may_skip and isinstance(error, UnknownFormat) else report.errors
    problems.append(problem_with(name, describe(error)))

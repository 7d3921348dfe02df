"""Handing in files from a browser. They are held in memory, and only what is redacted is stored."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import BinaryIO, cast

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from memoryapp.access import Right
from memoryapp.ingest import Ingestion
from memoryapp.web import StoreRequest, store_page
from memoryapp.words import count

OUTCOMES = {"new": "new", "grown": "grown", "unchanged": "already here", "incognito": "incognito, so nothing is kept"}


@dataclass(frozen=True)
class Outcome:
    name: str
    message: str
    is_error: bool = False


@require_POST
@store_page(Right.INGEST)
def upload(request: StoreRequest) -> HttpResponse:
    outcomes = [_take(request, file) for file in request.FILES.getlist("files")] or [_nothing(request)]
    if request.get_preferred_type(["text/html", "application/json"]) == "application/json":
        return JsonResponse({"files": [asdict(outcome) for outcome in outcomes]})
    return render(request, "memory/uploaded.html", {"outcomes": outcomes})


def _take(request: StoreRequest, file: UploadedFile) -> Outcome:
    name, project = file.name or "", request.POST.get("project", "").replace("\0", "").strip()
    ingestion = Ingestion(request.store, request.actor, "incognito" in request.POST, project)
    if not ingestion.add_stream(cast(BinaryIO, file.file), name):
        return Outcome(name, " ".join(problem.message for problem in ingestion.report.errors), is_error=True)
    counts = Counter(result.state for result in ingestion.report.sources.values())
    told = [f"{count(number, 'source')}: {OUTCOMES.get(state, state)}" for state, number in counts.items()]
    return Outcome(name, "; ".join(told) or "It holds no conversation.")


def _nothing(request: StoreRequest) -> Outcome:
    """Django drops the files of a request that is too large to hold."""
    limit = settings.FILE_UPLOAD_MAX_MEMORY_SIZE
    if int(request.headers.get("Content-Length") or 0) > limit:
        return Outcome("", f"That is over {limit // 2**20} MB. Zip it, or use `dreamdesk ingest`.", is_error=True)
    return Outcome("", "No file was chosen.", is_error=True)

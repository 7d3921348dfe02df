"""Handing in files from a browser. They are held in memory, and only what is redacted is stored."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import BinaryIO, cast

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import reverse

from memoryapp.access.permissions import Right, has_say_over_source
from memoryapp.core.text import count
from memoryapp.ingest.files import Ingestion
from memoryapp.ingest.report import MOST_NAMED, Report
from memoryapp.ingest.transaction import Ingested
from memoryapp.views.middleware import StoreRequest, store_page

# The same words whether or not a colleague has handed in that session too.
OUTCOMES = {"unchanged": "already here", "incognito": "incognito, so this copy is not kept"}


@dataclass(frozen=True)
class Link:
    label: str
    url: str


@dataclass(frozen=True)
class Outcome:
    name: str
    message: str
    is_error: bool = False
    notices: list[str] = field(default_factory=list)  # with any, it is no plain success
    links: list[Link] = field(default_factory=list)
    is_kept_out: bool = False  # all that was new in it, as incognito


@store_page(Right.INGEST, "POST")
def upload(request: StoreRequest) -> HttpResponse:
    files = request.FILES.getlist("files")
    beside = [*request.POST.getlist("beside"), *(file.name or "" for file in files)]
    outcomes = [_take(request, file, beside) for file in files] or [_nothing(request)]
    if request.get_preferred_type(["text/html", "application/json"]) == "application/json":
        return JsonResponse({"files": [asdict(outcome) for outcome in outcomes]})
    return render(request, "memory/uploaded.html", {"outcomes": outcomes})


def _take(request: StoreRequest, file: UploadedFile, beside: list[str]) -> Outcome:
    name = request.POST.get("folder", "") + (file.name or "")  # Django strips the folders from a file's own name
    ingestion = Ingestion(request.store, request.actor, "incognito" in request.POST, request.POST.get("project", ""))
    report = ingestion.report
    if not ingestion.add_stream(cast(BinaryIO, file.file), name, beside):
        return Outcome(name, " ".join(problem.message for problem in report.errors), is_error=True)
    results = report.sources.values()
    counts = Counter(map(_told, results))
    told = "; ".join(f"{count(number, 'source')}: {words}" for words, number in counts.items())
    unread = [f"Not read: {problem.message}" for problem in (*report.errors, *report.skipped)]
    if len(unread) > MOST_NAMED:
        unread[MOST_NAMED:] = [f"{len(unread) - MOST_NAMED:,} more were not read. `dreamdesk ingest` lists them all."]
    notices = [*report.notices(offers_command=False), *unread]
    message = told or ("Not taken." if notices else "It holds no conversation.")
    states = {"incognito" if result.turns_kept_out and not result.is_change else result.state for result in results}
    is_kept_out = states - {"unchanged"} == {"incognito"}
    return Outcome(name, message, bool(report.errors or report.left_out), notices, _links(request, report), is_kept_out)


def _told(result: Ingested) -> str:
    if result.state == "incognito" and result.source.turn_count:
        return "incognito, but a legal hold keeps the stored part until it is released"
    if result.erasure:
        return "incognito"
    if result.state == "unchanged" and result.turns_kept_out:
        return "partly kept out"
    return OUTCOMES.get(result.state, result.state)


def _links(request: StoreRequest, report: Report) -> list[Link]:
    """To the preview of each exclusion that is on offer, and to each receipt."""
    store = request.store
    remaining = store.sources.filter(pk__in=report.remaining[:MOST_NAMED]).order_by("pk")
    links = [
        Link(f"Exclude source {source.pk}…", reverse("exclude", args=[store.name, source.pk]))
        for source in remaining
        if has_say_over_source(request.actor, store, source)
    ]
    erasures = (receipt.erasure.pk for receipt in report.receipts)
    return links + [Link(f"Receipt {pk}", reverse("receipt", args=[store.name, pk])) for pk in erasures]


def _nothing(request: StoreRequest) -> Outcome:
    """Django drops the files of a request that is too large to hold."""
    limit = settings.FILE_UPLOAD_MAX_MEMORY_SIZE
    if int(request.headers.get("Content-Length") or 0) > limit:
        return Outcome("", f"That is over {limit // 2**20} MB. Zip it, or use `dreamdesk ingest`.", is_error=True)
    return Outcome("", "No file was chosen.", is_error=True)

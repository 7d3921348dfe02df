"""The REST API. It takes tokens only: a console's cookie opens nothing here."""

import io
import logging
from difflib import get_close_matches
from typing import Annotated, Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import URLPattern, path
from django.views.decorators.csrf import csrf_exempt
from django.views.generic import RedirectView
from ninja import NinjaAPI, Path, Query, Router, Status
from ninja.errors import HttpError, ValidationError
from ninja.security import HttpBearer

from memoryapp.access.permissions import Right, require, sources_of
from memoryapp.accounts.tokens import BadToken, TooManyRequests, admit
from memoryapp.core.errors import DreamdeskError, Forbidden, NotFound, describe, outage
from memoryapp.serving.json_shapes import source_json
from memoryapp.serving.profiles import scope_of
from reviewapp.agents import schemas
from reviewapp.agents.contract import Json
from reviewapp.agents.local import LocalMemory
from reviewapp.agents.remote import NOTICE_HEADER
from reviewapp.agents.review_scope import changes_within, require_within, sources_within
from reviewapp.auditing.json_shapes import stamped_json
from reviewapp.review import decisions
from reviewapp.review.undoing import undo

logger = logging.getLogger(__name__)

DESCRIPTION = """Agents read memory and hand in sessions; reviewers decide. Send `Authorization: Bearer TOKEN` \
with a token from `dreamdesk token` or the store's settings. A refusal is `{"detail": "why"}`: 400 for a body that \
cannot be read, 401 for a bad token, 403 beyond its rights, 404 for what is missing or hidden, 409 for what cannot be \
done as things stand, 422 for a wrong field, and 429, with Retry-After, over the rate limit."""
STATUSES = {BadToken: 401, Forbidden: 403, NotFound: 404, TooManyRequests: 429}
REFUSALS: dict[Any, Any] = {frozenset({400, 401, 403, 404, 409, 413, 415, 422, 429}): schemas.Refusal}
TRANSCRIPT = {
    "description": "A transcript, a document or a zip export, in any format that `dreamdesk ingest` reads",
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
}

StoreName = Annotated[str, Path(description="The token's store", examples=["default"])]
EntryId = Annotated[int, Path(ge=0, le=schemas.LARGEST_ID)]


class Request(HttpRequest):
    auth: LocalMemory


class TokenAuth(HttpBearer):
    def __call__(self, request: HttpRequest) -> LocalMemory:
        return self.authenticate(request, request.headers.get("Authorization", ""))

    def authenticate(self, request: HttpRequest, token: str) -> LocalMemory:
        admitted = admit(token)
        if request.resolver_match is None or request.resolver_match.kwargs["store"] != admitted.store.name:
            raise NotFound(f"This token opens no store of that name. It is for {admitted.store.name}.")
        return LocalMemory.of_token(admitted)


api = NinjaAPI(title="Dreamdesk", version="1", description=DESCRIPTION, urls_namespace="api", docs_url=None)
router = Router(auth=TokenAuth())


def _answers(shape: Any) -> dict[Any, Any]:
    return {200: shape, **REFUSALS}


@router.get("/recall", response=_answers(list[schemas.Entry]), tags=["Reading"])
def recall(request: Request, response: HttpResponse, store: StoreName, asked: Query[schemas.Question]) -> list[Json]:
    """The entries that best answer a question. If search is lexical only, the Dreamdesk-Notice header says why."""
    found, notice = request.auth.recall(asked.q, **asked.model_dump(exclude={"q"}))
    if notice:
        response[NOTICE_HEADER] = " ".join(notice.encode("ascii", "replace").decode().split())
    return found


@router.get("/pages", response=_answers(schemas.Paged[schemas.Page]), tags=["Reading"])
def list_pages(request: Request, store: StoreName, asked: Query[schemas.PageList]) -> Json:
    """The pages that the token's profile admits."""
    pages = request.auth.list_pages(asked.under, project=asked.project)
    return {"items": pages[asked.part], "count": len(pages)}


@router.get("/page", response=_answers(schemas.PageText), tags=["Reading"])
def read_page(request: Request, store: StoreName, asked: Query[schemas.PageName]) -> Json:
    """One page, with its current entries."""
    return request.auth.read_page(asked.path, project=asked.project)


@router.get("/grep", response=_answers(schemas.Paged[schemas.Entry]), tags=["Reading"])
def grep_pages(request: Request, store: StoreName, asked: Query[schemas.Pattern]) -> Json:
    """The entries whose text or episodes match, page by page."""
    return request.auth.grep(**asked.model_dump())


@router.get("/entries/{entry_id}/trace", response=_answers(schemas.Trace), tags=["Reading"])
def trace(request: Request, store: StoreName, entry_id: EntryId) -> Json:
    """An entry with its evidence, and who approved it when."""
    return request.auth.trace(entry_id)


@router.get("/note", response=_answers(schemas.Note), tags=["Reading"])
def opening_note(request: Request, store: StoreName, asked: Query[schemas.InProject]) -> Json:
    """The top preferences and an index of pages, short enough to open a session with."""
    return request.auth.opening_note(project=asked.project)


@router.post(
    "/sources",
    response={**_answers(schemas.Report), 400: schemas.Report},
    url_name="sources",
    tags=["Handing in"],
    openapi_extra={"requestBody": TRANSCRIPT},
)
def hand_in(request: Request, store: StoreName, asked: Query[schemas.Upload]) -> Status[Json]:
    """Hands in the body. A session that is sent again adds only its new turns. With 400, `errors` says why."""
    if request.content_type == "multipart/form-data":
        raise HttpError(415, "Send the file itself as the body, as curl's --data-binary does, and not as a form.")
    meant = get_close_matches("incognito", [name.casefold() for name in request.GET], n=2, cutoff=0.7)
    if len(meant) != len(request.GET.getlist("incognito")) or len(meant) > 1:  # a slip must not store the session
        raise HttpError(422, "Give `incognito` once, and spelt just so. Nothing was stored.")
    report = request.auth.hand_in(io.BytesIO(request.read()), **asked.model_dump())
    return Status(400 if report["errors"] else 200, report)


@router.post("/suggestions", response=_answers(schemas.Receipt), tags=["Handing in"])
def suggest(request: Request, store: StoreName, sent: schemas.Suggestion) -> Json:
    """Proposes an entry, for the next review."""
    return request.auth.suggest(**sent.model_dump())


@router.post("/entries/{entry_id}/feedback", response=_answers(schemas.Receipt), tags=["Handing in"])
def feedback(request: Request, store: StoreName, entry_id: EntryId, sent: schemas.Feedback) -> Json:
    """Reports that an entry helped, failed or is wrong, for the next dream."""
    return request.auth.feedback(entry_id, sent.verdict, note=sent.note)


@router.get("/sources", response=_answers(schemas.Paged[schemas.Source]), url_name="sources", tags=["Reviewing"])
def list_sources(request: Request, store: StoreName, asked: Query[schemas.Paging]) -> Json:
    """The profile's sources, oldest first. Their titles are unreviewed, so this takes a reviewer's token."""
    memory = _reviewing(request)
    sources = sources_of(memory.actor, memory.store).order_by("pk")
    ids = sources_within(scope_of(memory.profile), sources)
    return {"items": [source_json(source) for source in sources.filter(pk__in=ids[asked.part])], "count": len(ids)}


@router.get("/changes", response=_answers(schemas.Paged[schemas.Change]), tags=["Reviewing"])
def list_changes(request: Request, store: StoreName, asked: Query[schemas.ChangeList]) -> Json:
    """The profile's pending changes in the queue's order, or others, newest first. It takes a reviewer's token."""
    memory = _reviewing(request)
    opened = memory.store
    changes = decisions.pending_changes(opened)
    if asked.state != "pending":
        changes = opened.changes.filter(state=asked.state).order_by("-pk")
    ids = changes_within(opened, scope_of(memory.profile), changes)
    return {"items": stamped_json(opened, changes.filter(pk__in=ids[asked.part])), "count": len(ids)}


@router.post("/decisions", response=_answers(schemas.Decided), tags=["Reviewing"])
def decide(request: Request, store: StoreName, sent: schemas.Decision) -> Json:
    """Approves changes as one version, rejects them, or returns them to pending. It takes a reviewer's token."""
    memory = _reviewing(request)
    opened, actor, ids = memory.store, memory.actor, sent.changes
    require_within(opened, scope_of(memory.profile), ids)
    if sent.action != "approve" and (sent.text is not None or sent.keep):
        raise DreamdeskError("Only an approval takes `text` or `keep`. Nothing was decided.")
    if sent.private and sent.action != "reject":
        raise DreamdeskError("Only a rejection takes `private`. Nothing was decided.")
    seen = {int(change): stamp for change, stamp in sent.seen.items()}
    if sent.keep and len(ids) > 1:
        raise DreamdeskError("A conflict is resolved on its own. Name exactly one change.")
    if sent.keep:
        done = decisions.resolve(opened, ids[0], sent.keep, actor=actor, text=sent.text, reason=sent.reason, seen=seen)
    elif sent.action == "approve":
        done = decisions.approve(opened, ids, actor=actor, text=sent.text, seen=seen)
    elif sent.action == "reject":
        done = decisions.reject(opened, ids, actor=actor, reason=sent.reason, private=sent.private, seen=seen)
    else:
        done = undo(opened, ids, actor=actor, seen=seen)
    now = list(opened.changes.filter(pk__in=done.decided).order_by("pk").values_list("pk", "state"))
    return {
        "version": done.version,
        **{state: [pk for pk, its in now if its == state] for state in ("approved", "rejected", "pending")},
        "skipped": sorted(done.skipped),
        "why_skipped": {str(change): why for change, why in done.skipped.items()},
        "stamps": {str(change): stamp for change, stamp in done.stamps.items()},
    }


def _reviewing(request: Request) -> LocalMemory:
    try:
        require(request.auth.actor, request.auth.store, Right.DECIDE)
    except Forbidden:
        raise Forbidden("This takes a reviewer's token. `dreamdesk token --role reviewer` makes one.") from None
    return request.auth


def _refuse(request: HttpRequest, error: Any) -> HttpResponse:
    if isinstance(error, ValidationError):
        faults = (f"{'.'.join(map(str, fault['loc'][2:] or fault['loc']))}: {fault['msg']}." for fault in error.errors)
        return JsonResponse({"detail": " ".join(faults)}, status=422)
    if not isinstance(error, DreamdeskError):
        logger.error("The API failed: %s", describe(error))  # not the traceback, which may quote a transcript
        return JsonResponse({"detail": outage(error) or describe(error)}, status=503 if outage(error) else 500)
    status = next((status for kind, status in STATUSES.items() if isinstance(error, kind)), 409)
    response = JsonResponse({"detail": str(error)}, status=status)
    if isinstance(error, BadToken):
        response["WWW-Authenticate"] = "Bearer"
    if isinstance(error, TooManyRequests):
        response["Retry-After"] = error.wait
    return response


@csrf_exempt
def _no_route(request: HttpRequest, rest: str) -> HttpResponse:
    return _refuse(request, NotFound("The API has no such route; none ends in a slash. /api/v1/docs lists them."))


def routes() -> tuple[list[Any], str, str]:
    patterns, app, namespace = api.urls
    kept = [pattern for pattern in patterns if isinstance(pattern, URLPattern) and pattern.name != "api-root"]
    kept.append(path("", RedirectView.as_view(pattern_name="api-docs"), name="api-root"))  # Ninja's own answers 404
    kept.append(path("<path:rest>", _no_route, name="no-route"))
    for pattern in kept:
        login_not_required(pattern.callback)
    return kept, app, namespace


api.add_exception_handler(Exception, _refuse)
api.add_exception_handler(ValidationError, _refuse)
api.add_router("/stores/{store}", router)

"""What the console's pages share: headers, errors, the store that each is scoped to, and how requests are read."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from functools import wraps
from typing import Any, Concatenate, Literal, ParamSpec

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.utils import timezone
from django.utils.http import content_disposition_header, url_has_allowed_host_and_scheme
from django.views.decorators.http import require_http_methods

from memoryapp.access.permissions import Actor, Right, open_store, require, rights_of
from memoryapp.core.errors import DreamdeskError, Forbidden, NotFound
from memoryapp.models import Store, User

P = ParamSpec("P")
POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self'; img-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
TYPES = {
    "csv": "text/csv; charset=utf-8",
    "json": "application/json",
    "jsonl": "application/jsonl; charset=utf-8",
    "zip": "application/zip",
}

shows_and_takes = require_http_methods(["GET", "HEAD", "POST"])


class Day(forms.DateField):
    """A date field that refuses the calendar's very edge, which cannot be moved to another time zone."""

    widget = forms.DateInput({"type": "date"})

    def __init__(self, first: date = date(1971, 1, 1), last: date = date(9998, 12, 31), **options: Any) -> None:
        super().__init__(**options)
        self.first, self.last = first, last

    def validate(self, value: date | None) -> None:
        super().validate(value)
        if value and not self.first <= value <= self.last:
            raise forms.ValidationError(f"Enter a date from {self.first} to {self.last}.")


class StoreRequest(HttpRequest):
    store: Store
    actor: Actor
    may: dict[str, bool]  # by right, for templates


class ConsoleMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        timezone.deactivate()
        if request.path in settings.PROBES:  # they come by any name, and their answers hold no address
            request.META["HTTP_HOST"] = "localhost"
        response = self.get_response(request)
        response["Content-Security-Policy"] = POLICY
        response["Cache-Control"] = "no-store"  # memory must not outlive its deletion in a browser's cache
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, NotFound):
            return render(request, "404.html", status=404)
        if isinstance(error, Forbidden):
            return render(request, "403.html", {"exception": error}, status=403)
        if isinstance(error, DreamdeskError):
            return render(request, "400.html", {"exception": error}, status=400)
        return None


def actor_of(request: HttpRequest) -> Actor:
    assert isinstance(request.user, User)  # the sign-in middleware has seen to it
    return Actor.of(request.user)


def store_page(
    right: Right, *methods: Literal["GET", "POST"]
) -> Callable[[Callable[Concatenate[StoreRequest, P], HttpResponse]], Callable[..., HttpResponse]]:
    """Opens the store that the URL names, for those who have this right in it, and takes only these methods."""
    allowed = sorted({*methods, "HEAD"} if "GET" in methods else methods)

    def decorate(view: Callable[Concatenate[StoreRequest, P], HttpResponse]) -> Callable[..., HttpResponse]:
        @wraps(view)
        def scoped(request: StoreRequest, store: str, *args: Any, **kwargs: Any) -> HttpResponse:
            request.actor = actor_of(request)
            request.store = open_store(request.actor, store)
            request.may = {granted.name.lower(): True for granted in rights_of(request.actor, request.store)}
            require(request.actor, request.store, right)
            timezone.activate(request.store.tzinfo)
            return view(request, *args, **kwargs)

        return require_http_methods(allowed)(scoped)

    return decorate


@contextmanager
def refusal_shown(where: BaseForm | HttpRequest) -> Iterator[None]:
    """Shows bad input's error on a form, or as a message. What is hidden or forbidden still ends the request."""
    try:
        yield
    except (NotFound, Forbidden):
        raise
    except DreamdeskError as error:
        if isinstance(where, BaseForm):
            where.add_error(None, str(error))
        else:
            messages.warning(where, str(error))


def form_page(request: HttpRequest, template: str, form: BaseForm, **context: object) -> HttpResponse:
    return render(request, template, {"form": form, **context}, status=400 if form.errors else 200)


def posted(request: HttpRequest) -> Any:
    """Returns a form's data, or None to leave it unbound."""
    return request.POST if request.method == "POST" else None


def next_url(request: HttpRequest, fallback: str) -> str:
    """Returns where the request asks to go back to, if that is a page of the console."""
    wanted = request.POST.get("next") or request.GET.get("next", "")
    return wanted if wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, None) else fallback


def own_address(request: HttpRequest) -> str:
    """Returns where others reach the console, without a closing slash."""
    return str(settings.CONFIG.base_url or request.build_absolute_uri("/")).rstrip("/")


def page_of(request: HttpRequest, rows: Any, size: int, first: int = 1) -> "Page[Any]":
    return Paginator(rows, size).get_page(request.GET.get("page", first))


def attachment(name: str, suffix: str, content: str | bytes) -> HttpResponse:
    disposition = content_disposition_header(True, f"{name}.{suffix}")
    return HttpResponse(content, TYPES[suffix], headers={"Content-Disposition": disposition})


def ids_in(values: list[str]) -> list[int]:
    if not all(map(_is_id, values)):
        raise NotFound
    return list(dict.fromkeys(map(int, values)))


def number_in(query: QueryDict, name: str) -> int:
    """Returns the id under this name, or 0 for anything that is not one."""
    return int(text) if _is_id(text := query.get(name, "")) else 0


def _is_id(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 19

"""Every route against every role, an outsider and someone who is signed out. The expectations are in `roles`."""

import io
import pkgutil
import zipfile
from contextlib import contextmanager
from importlib import import_module

import pytest
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from memoryapp.access.permissions import OPERATOR
from memoryapp.accounts.stores import ensure_store, grant_role
from memoryapp.models import Store
from reviewapp.review.decisions import approve
from tests.reviewapp.views import roles
from tests.reviewapp.views.roles import ROLES, SIGN_IN
from tests.support.helpers import OTHER_RULE, RULE, session

AREAS = {
    found.name: import_module(f"tests.reviewapp.views.roles.{found.name}")
    for found in pkgutil.iter_modules(roles.__path__)
}
PEOPLE = (*ROLES, "outsider", "signed_out")
UNQUOTED, MARKUP = "heron?", "<img src=x>"  # a turn far from any quote; a session's title and project


def routes(resolver=None, prefix="", inherited=()):
    """Each route's name, with the names of its arguments."""
    for route in (resolver or get_resolver()).url_patterns:
        arguments = (*inherited, *route.pattern.regex.groupindex)
        if isinstance(route, URLResolver):
            yield from routes(route, f"{prefix}{route.namespace}:" if route.namespace else prefix, arguments)
        else:
            yield f"{prefix}{route.name}", arguments


def asks(area):
    for name, stated in AREAS[area].ROUTES.items():
        for ask in stated if isinstance(stated, list) else [stated]:
            yield name, ask


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


@pytest.fixture
def ids(store, dream_over):
    said = ["Why is the nightly build so slow?", RULE, OTHER_RULE, *["ok"] * 3, UNQUOTED, *["ok"] * 3]
    approved, pending = dream_over(session(*said, title=MARKUP, project=MARKUP))
    approve(store, [approved.pk], actor=OPERATOR)
    store.refresh_from_db()
    return {
        "store": store.name,
        "path": approved.page.removesuffix(".md"),
        "entry_id": approved.entry_id,
        "source_id": store.sources.get().pk,
        "change_id": pending.pk,
        "approved_id": approved.pk,
        "dream_id": pending.dream_id,
        "number": store.version,
    }


@pytest.fixture
def users(user_with):
    outsider = grant_role(ensure_store("other"), "outsider", "owner", actor=OPERATOR).user
    return {role: user_with(role) for role in ROLES} | {"outsider": outsider}


def send(ask, url, ids, user, **options):
    """The response, and whether memory changed and anything was logged. It leaves the database as it was."""
    marks = Store.objects.filter(name=ids["store"]).values_list("version", "audit_length")
    with undone():
        client, before = Client(**options), marks.get()
        if user:
            client.force_login(user)
        response = getattr(client, ask.method)(url, ask.data(ids) if callable(ask.data) else ask.data)
        response.body = response.getvalue()
        after = marks.first() or (None, None)
        return response, after[0] != before[0], after[1] != before[1]


def text_of(response):
    content = response.body
    if zipfile.is_zipfile(stream := io.BytesIO(content)):
        content = b"".join(map((archive := zipfile.ZipFile(stream)).read, archive.namelist()))
    return content.decode(errors="replace")


def test_every_route_has_a_stated_expectation():
    stated = [name for area in AREAS.values() for name in area.ROUTES]
    assert sorted(stated) == sorted(dict(routes()))


@pytest.mark.parametrize("area", AREAS)
def test_every_route_against_every_role(area, store, ids, users):
    ids |= getattr(AREAS[area], "ids", lambda store: {})(store)
    arguments, wrong = dict(routes()), []
    for name, ask in asks(area):
        named = {key: ids[key] for key in arguments[name]}
        url = reverse(name, kwargs=named)
        for person in PEOPLE:
            response, changed_memory, logged = send(ask, url, ids, users.get(person))
            status = SIGN_IN if response.get("Location", "").startswith("/sign-in/?next=") else response.status_code
            body = text_of(response)
            faults = {
                "shows another's transcript": person != "owner" and UNQUOTED in body,
                "shows what is not approved": person in ("member", "outsider", "signed_out") and OTHER_RULE in body,
                "shows text as markup": "html" in response.get("Content-Type", "") and MARKUP in body,
                f"answers {status}": status != getattr(ask, person),
                "is refused, yet writes": status in (SIGN_IN, 401, 403, 404) and logged,
                "changes memory": changed_memory and person not in ("owner", "reviewer"),
                "has no strict CSP": not response["Content-Security-Policy"].startswith("default-src 'none'"),
            }
            wrong += [f"{ask.method} {name} as {person} {fault}" for fault, is_so in faults.items() if is_so]

        if ask.signed_out == SIGN_IN and ask.method == "post":
            response, *_ = send(ask, url, ids, users["owner"], enforce_csrf_checks=True)
            wrong += [f"post {name} needs no CSRF token"] * (response.status_code != 403)
        if ask.outsider == 404 and any(key.endswith("_id") for key in named):
            through_own = reverse(name, kwargs=named | {"store": "other"})
            response, *_ = send(ask, through_own, ids, users["outsider"])
            wrong += [f"{ask.method} {name} opens through another store"] * (response.status_code != 404)
    assert not wrong, "\n".join(wrong)

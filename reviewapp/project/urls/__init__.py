"""Each area's module lists its routes under a store as `in_store`, and any others as `at_top`."""

import sys
from importlib import import_module

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.urls import include, path, register_converter
from django.urls.converters import IntConverter
from django.views.defaults import bad_request, server_error

from memoryapp.core.errors import outage


class IdConverter(IntConverter):
    regex = "[0-9]{1,18}"  # what the database can hold


def handler500(request: HttpRequest) -> HttpResponse:
    return _outage_page() or server_error(request)


def handler400(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Django takes a session that it could not save for one that was signed out."""
    return _outage_page() or bad_request(request, exception)


def _outage_page() -> HttpResponse | None:
    if cause := outage(sys.exception()):  # rendered without the request, whose user is in the database
        return HttpResponse(render_to_string("400.html", {"exception": f"{cause} Try again later."}), status=503)
    return None


register_converter(IdConverter, "id")

AREAS = [
    import_module(f"{__name__}.{area}")
    for area in (
        "memory",
        "review",
        "history",
        "incognito",
        "privacy",
        "audit",
        "agents",
        "operations",
        "cases",
        "trials",
        "insights",
    )
]
in_store = [route for area in AREAS for route in area.in_store]
urlpatterns = [
    *(route for area in AREAS for route in getattr(area, "at_top", ())),
    path("s/<str:store>/", include(in_store)),
]

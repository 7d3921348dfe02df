"""A new store, a store's settings for dreaming, and its watched folders."""

from functools import cache
from pathlib import Path
from zoneinfo import available_timezones

from django import forms
from django.contrib import messages
from django.db import transaction
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from memoryapp.access.permissions import Right
from memoryapp.accounts.schedule import set_schedule
from memoryapp.accounts.stores import LIMITS, create_store, may_create_stores, set_settings
from memoryapp.core.errors import DreamdeskError, Forbidden
from memoryapp.ingest import watched_folders
from memoryapp.views.middleware import (
    StoreRequest,
    actor_of,
    form_page,
    posted,
    refusal_shown,
    shows_and_takes,
    store_page,
)
from memoryapp.views.submissions import StampedForm, locked

SCHEDULE = ("dream_time", "zone", "minimum_turns")


def _number(name: str, label: str, help_text: str) -> forms.IntegerField:
    return forms.IntegerField(label=label, help_text=help_text, min_value=LIMITS[name][0], max_value=LIMITS[name][1])


class StoreForm(forms.Form):
    name = forms.CharField(
        max_length=64,
        help_text="Letters, digits, dots, dashes and _. It is part of the store’s address, and cannot be changed.",
        widget=forms.TextInput({"autofocus": True, "autocapitalize": "none"}),
    )


class SettingsForm(StampedForm):
    dream_time = forms.TimeField(label="Dream at", widget=forms.TimeInput({"type": "time"}, "%H:%M"))
    zone = forms.CharField(label="Time zone", widget=forms.TextInput({"list": "zones", "autocomplete": "off"}))
    minimum_turns = forms.IntegerField(
        label="Wait for this many new turns",
        help_text="With fewer, a night passes without a dream. The third night dreams anyway.",
        min_value=0,
        max_value=999_999_999,
    )
    instructions = forms.CharField(
        label="What to keep, and what to leave out",
        help_text="A model reads this in every dream. The built-in analyzer does not.",
        required=False,
        widget=forms.Textarea({"rows": 4, "dir": "auto"}),
    )
    stale_days = _number(
        "stale_days",
        "Days until an unconfirmed entry is stale",
        "A dream proposes the mark, and a reviewer decides. Pinned entries, decisions and stated rules are spared.",
    )
    most_entries = _number("most_entries", "Most entries", "Beyond this, dreams propose to expire the weakest.")
    restore_days = _number(
        "restore_days", "Days that a version can be restored", "Counted from when it stopped being current."
    )

    def sections(self) -> list[tuple[str, list[forms.BoundField]]]:
        groups = {"Schedule": SCHEDULE, "Standing instructions": ("instructions",), "Ageing and history": LIMITS}
        return [(title, [self[name] for name in names]) for title, names in groups.items()]


class FolderForm(forms.Form):
    path = forms.CharField(
        label="Folder", max_length=1000, help_text="Its full path, on the machine that runs Dreamdesk."
    )
    project = forms.CharField(required=False, max_length=200, help_text="Leave it empty to find it from each file.")


@shows_and_takes
def new_store(request: HttpRequest) -> HttpResponse:
    actor, form = actor_of(request), StoreForm(posted(request))
    if not may_create_stores(actor):
        raise Forbidden("Only the operator, or an owner of a store, can create one. Ask either to make you one.")
    if form.is_valid():
        with refusal_shown(form):
            return redirect("memory", create_store(form.cleaned_data["name"], actor=actor).name)
    return form_page(request, "memory/new_store.html", form)


@store_page(Right.MANAGE, "GET", "POST")
@locked
def dreaming(request: StoreRequest) -> HttpResponse:
    store = request.store
    form = SettingsForm(posted(request), initial=forms.model_to_dict(store, list(SettingsForm.base_fields)))
    if form.is_valid():
        with refusal_shown(form), transaction.atomic():
            changed = {name: form.cleaned_data[name] for name in form.changed_data}
            at, zone, minimum = schedule = [changed.pop(name, None) for name in SCHEDULE]
            if schedule != [None] * len(SCHEDULE):
                set_schedule(store, actor=request.actor, at=at, zone=zone, minimum_turns=minimum)
            set_settings(store, actor=request.actor, **changed)
            messages.success(request, "Saved.")
            return redirect("settings", store.name)
        store.refresh_from_db()
    return form_page(request, "settings/dreaming.html", form, zones=_zones())


@store_page(Right.MANAGE, "GET", "POST")
def folders(request: StoreRequest) -> HttpResponse:
    store, form = request.store, FolderForm(posted(request))
    if form.is_valid():
        try:
            path = Path(form.cleaned_data["path"])
            if not path.is_absolute():
                raise DreamdeskError("Give the folder’s full path, beginning with /.")
            watched_folders.watch(store, path, actor=request.actor, project=form.cleaned_data["project"])
        except DreamdeskError as error:
            form.add_error("path", str(error))
        else:
            messages.success(request, "The folder will be read before each night’s dream.")
            return redirect("folders", store.name)
    watched = store.watched_folders.annotate(file_count=Count("files")).order_by("path")
    rows = [
        (folder, folder.is_confined and not watched_folders.is_open(store, Path(folder.path))) for folder in watched
    ]
    context = {"rows": rows, "roots": watched_folders.open_roots(store), "is_operator": request.actor.owns_all}
    return form_page(request, "settings/folders.html", form, **context)


@store_page(Right.MANAGE, "POST")
def unwatch(request: StoreRequest, folder_id: int) -> HttpResponse:
    folder = get_object_or_404(request.store.watched_folders, pk=folder_id)
    watched_folders.unwatch(request.store, Path(folder.path), actor=request.actor)
    messages.success(request, "The folder is no longer watched. What was read from it stays.")
    return redirect("folders", request.store.name)


@cache
def _zones() -> list[str]:
    return sorted(zone for zone in available_timezones() if "/" in zone or zone == "UTC")

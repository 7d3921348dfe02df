"""Listing, running, adding, changing, importing and exporting saved cases."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from memoryapp.access.permissions import Right, require
from memoryapp.core.errors import BadFile, DreamdeskError, NotFound
from memoryapp.views.middleware import (
    StoreRequest,
    attachment,
    form_page,
    ids_in,
    next_url,
    page_of,
    posted,
    refusal_shown,
    store_page,
)
from reviewapp.cases import files
from reviewapp.cases.making import case_from_entry
from reviewapp.cases.running import Outcome, run_cases
from reviewapp.cases.saving import Draft, cases_of, delete_cases, edit_case, find_case, save_case

PER_PAGE = 50
PATTERNS = forms.Textarea({"rows": 3, "spellcheck": "false", "autocapitalize": "off"})


class CaseForm(forms.Form):
    question = forms.CharField(widget=forms.Textarea({"rows": 2, "dir": "auto"}), help_text="As an agent would ask it.")
    expect = forms.CharField(
        label="Must come back",
        required=False,
        widget=PATTERNS,
        help_text="Regular expressions, one a line, in any case. Each must match a result or one of its episodes.",
    )
    forbid = forms.CharField(
        label="Must not come back", required=False, widget=PATTERNS, help_text="No result may match any of these."
    )
    project = forms.CharField(required=False, help_text="Keeps the recall to this project and the global entries.")

    def draft(self) -> Draft:
        data = self.cleaned_data
        return Draft(data["question"], files.lines_of(data["expect"]), files.lines_of(data["forbid"]), data["project"])


@store_page(Right.INSPECT, "GET")
def start(request: StoreRequest) -> HttpResponse:
    return redirect("cases", request.store.name)


@store_page(Right.INSPECT, "GET")
def listing(request: StoreRequest) -> HttpResponse:
    return _listing(request)


@store_page(Right.DECIDE, "GET", "POST")
def add(request: StoreRequest) -> HttpResponse:
    form = CaseForm(posted(request), initial={name: request.GET.get(name) for name in ("question", "project")})
    if form.is_valid():
        with refusal_shown(form):
            saved = save_case(request.store, actor=request.actor, **vars(form.draft()))
            messages.success(request, f"Saved case {saved.pk}.")
            return redirect("case", request.store.name, saved.pk)
    return form_page(request, "evaluation/case.html", form)


@store_page(Right.INSPECT, "GET", "POST")
def case(request: StoreRequest, case_id: int) -> HttpResponse:
    store = request.store
    if request.method == "POST":
        require(request.actor, store, Right.DECIDE)
    found = find_case(store, case_id)
    typed: dict[str, Any] = {"expect": "\n".join(found.expect), "forbid": "\n".join(found.forbid)}
    form = CaseForm(posted(request), initial=typed | {"question": found.question, "project": found.project})
    if form.is_valid():
        with refusal_shown(form):
            edit_case(store, case_id, form.draft(), actor=request.actor)
            messages.success(request, f"Saved case {case_id}.")
            return redirect("case", store.name, case_id)
    [outcome] = run_cases(store, [found])
    wanted, unwanted = (
        {entry.id for pattern in sort for entry in outcome.matched.get(pattern, ())}
        for sort in (found.expect, found.forbid)
    )
    context = {"case": found, "outcome": outcome, "wanted": wanted, "unwanted": unwanted}
    return form_page(request, "evaluation/case.html", form, **context)


@store_page(Right.DECIDE, "POST")
def from_entry(request: StoreRequest) -> HttpResponse:
    """Saves a case for an entry. The button is named `expect`, `forbid`, or `entry` to go by the entry's status."""
    store, data = request.store, request.POST
    name = next((button for button in ("expect", "forbid") if button in data), "entry")
    [entry_id] = ids_in([data.get(name, "")])
    with refusal_shown(request):
        saved = case_from_entry(
            store,
            entry_id,
            actor=request.actor,
            question=data.get("question", ""),
            project=data.get("project"),
            wanted=None if name == "entry" else name == "expect",
        )
        messages.success(request, f"Saved case {saved.pk}.")
        return redirect("case", store.name, saved.pk)
    return redirect(next_url(request, reverse("cases", args=[store.name])))


@store_page(Right.DECIDE, "POST")
def delete(request: StoreRequest, case_id: int) -> HttpResponse:
    delete_cases(request.store, [case_id], actor=request.actor)
    messages.success(request, f"Deleted case {case_id}.")
    return redirect("cases", request.store.name)


@store_page(Right.DECIDE, "POST")
def upload(request: StoreRequest) -> HttpResponse:
    try:
        if (file := request.FILES.get("file")) is None:
            raise BadFile("Choose a CSV or JSON Lines file to import.")
        done = files.import_cases(request.store, file.read(files.LARGEST_FILE + 1), actor=request.actor)
    except DreamdeskError as error:
        return _listing(request, str(error).split("\n"))
    messages.success(request, str(done))
    return redirect("cases", request.store.name)


@store_page(Right.INSPECT, "GET")
def download(request: StoreRequest) -> HttpResponse:
    if (format := request.GET.get("format", "csv")) not in ("csv", "jsonl"):
        raise NotFound
    text = files.export_cases(request.store, format, actor=request.actor)
    return attachment(f"{request.store.name}-cases", format, text)


def _listing(request: StoreRequest, problems: list[str] | None = None) -> HttpResponse:
    found = cases_of(request.store)[::-1]
    has_run = "run" in request.GET
    rows = run_cases(request.store, found) if has_run else [Outcome(case, []) for case in found]
    context = {"has_run": has_run, "total": len(found), "problems": problems}
    if has_run:
        rows.sort(key=lambda row: row.passed)
        passed = sum(row.passed for row in rows)
        context |= {"passed": passed, "failed": len(rows) - passed}
    paged = page_of(request, rows, PER_PAGE)
    return render(request, "evaluation/cases.html", context | {"paged": paged}, status=400 if problems else 200)

"""The pages that start, follow and read an on/off trial."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from memoryapp.access.permissions import Right
from memoryapp.core.errors import BadFile, DreamdeskError
from memoryapp.core.text import count
from memoryapp.models import Store
from memoryapp.serving.profiles import DEFAULT
from memoryapp.views.middleware import (
    StoreRequest,
    form_page,
    ids_in,
    next_url,
    page_of,
    posted,
    refusal_shown,
    store_page,
)
from memoryapp.views.submissions import sent_once
from reviewapp.cases.saving import cases_of
from reviewapp.models.trials import Arm, Trial, TrialTask
from reviewapp.spending.estimates import month_spend
from reviewapp.spending.providers import NotSetUp, configured_provider
from reviewapp.trials import reports
from reviewapp.trials.figures import figures_of
from reviewapp.trials.files import read_tasks
from reviewapp.trials.running import find_trial, resume_trial, start_trial, stop_trial, trial_provider
from reviewapp.trials.tasks import failures, save_as_cases, tasks_from_cases

TRIALS_PER_PAGE, TASKS_PER_PAGE = 10, 25


class TrialForm(forms.Form):
    tasks = forms.ChoiceField(label="Tasks", widget=forms.RadioSelect)
    file = forms.FileField(
        label="The file",
        required=False,
        help_text="JSON Lines or CSV. A task has a question, and patterns (expect, forbid) or a rubric or reference.",
    )
    model = forms.ChoiceField(label="Model", help_text="It answers in all three arms.")
    judge = forms.ChoiceField(label="Judge", required=False, help_text="For tasks that have no patterns.")
    profile = forms.ChoiceField(label="Profile", initial=DEFAULT)
    version = forms.IntegerField(label="Version of memory", min_value=1, max_value=10**9)
    budget = forms.IntegerField(
        label="Budget, in characters",
        required=False,
        min_value=1,
        help_text="The same for plain search and for memory. Leave it empty for the profile's.",
    )
    deep = forms.BooleanField(label="Use deep recall", required=False)

    def offer(self, store: Store) -> None:
        """Fills in the choices, with only the models that the operator has configured."""
        fields: dict[str, Any] = self.fields
        names = dict.fromkeys(name for listed in configured_provider().models.values() for name in listed)
        models, cases = [(name, name) for name in names], len(cases_of(store))
        fields["model"].choices, fields["judge"].choices = models, [("", "Another configured model"), *models]
        profiles = sorted({DEFAULT, *store.profiles.values_list("name", flat=True)})
        fields["profile"].choices = [(name, name) for name in profiles]
        fields["tasks"].choices = [
            ("cases", f"The saved cases ({cases}), with answers checked by their patterns"),
            ("judged", f"The saved cases ({cases}), with answers scored by the judge"),
            ("file", "A file"),
        ]
        self.initial = {"tasks": "cases" if cases else "file", "version": store.version}

    def chosen_tasks(self, store: Store) -> list[TrialTask]:
        origin, file = self.cleaned_data["tasks"], self.cleaned_data["file"]
        if (origin == "file") != bool(file):
            raise DreamdeskError("To use a file of tasks, both select “A file” and choose one.")
        try:
            return read_tasks(store, file) if file else tasks_from_cases(store, judged=origin == "judged")
        except BadFile as error:
            raise BadFile(f"{file.name}: {error}") from None


@store_page(Right.INSPECT, "GET")
def trials(request: StoreRequest) -> HttpResponse:
    paged = page_of(request, request.store.trials.order_by("-pk"), TRIALS_PER_PAGE)
    rows = [(trial, figures_of(trial)) for trial in paged]
    return render(request, "evaluation/trials.html", {"paged": paged, "rows": rows, "not_set_up": _not_set_up()})


@store_page(Right.MANAGE, "GET", "POST")
@sent_once("That trial was started already, and is listed under Trials. No second one was started.")
def start(request: StoreRequest) -> HttpResponse:
    store, form = request.store, TrialForm(posted(request), request.FILES or None)
    if _not_set_up():
        return redirect("trials", store.name)
    form.offer(store)
    if form.is_valid():
        with refusal_shown(form):
            options = {name: value for name, value in form.cleaned_data.items() if name not in ("tasks", "file")}
            started = start_trial(store, form.chosen_tasks(store), actor=request.actor, **options)
            return redirect("trial", store.name, started.pk)
    context = {"cap": settings.CONFIG.dream_cap_usd, "month": month_spend(), "host": configured_provider().host}
    return form_page(request, "evaluation/trial_start.html", form, **context)


@store_page(Right.INSPECT, "GET")
def trial(request: StoreRequest, trial_id: int) -> HttpResponse:
    found = find_trial(request.store, trial_id, actor=request.actor)
    done = found.task_count - found.tasks.filter(state=TrialTask.State.WAITING).count()
    context: dict[str, object] = {"trial": found, "done": done}
    if "progress" in request.GET:
        response = render(request, "evaluation/trial_progress.html", context)
        if found.state != Trial.State.RUNNING:
            response["HX-Refresh"] = "true"
        return response

    figures, tasks = figures_of(found), found.tasks.filter(state=TrialTask.State.DONE).order_by("number")
    if "failed" in request.GET:
        tasks = tasks.filter(answers__arm=Arm.MEMORY, answers__is_correct=False)
    paged = page_of(request, tasks.prefetch_related("answers"), TASKS_PER_PAGE)
    failed = failures(found)
    context |= {
        "figures": figures,
        "findings": list(reports.findings(figures)),
        "warnings": reports.warnings(figures).values(),
        "grids": reports.grids(figures),
        "paged": paged,
        "tasks": reports.shown(found, paged, with_transcripts="transcripts" in request.may),
        "only_failed": "failed" in request.GET,
        "failed": len(failed),
        "can_be_saved": sum(not task.is_judged for task in failed),
    }
    return render(request, "evaluation/trial.html", context)


@store_page(Right.MANAGE, "POST")
def stop(request: StoreRequest, trial_id: int) -> HttpResponse:
    stop_trial(find_trial(request.store, trial_id, actor=request.actor), actor=request.actor)
    return redirect("trial", request.store.name, trial_id)


@store_page(Right.MANAGE, "POST")
def resume(request: StoreRequest, trial_id: int) -> HttpResponse:
    with refusal_shown(request):
        resume_trial(find_trial(request.store, trial_id, actor=request.actor), actor=request.actor)
    return redirect("trial", request.store.name, trial_id)


@store_page(Right.DECIDE, "POST")
def save_failures(request: StoreRequest, trial_id: int) -> HttpResponse:
    """Saves the named failed task as a case, or else all that have patterns of their own."""
    failed = failures(find_trial(request.store, trial_id, actor=request.actor))
    named = ids_in(request.POST.getlist("task"))
    tasks = [task for task in failed if (task.number in named if named else not task.is_judged)]
    with refusal_shown(request):
        new = save_as_cases(request.store, tasks, actor=request.actor, expect=request.POST.getlist("expect"))
        messages.success(request, f"Saved {count(new, 'new case')}." if new else "There was no new case to save.")
    return redirect(next_url(request, reverse("trial", args=[request.store.name, trial_id])))


def _not_set_up() -> str:
    try:
        trial_provider()
    except NotSetUp as error:
        return str(error)
    return ""

"""An owner's privacy settings: the pause, the rules, and what is kept for how long."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from memoryapp.access.permissions import Right
from memoryapp.erasure.retention import MOST_DAYS, set_retention
from memoryapp.ingest import incognito_rules
from memoryapp.views.middleware import StoreRequest, form_page, posted, refusal_shown, store_page
from memoryapp.views.submissions import StampedForm, locked

MOST_MATCHES = 20


class Keeping(StampedForm):
    transcript_days = forms.IntegerField(
        label="Days to keep transcripts",
        help_text="After that only the quoted words stay. Leave it empty to keep them for good.",
        required=False,
        min_value=1,
        max_value=MOST_DAYS,
    )
    logs_questions = forms.BooleanField(
        label="Log the text of agents' questions",
        help_text="Each recall is logged either way. Switching this off deletes the questions logged so far.",
        required=False,
    )


@store_page(Right.MANAGE, "GET", "POST")
@locked
def privacy_settings(request: StoreRequest) -> HttpResponse:
    store = request.store
    form = Keeping(posted(request), initial=forms.model_to_dict(store, list(Keeping.base_fields)))
    if form.is_valid():
        chosen = form.cleaned_data
        set_retention(store, chosen["transcript_days"], actor=request.actor, logs_questions=chosen["logs_questions"])
        return _done(request, "Saved.")
    matches = incognito_rules.stored_matches(store)
    context = {
        "rules": store.incognito_rules.order_by("kind", "pattern"),
        "pause": store.pauses.filter(ended_at=None).first(),
        "matches": matches[:MOST_MATCHES],
        "match_count": len(matches),
    }
    return form_page(request, "settings/privacy.html", form, **context)


@store_page(Right.MANAGE, "POST")
def pause(request: StoreRequest) -> HttpResponse:
    is_paused = "resume" not in request.POST
    incognito_rules.set_paused(request.store, is_paused, actor=request.actor)
    return _done(request, "Learning is paused." if is_paused else "Learning has resumed.")


@store_page(Right.MANAGE, "POST")
def add_rule(request: StoreRequest) -> HttpResponse:
    kind, pattern = (request.POST.get(name, "") for name in ("kind", "pattern"))
    with refusal_shown(request):
        incognito_rules.add_rule(request.store, kind, pattern, actor=request.actor)
        messages.success(request, "Sessions that match are incognito from now on. What is stored remains.")
    return redirect("privacy-settings", request.store.name)


@store_page(Right.MANAGE, "POST")
def remove_rule(request: StoreRequest, rule_id: int) -> HttpResponse:
    incognito_rules.remove_rule(request.store, rule_id, actor=request.actor)
    return _done(request, "The rule is gone. What it kept out stays out.")


def _done(request: StoreRequest, message: str) -> HttpResponse:
    messages.success(request, message)
    return redirect("privacy-settings", request.store.name)

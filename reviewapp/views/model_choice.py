"""The operator's page for choosing the model, and the middleware by which a running console follows that choice."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters

from memoryapp.access.permissions import Right
from memoryapp.core.errors import DreamdeskError, describe
from memoryapp.db.jobs import UNFINISHED
from memoryapp.views.middleware import (
    StoreRequest,
    form_page,
    number_in,
    posted,
    refusal_shown,
    store_page,
)
from reviewapp.dreams.lifecycle import start_dream
from reviewapp.dreams.without_model import next_reading, read_without_model
from reviewapp.installation import model_settings
from reviewapp.models import Dream
from reviewapp.spending import choosing
from reviewapp.spending.choosing import PROVIDER, SETTING_OF, UNTESTED, Choice
from reviewapp.spending.offers import OFFERS, OLLAMA_URL, Offer
from reviewapp.spending.providers import BUILTIN, OPENAI

LABELS = {"base_url": "Address", "api_key": "Key", "model": "Model"}


def following_config(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def respond(request: HttpRequest) -> HttpResponse:
        model_settings.follow_file()
        return get_response(request)

    return respond


class ChoiceForm(forms.Form):
    """Each provider has fields of its own, so that nothing typed for one can go to another."""

    provider = forms.ChoiceField(choices=[(name, name) for name in OFFERS])

    def __init__(self, data: Any) -> None:
        super().__init__(data, initial={"provider": settings.CONFIG.model_provider})
        for offer in OFFERS.values():
            self.fields |= {f"{offer.name}-{part}": _field(offer, part) for part in offer.asks_for}

    def fields_of(self, offer: Offer) -> list[forms.BoundField]:
        return [self[f"{offer.name}-{part}"] for part in offer.asks_for]

    def choice(self) -> Choice:
        offer = OFFERS[self.cleaned_data["provider"]]
        values = {part: self.cleaned_data[f"{offer.name}-{part}"] for part in offer.asks_for}
        return Choice(offer.name, **values | {"api_key": values.get("api_key") or None})


def _field(offer: Offer, part: str) -> forms.CharField:
    field = forms.CharField(label=LABELS[part], required=False, max_length=4000)
    field.widget.attrs |= {"autocomplete": "off", "autocapitalize": "none", "spellcheck": "false"}
    saved = getattr(settings.CONFIG, SETTING_OF[part]) if offer.is_current else ""
    if part == "api_key":
        field.widget = forms.PasswordInput({"autocomplete": "new-password"})
        kept = "One is saved. Leave this empty to keep it, unless the address changes."
        field.help_text = kept if saved else "It is never shown again."
    elif part == "base_url":
        field.initial = choosing.without_password(saved)
        field.help_text = f"Such as {OLLAMA_URL} for Ollama." if offer.name == OPENAI else "Only for a gateway."
    else:
        field.initial, field.help_text = saved, "Leave it empty for the default."
    if variable := model_settings.overridden().get(SETTING_OF[part]):
        field.disabled, field.help_text = True, f"{variable} sets this, whichever provider is chosen."
    return field


@sensitive_post_parameters()
@store_page(Right.MANAGE, "GET", "POST")
def model_choice(request: StoreRequest) -> HttpResponse:
    choosing.require_operator(request.actor)
    if request.method != "POST" and "HX-Request" in request.headers:
        return render(request, "settings/model_test.html", _test())
    form = ChoiceForm(posted(request))
    if form.is_valid():
        try:
            _save(request, form.choice())
            return redirect("model", request.store.name)
        except choosing.StaleChoice as error:
            messages.warning(request, str(error))
            return redirect("model", request.store.name)
        except (DreamdeskError, OSError) as error:
            form.add_error(None, f"Nothing was saved. {describe(error)}")
    return form_page(request, "settings/model.html", form, **_context(request, form), **_test())


@store_page(Right.MANAGE, "POST")
def test_model(request: StoreRequest) -> HttpResponse:
    choosing.require_operator(request.actor)
    with refusal_shown(request):
        choosing.require_unchanged(number_in(request.POST, "stamp"))
        if settings.CONFIG.model_provider not in UNTESTED:
            choosing.request_test(request.store, actor=request.actor)
    return redirect("model", request.store.name)


@store_page(Right.MANAGE, "POST")
def dream_with_model(request: StoreRequest) -> HttpResponse:
    """Reads again what had no model, or hands a dream under way to the provider that is now chosen."""
    store = request.store
    choosing.require_operator(request.actor)
    with refusal_shown(request):
        choosing.require_unchanged(number_in(request.POST, "stamp"))
        # Starting again would take a dream over, and pay twice for what it has in flight.
        running = store.dreams.filter(state=Dream.State.RUNNING, analyzer=settings.CONFIG.model_provider).first()
        if dream := running or start_dream(store, actor=request.actor, again="again" in request.POST):
            return redirect("dream", store.name, dream.pk)
        messages.info(request, "There is nothing to dream about.")
    return redirect("model", store.name)


def _save(request: StoreRequest, choice: Choice) -> None:
    if lack := OFFERS[choice.provider].lack:
        raise DreamdeskError(lack)
    is_news = choosing.choose_provider(choice, actor=request.actor, seen=number_in(request.POST, "stamp"))
    messages.success(request, f"Saved. Dreams now use {choice.provider}." if is_news else "Nothing has changed.")
    if "test" in request.POST and choice.provider not in UNTESTED:
        choosing.request_test(request.store, actor=request.actor)


def _test() -> dict[str, Any]:
    test = choosing.last_test()
    return {"test": test, "is_testing": test and test.state in UNFINISHED}


def _context(request: StoreRequest, form: ChoiceForm) -> dict[str, Any]:
    store, current = request.store, settings.CONFIG.model_provider
    stamp, missed = choosing.settings_stamp(), read_without_model(store).count()
    sources, again = next_reading(store, request.actor)
    costs = {name: offer.cost(sources, again=again) for name, offer in OFFERS.items()}
    return {
        "stamp": stamp,
        "current": current,
        "offers": [
            (offer, costs[name], offer.objection(store), form.fields_of(offer)) for name, offer in OFFERS.items()
        ],
        "priced": sources.count(),
        "again": again,
        "missed": missed if current != BUILTIN else 0,
        "cost": costs[current],
        "running": store.dreams.filter(state=Dream.State.RUNNING).first(),
        "can_test": current not in UNTESTED,
        "fixed_by": model_settings.overridden().get(PROVIDER),
        "file": model_settings.config_file(),
        "is_writable": model_settings.is_writable(),
        "has_other_workers": bool(settings.CONFIG.redis_url),
    }

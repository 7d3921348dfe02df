"""Tokens, profiles and ways to connect; and a person's feedback on an entry."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from memoryapp.access.permissions import Right
from memoryapp.accounts import tokens
from memoryapp.core.enums import KIND_LABELS
from memoryapp.core.errors import DreamdeskError, NotFound
from memoryapp.ingest.suggestions import give_feedback
from memoryapp.models import Membership
from memoryapp.models.agents import ProfileEdit, Token
from memoryapp.rows.revisions import find_entry
from memoryapp.serving import profiles
from memoryapp.serving.export import mirrors
from memoryapp.views.middleware import (
    StoreRequest,
    form_page,
    own_address,
    posted,
    refusal_shown,
    store_page,
)
from memoryapp.views.submissions import StampedForm, locked, sent_once


class TokenForm(forms.Form):
    name = forms.CharField(
        max_length=tokens.LONGEST_NAME, required=False, help_text="What it is for, such as a laptop."
    )
    role = forms.ChoiceField(
        label="Rights",
        initial=Token.Role.AGENT,
        widget=forms.RadioSelect,
        choices=[
            (Token.Role.AGENT, "An agent’s: read memory, hand in sessions and suggest"),
            (Token.Role.REVIEWER, "A reviewer’s: read memory and changes, and decide in your name"),
        ],
    )
    profile = forms.ChoiceField()
    is_pinned = forms.BooleanField(label="Keep to the profile as it is now, whatever is edited later", required=False)
    member = forms.ChoiceField(
        label="For", required=False, help_text="Its sessions count as that member’s, and it ends with their role."
    )

    def __init__(self, data: Any, edits: list[ProfileEdit], members: list[str]) -> None:
        super().__init__(data, initial={"profile": profiles.DEFAULT})
        for field, names in (("profile", [edit.profile.name for edit in edits]), ("member", ["", *members])):
            self.fields[field].choices = [(name, name or "Nobody in particular") for name in names]  # type: ignore[attr-defined]


class Lines(forms.CharField):
    widget = forms.Textarea(attrs={"rows": 2})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return list(super().clean(value).splitlines())


class ProfileForm(StampedForm):
    name = forms.CharField(max_length=64)
    projects = Lines(required=False, help_text="One a line; empty for all. Global entries are always read.")
    kinds = forms.MultipleChoiceField(
        required=False,
        widget=forms.CheckboxSelectMultiple,
        choices=KIND_LABELS,
        help_text="None ticked means all.",
    )
    pages = Lines(required=False, help_text="How their paths begin, one a line, such as skills/. Empty for all.")
    top = forms.IntegerField(label="Results", required=False, min_value=1, max_value=1000, help_text="Empty for 8.")
    budget = forms.IntegerField(
        label="Budget", min_value=1, max_value=10**6, help_text="In characters, for each recall."
    )
    allows_deep = forms.BooleanField(label="Allow deep recall, which quotes approved sessions", required=False)


@store_page(Right.MANAGE, "GET", "POST")
@sent_once("That token was made already, and cannot be shown again. If you lack it, revoke it and make another.")
def agent_settings(request: StoreRequest) -> HttpResponse:
    store, made, secret = request.store, None, ""
    edits = profiles.list_profiles(store)
    members = store.memberships.filter(role__in=(Membership.Role.OWNER, Membership.Role.MEMBER))
    names = list(members.order_by("user__username").values_list("user__username", flat=True))
    form = TokenForm(posted(request), edits, names)
    if form.is_valid():
        chosen = dict(form.cleaned_data)
        pinned = profiles.find_profile(store, chosen["profile"]).number if chosen.pop("is_pinned") else None
        with refusal_shown(form):
            # Shown at once and not after a redirect, which would put it in the session's row.
            made, secret = tokens.issue_token(store, actor=request.actor, pinned_edit=pinned, **chosen)
            form = TokenForm(None, edits, names)
    context = {
        "made": made,
        "secret": secret,
        "tokens": tokens.list_tokens(store, actor=request.actor),
        "profiles": [(edit, profiles.describe_profile(edit)) for edit in edits],
        "mirrors": mirrors(store),
        "hosted": store.hosted.order_by("pk"),
        "address": own_address(request),
    }
    return form_page(request, "settings/agents.html", form, **context)


@store_page(Right.MANAGE, "POST")
def revoke_token(request: StoreRequest, token_id: int) -> HttpResponse:
    tokens.revoke_token(request.store, token_id, actor=request.actor)
    messages.success(request, f"Token {token_id} is revoked.")
    return redirect("agent-settings", request.store.name)


@store_page(Right.MANAGE, "GET", "POST")
@locked
def edit_profile(request: StoreRequest, profile_id: int | None = None) -> HttpResponse:
    edits = ProfileEdit.objects.filter(profile__store=request.store, profile=profile_id or 0).select_related("profile")
    history = list(edits.order_by("-number"))
    if profile_id is not None and not history:
        raise NotFound
    name = history[0].profile.name if history else ""
    initial = profiles.settings_of(history[0] if history else ProfileEdit())
    form = ProfileForm(posted(request), initial=initial)
    if name:
        del form.fields["name"]
    if form.is_valid():
        with refusal_shown(form):
            if request.store.profiles.filter(name=form.cleaned_data.get("name")).exists():
                raise DreamdeskError("There is a profile of that name already. Edit it, or choose another name.")
            saved = profiles.save_profile(request.store, actor=request.actor, **{"name": name, **form.cleaned_data})
            messages.success(request, f"Saved as edit {saved.number} of {saved.profile.name}.")
            return redirect("agent-settings", request.store.name)
    described = [(edit, profiles.describe_profile(edit)) for edit in history]
    return form_page(request, "settings/profile.html", form, name=name, history=described)


@store_page(Right.READ, "POST")
def entry_feedback(request: StoreRequest, entry_id: int) -> HttpResponse:
    entry, note = find_entry(request.store, entry_id), request.POST.get("note", "")
    with refusal_shown(request):
        give_feedback(request.store, entry, request.POST.get("verdict", ""), actor=request.actor, note=note)
        messages.success(request, "Thank you. The next dream takes it up.")
    return redirect("entry", request.store.name, entry_id)

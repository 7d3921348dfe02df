"""Who is in a store, and who is invited."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse

from memoryapp.access.permissions import Right, rights_of
from memoryapp.accounts import invitations
from memoryapp.accounts.stores import change_role, remove_member
from memoryapp.accounts.tokens import describe_revoked, revocations
from memoryapp.core.errors import DreamdeskError
from memoryapp.models import Membership
from memoryapp.views.middleware import (
    StoreRequest,
    form_page,
    own_address,
    posted,
    refusal_shown,
    store_page,
)
from memoryapp.views.submissions import locked, sent_once

ROLES = {
    Membership.Role.MEMBER: "reads memory, hands in sessions, and corrects what is their own or about them",
    Membership.Role.REVIEWER: "decides on changes, and sees the turns around a quote",
    Membership.Role.AUDITOR: "reads traces, history and the log, and corrects only what is their own or about them",
    Membership.Role.OWNER: "does everything in this store, and reads every transcript",
}


class InviteForm(forms.Form):
    name = forms.CharField(
        max_length=150,
        help_text="Their user name, new or existing. When they have joined, link them to their names below.",
        widget=forms.TextInput({"autocomplete": "off", "autocapitalize": "none"}),
    )
    role = forms.ChoiceField(
        choices=[(role.value, f"{role.label}: {what}") for role, what in ROLES.items()],
        initial=Membership.Role.MEMBER,
        widget=forms.RadioSelect,
    )


@store_page(Right.MANAGE, "GET", "POST")
@sent_once("That invitation was made already, so nothing changed. If you lack its link, invite them again.")
def members(request: StoreRequest) -> HttpResponse:
    store, form, invited = request.store, InviteForm(posted(request)), None
    if form.is_valid():
        with refusal_shown(form):
            name = form.cleaned_data["name"]
            token = invitations.invite(store, name, form.cleaned_data["role"], actor=request.actor)
            # Shown in this answer, not after a redirect: the link would have to be stored for that.
            invited, form = {"name": name, "link": own_address(request) + reverse("join", args=[token])}, InviteForm()
    context = {
        "memberships": store.memberships.select_related("user").order_by("user__username"),
        "invitations": invitations.open_invitations().filter(store=store).order_by("name"),
        "roles": list(ROLES),
        "invited": invited,
    }
    return form_page(request, "settings/members.html", form, **context)


@store_page(Right.MANAGE, "POST")
@locked
def member(request: StoreRequest, member_id: int) -> HttpResponse:
    store = request.store
    membership = get_object_or_404(store.memberships.select_related("user"), user=member_id)
    name, role = membership.user.username, membership.role
    with refusal_shown(request):
        if role not in (request.POST.get("shown", role), request.POST.get("role")):
            raise DreamdeskError(f"Someone made {name} {role} after the page was shown, so nothing was done.")
        with revocations(store) as revoked:
            if "remove" in request.POST:
                remove_member(store, name, actor=request.actor)
                done = f"{name} no longer has a role in {store.name}."
            else:
                role = change_role(store, name, request.POST.get("role", ""), actor=request.actor).role
                done = f"{name} is now {role}."
        messages.success(request, done + describe_revoked(revoked))
    return redirect("members", store.name) if Right.MANAGE in rights_of(request.actor, store) else redirect("home")


@store_page(Right.MANAGE, "POST")
def withdraw(request: StoreRequest, invitation_id: int) -> HttpResponse:
    invitations.withdraw(request.store, invitation_id, actor=request.actor)
    messages.success(request, "The invitation is withdrawn, and its link no longer works.")
    return redirect("members", request.store.name)

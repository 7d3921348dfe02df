"""Signing in and out, passwords, and the page that an invitation's link opens."""

import time
from datetime import timedelta

from django import forms
from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_GET, require_POST

from memoryapp.accounts import invitations
from memoryapp.accounts.signin import LIFETIME, Throttled, browser_proof, check_password, redeem_link, set_password
from memoryapp.core.errors import DreamdeskError
from memoryapp.models import Membership, User
from memoryapp.views.members import ROLES
from memoryapp.views.middleware import form_page, next_url, posted, refusal_shown, shows_and_takes

BY_LINK_AT = "by_link_at"  # in the session
BROWSER, BROWSER_AGE = "dreamdesk_browser", timedelta(days=365)  # a cookie that outlasts signing out
FIRST_PAGES: dict[str, str] = {Membership.Role.REVIEWER: "review", Membership.Role.AUDITOR: "audit"}


def _password(label: str, autocomplete: str, help_text: str = "") -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": autocomplete})
    return forms.CharField(label=label, strip=False, max_length=1000, widget=widget, help_text=help_text)


class SignInForm(forms.Form):
    name = forms.CharField(
        max_length=150,
        widget=forms.TextInput({"autocomplete": "username", "autocapitalize": "none", "autofocus": True}),
    )
    password = _password("Password", "current-password")


class PasswordForm(forms.Form):
    current = _password("Current password", "current-password")
    password = _password("New password", "new-password", "At least 8 characters. Not a common one, nor like your name.")
    again = _password("New password again", "new-password")

    def __init__(self, request: HttpRequest, *, asks_current: bool) -> None:
        super().__init__(posted(request))
        if not asks_current:
            del self.fields["current"]

    def clean_again(self) -> str:
        if self.cleaned_data["again"] != self.data.get("password"):
            raise forms.ValidationError("The two passwords differ.")
        return str(self.cleaned_data["again"])


@login_not_required
@sensitive_post_parameters()
@shows_and_takes
def sign_in(request: HttpRequest) -> HttpResponse:
    onward = next_url(request, reverse("home"))
    if request.user.is_authenticated and request.method != "POST":
        return redirect(onward)
    form = SignInForm(posted(request))
    if form.is_valid():
        try:
            user = _checked(request, User.normalize_username(form.cleaned_data["name"]), form.cleaned_data["password"])
        except Throttled as error:
            form.add_error(None, str(error))
            return _door(request, form, onward, 429)
        if user:
            auth.login(request, user)
            return _known(request, redirect(onward))
        form.add_error(None, "That name and password do not match.")
    return _door(request, form, onward, 400 if form.errors else 200)


@login_not_required
@require_GET  # not HEAD, with which link checkers would use a link up
def redeem(request: HttpRequest, token: str) -> HttpResponse:
    user = redeem_link(token, address=_address(request))
    if user is None:
        return _door(request, SignInForm(), reverse("home"), 403, link_failed=True)
    # The operator can always print another link, and should see the console first.
    is_new = not (user.last_login or user.has_usable_password() or user.is_superuser)
    auth.login(request, user)
    request.session[BY_LINK_AT] = time.time()
    return _known(request, redirect("account" if is_new else "home"))


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    auth.logout(request)
    return redirect(next_url(request, reverse("sign-in")))


@sensitive_post_parameters()
@shows_and_takes
def account(request: HttpRequest) -> HttpResponse:
    user = request.user
    assert isinstance(user, User)
    # A fresh link stands in for a forgotten password.
    by_link = time.time() - request.session.get(BY_LINK_AT, 0) < LIFETIME.total_seconds()
    form = PasswordForm(request, asks_current=user.has_usable_password() and not by_link)
    # A password of their own choosing would go round the provider's checks.
    is_linked = _has_provider() and user.provider_accounts.exists()
    is_the_providers = is_linked and not (by_link or user.has_usable_password())
    if not is_the_providers and form.is_valid():
        with refusal_shown(form):
            if "current" in form.fields and not _checked(request, user.username, form.cleaned_data["current"]):
                raise DreamdeskError("That is not your current password.")
            set_password(user, form.cleaned_data["password"])
            auth.update_session_auth_hash(request, user)
            request.session.pop(BY_LINK_AT, None)
            messages.success(request, "Your password is set. Any other browser has been signed out.")
            return _known(request, redirect("home"))
    roles = user.memberships.select_related("store").order_by("store__name")
    return form_page(request, "account.html", form, roles=roles, is_the_providers=is_the_providers)


@login_not_required
@sensitive_post_parameters()
@shows_and_takes
def join(request: HttpRequest, token: str) -> HttpResponse:
    """Shows or accepts an invitation. Opening it changes nothing, since chat programs open links to preview them."""
    invitation = invitations.find_invitation(token)
    if invitation is None:
        return render(request, "join.html", status=404)
    user = invitations.account_of(invitation)
    form = forms.Form(posted(request)) if user else PasswordForm(request, asks_current=False)
    if form.is_valid() and user in (None, request.user):
        with refusal_shown(form):
            if user:
                invitations.accept(invitation, user)
            else:
                auth.login(request, invitations.accept_as_new(invitation, form.cleaned_data["password"]))
            messages.success(request, f"Welcome to {invitation.store.name}.")
            return _known(request, redirect(FIRST_PAGES.get(invitation.role, "memory"), invitation.store.name))
    context = {"invitation": invitation, "account": user, "task": ROLES[Membership.Role(invitation.role)]}
    return form_page(request, "join.html", form, has_provider=_has_provider(), **context)


def _door(request: HttpRequest, form: SignInForm, onward: str, status: int, **more: object) -> HttpResponse:
    context = {"form": form, "onward": onward, "has_provider": _has_provider(), **more}
    return render(request, "sign_in.html", context, status=status)


def _has_provider() -> bool:
    return bool(settings.CONFIG.oidc_issuer)


def _checked(request: HttpRequest, name: str, password: str) -> User | None:
    return check_password(name, password, address=_address(request), proof=request.COOKIES.get(BROWSER, ""))


def _address(request: HttpRequest) -> str:
    return str(request.META.get("REMOTE_ADDR", ""))


def _known(request: HttpRequest, response: HttpResponse) -> HttpResponse:
    """Marks the browser as one in which the user has signed in."""
    assert isinstance(request.user, User)
    proof, secure = browser_proof(request.user), settings.SESSION_COOKIE_SECURE
    response.set_cookie(BROWSER, proof, BROWSER_AGE, secure=secure, httponly=True, samesite="Lax")
    return response

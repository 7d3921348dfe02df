"""Signing in at an OpenID Connect provider: the code flow, with PKCE."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_GET

from memoryapp.accounts.oidc import user_for
from memoryapp.core.errors import Forbidden, NotFound
from memoryapp.views.middleware import next_url, own_address

logger = logging.getLogger(__name__)

ONWARD = "oidc_onward"  # in the session


@login_not_required
@require_GET
def start(request: HttpRequest) -> HttpResponse:
    with _provider() as provider:
        request.session[ONWARD] = next_url(request, reverse("home"))
        back = own_address(request) + reverse("oidc-callback")
        return redirect(provider.authorize_redirect(request, back).url)


@login_not_required
@require_GET
def callback(request: HttpRequest) -> HttpResponse:
    with _provider() as provider:
        token = provider.authorize_access_token(request)
        claims = dict(token["userinfo"])
        name = settings.CONFIG.oidc_name_claim
        is_lacking = name not in claims or (name == "email" and "email_verified" not in claims)
        if is_lacking and "userinfo_endpoint" in provider.load_server_metadata():  # some keep these out of the ID token
            more = provider.userinfo(token=token)
            if all(claims.get(claim, more.get(claim)) == more.get(claim) for claim in ("sub", name)):
                claims = {**more, **claims}
    onward = request.session.pop(ONWARD, reverse("home"))
    auth.login(request, user_for(claims))
    return redirect(onward)


@contextmanager
def _provider() -> Iterator[Any]:
    config = settings.CONFIG
    if not config.oidc_issuer:
        raise NotFound("No provider is set.")
    client = _client(config.oidc_issuer, config.oidc_client_id, config.oidc_client_secret)
    try:
        yield client
    except Exception as error:  # three libraries' errors, which all end alike
        logger.warning("Signing in at the provider failed: %s %r", type(error).__name__, getattr(error, "error", ""))
        raise Forbidden("The provider did not sign you in. Try again; the operator's log has the cause.") from None


@cache
def _client(issuer: str, client_id: str, secret: str) -> Any:
    from authlib.integrations.django_client import OAuth

    return OAuth().register(
        "provider",
        client_id=client_id,
        client_secret=secret or None,
        server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"scope": "openid email profile", "code_challenge_method": "S256", "default_timeout": 10},
    )

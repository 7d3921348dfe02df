"""Signing in, against a provider on loopback."""

import re
import secrets
from urllib.parse import parse_qs, urlsplit

import pytest
from django.contrib.auth import get_user
from django.urls import reverse

from memoryapp.access.permissions import OPERATOR
from memoryapp.accounts.invitations import invite
from memoryapp.accounts.signin import issue_link
from memoryapp.models import User
from tests.support.oidc_provider import CLIENT, SECRET, Provider, new_key


@pytest.fixture
def sign_in(client, configure, store):
    with Provider() as provider:
        configure(oidc_issuer=provider.issuer, oidc_client_id=CLIENT, oidc_client_secret=SECRET)

        def sign_in(subject, *, onward="/s/default/", change=lambda url: url, key=None, userinfo=None, **claims):
            client.logout()
            at_provider = client.get("/oidc/", {"next": onward}).url
            provider.userinfo, claims = userinfo, ({} if userinfo else {"email_verified": True}) | claims
            return client.get(change(provider.authorize(at_provider, {"sub": subject} | claims, key)))

        yield sign_in
        provider.shutdown()


def test_a_member_is_known_by_name_once_and_by_subject_afterwards(sign_in, client, user_with):
    ines = user_with("member", "ines@example.org")
    assert sign_in("u1", email="Ines@example.org").url == "/s/default/"
    assert sign_in("u1", email="renamed@example.org", onward="https://example.org/").url == "/"
    assert get_user(client) == ines
    assert "tied to another account" in sign_in("u2", email="ines@example.org").text


def test_whoever_took_the_name_first_loses_the_password(sign_in, user_with):
    user = user_with("member", "ines@example.org")
    user.set_password("known to another")
    user.save()
    sign_in("u1", email="ines@example.org")
    assert not User.objects.get(pk=user.pk).has_usable_password()


@pytest.mark.parametrize(
    ("in_token", "more", "status"),
    [
        ({}, {}, 302),
        ({"email": "ines@example.org"}, {}, 302),
        ({"email": "ines@example.org"}, {"email": "own@example.org"}, 403),
        ({}, {"sub": "u2"}, 403),
    ],
)
def test_what_the_token_lacks_is_asked_of_the_provider(sign_in, user_with, in_token, more, status):
    user_with("member", "ines@example.org")
    userinfo = {"sub": "u1", "email": "ines@example.org", "email_verified": True} | more
    assert sign_in("u1", userinfo=userinfo, **in_token).status_code == status


@pytest.mark.parametrize("address", ["\u0131ness@example.org", "ineß@example.org", "ine\u017fs@example.org"])
def test_an_address_that_only_resembles_a_name_opens_nothing(sign_in, user_with, address):
    user_with("member", "iness@example.org")
    assert "has no account here" in sign_in("u1", email=address).text


def test_only_the_operators_link_lets_a_linked_user_choose_a_password(sign_in, client, user_with):
    ines, typed = user_with("member", "ines@example.org"), dict.fromkeys(("password", "again"), secrets.token_hex(8))
    sign_in("u1", email=ines.username)
    assert "You have no password here" in client.post("/account/", typed).text
    assert not User.objects.get(pk=ines.pk).has_usable_password()
    client.get(f"/sign-in/{issue_link(ines.username)}/")
    client.post("/account/", typed)
    assert User.objects.get(pk=ines.pk).has_usable_password()


def test_an_invited_name_gets_an_account_but_no_role_yet(sign_in, store, client):
    invite(store, "new@example.org", "reviewer", actor=OPERATOR)
    assert sign_in("u1", email="new@example.org").status_code == 302
    assert not get_user(client).memberships.exists()


def test_the_buttons_lead_to_the_provider_and_back_to_the_invitation(sign_in, store, client, configure):
    def button(path):
        found = re.search(r'href="([^"]+)">\w[\w ]+ with single sign-on', client.get(path, follow=True).text)
        return found and urlsplit(found[1])

    assert parse_qs(button("/s/default/").query) == {"next": ["/s/default/"]}
    joining = reverse("join", args=[invite(store, "new@example.org", "reviewer", actor=OPERATOR)])
    link = button(joining)
    [onward] = parse_qs(link.query)["next"]
    assert (link.path, sign_in("u1", email="new@example.org", onward=onward).url) == ("/oidc/", joining)
    client.post(joining)
    assert get_user(client).memberships.get().role == "reviewer"

    client.logout()
    configure(oidc_issuer="")
    assert button("/sign-in/") is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"email": "stranger@example.org"}, "has no account here"),
        ({"email": "ines@example.org", "email_verified": False}, "no verified email"),
        ({"email": "operator"}, "cannot sign in this way"),
        ({"email": "ines@example.org", "change": lambda url: url.replace("state=", "state=x")}, "did not sign you in"),
        ({"email": "ines@example.org", "change": lambda url: url.replace("code=", "code=x")}, "did not sign you in"),
        *(
            ({"email": "ines@example.org", **wrong}, "did not sign you in")
            for wrong in (
                {"aud": "another"},
                {"iss": "http://127.0.0.1:1"},
                {"nonce": "old"},
                {"exp": 1},
                {"key": new_key()},
            )
        ),
    ],
)
def test_who_is_refused(sign_in, client, user_with, options, message):
    user_with("member", "ines@example.org")
    issue_link("operator")
    response = sign_in("u1", **options)
    assert (response.status_code, message in response.text, get_user(client).is_authenticated) == (403, True, False)

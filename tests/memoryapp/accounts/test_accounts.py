"""Links, passwords, invitations and roles."""

import re
from datetime import timedelta

import pytest
import time_machine
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from memoryapp.access.permissions import OPERATOR, Actor
from memoryapp.accounts import signin
from memoryapp.accounts.invitations import invite
from memoryapp.accounts.signin import issue_link, set_password
from memoryapp.accounts.stores import change_role, create_store, ensure_store, grant_role, remove_member
from memoryapp.core.errors import DreamdeskError, NotFound
from memoryapp.models import User
from memoryapp.models.stores import SignInAttempt

PASSWORD, NEW = "heron on a lamp post", "seven quiet ferries"


def later(**time):
    return time_machine.travel(timezone.now() + timedelta(**time))


def link(name):
    return reverse("redeem-link", args=[issue_link(name)])


def twice(password, **more):
    return {"password": password, "again": password, **more}


def sign_in(password=PASSWORD, name="rita", client=None, **more):
    return (client or Client()).post("/sign-in/", {"name": name, "password": password, **more})


def roles(store):
    return dict(store.memberships.values_list("user__username", "role"))


@pytest.fixture
def rita(user_with):
    user = user_with("reviewer", "rita")
    set_password(user, PASSWORD)
    return user


@pytest.fixture
def olga(user_with):
    return Actor.of(user_with("owner", "olga"))


def test_a_link_signs_in_once_and_not_after_it_expires(client, rita):
    first, late = link("rita"), link("rita")
    assert client.head(first).status_code == 405
    assert client.get(first, follow=True).redirect_chain[-1][0] == "/s/default/"
    assert Client().get(first).status_code == 403
    with later(minutes=16):
        assert Client().get(late).status_code == 403
    client.post("/sign-out/")
    assert client.get("/").url.startswith("/sign-in/")


def test_the_first_link_leads_to_choosing_a_password(client, user_with):
    user_with("member", "margareta")
    assert client.get(link("margareta")).url == "/account/"
    for weak, cause in (("short", "too short"), ("password123", "too common"), ("margareta1", "too similar")):
        assert cause in client.post("/account/", twice(weak)).text
    assert "differ" in client.post("/account/", twice(PASSWORD, again=NEW)).text
    assert client.post("/account/", twice(PASSWORD)).status_code == 302
    assert sign_in(name="margareta").status_code == 302


def test_changing_a_password_needs_the_old_one_and_signs_others_out(client, rita):
    elsewhere, unused = Client(), link("rita")
    sign_in(client=client), sign_in(client=elsewhere)
    assert "not your current password" in client.post("/account/", twice(NEW, current="guess")).text
    client.post("/account/", twice(NEW, current=PASSWORD))
    assert [each.get("/s/default/").status_code for each in (client, elsewhere)] == [200, 302]
    assert [sign_in(PASSWORD).status_code, sign_in(NEW).status_code, Client().get(unused).status_code] == [
        400,
        302,
        403,
    ]


def test_only_a_fresh_link_stands_in_for_a_forgotten_password(client, rita):
    client.get(link("rita"))
    with later(minutes=16):
        assert client.post("/account/", twice(NEW)).status_code == 400
    assert client.post("/account/", twice(NEW)).status_code == 302


@pytest.mark.parametrize("name", ["rita", "nobody"])
def test_guesses_at_a_name_are_throttled_whether_or_not_it_exists(rita, name):
    assert [sign_in("guess", name).status_code for _ in range(6)] == [400] * 5 + [429]
    assert "Try again in 15 min" in sign_in(PASSWORD, name.upper()).text
    assert name not in str(list(SignInAttempt.objects.values()))
    with later(minutes=16):
        assert sign_in().status_code == 302


def test_a_link_lifts_the_throttle_and_right_passwords_do_not_count(rita):
    for _ in range(5):
        sign_in("guess")
    assert Client().get(link("rita")).status_code == 302
    assert {sign_in().status_code for _ in range(7)} == {302}


def guess_from(number):
    return sign_in("guess", client=Client(REMOTE_ADDR=f"127.0.0.{number}")).status_code


def test_guesses_from_elsewhere_do_not_lock_a_name(rita):
    assert [guess_from(2) for _ in range(25)] == [400] * 5 + [429] * 20
    assert sign_in().status_code == 302
    assert guess_from(2) == 429  # her signing in wins them no more guesses


@pytest.mark.parametrize("way", ["password", "link", "new password"])
def test_a_known_browser_signs_in_while_guesses_from_many_addresses_are_throttled(rita, monkeypatch, way):
    monkeypatch.setattr(signin, "MOST_FOR_A_NAME", 3)
    monkeypatch.setattr(signin, "MOST_FROM_AN_ADDRESS", 3)
    browser, password = Client(), NEW if way == "new password" else PASSWORD
    sign_in(client=browser) if way == "password" else browser.get(link("rita"))
    if way == "new password":
        browser.post(reverse("account"), twice(NEW))
    browser.post(reverse("sign-out"))
    assert [guess_from(number) for number in (1, 1, 1, 2, 3)] == [400] * 3 + [429] * 2
    assert (sign_in(password).status_code, sign_in(password, client=browser).status_code) == (429, 302)
    assert [sign_in("guess", client=browser).status_code for _ in range(6)] == [400] * 5 + [429]


def test_a_browser_is_known_for_one_name_and_password(rita, user_with, monkeypatch):
    monkeypatch.setattr(signin, "MOST_FOR_A_NAME", 1)
    user_with("member", "mo")
    others, former = Client(), Client()
    others.get(link("mo"))
    sign_in(client=former)
    set_password(User.objects.get(username="rita"), NEW)
    guess_from(2)
    assert [sign_in("guess", client=browser).status_code for browser in (others, former)] == [429, 429]


def test_guesses_from_one_address_are_throttled_across_names(rita, monkeypatch):
    monkeypatch.setattr(signin, "MOST_FROM_AN_ADDRESS", 3)
    assert [sign_in("guess", name).status_code for name in "abcd"] == [400, 400, 400, 429]
    assert sign_in(client=Client(REMOTE_ADDR="127.0.0.2")).status_code == 302


@pytest.mark.parametrize(
    ("asked", "given"), [("/s/default/graph/", "/s/default/graph/"), ("//example.com/", "/"), ("graph", "/")]
)
def test_signing_in_leads_on_only_within_the_console(rita, asked, given):
    assert sign_in(next=asked).url == given


def test_signing_in_needs_a_csrf_token(rita):
    assert sign_in(client=Client(enforce_csrf_checks=True)).status_code == 403


def test_an_invitation_makes_an_account_once(client, store, olga):
    client.force_login(olga.user)
    page = client.post("/s/default/settings/members/", {"name": "max", "role": "reviewer"}).text
    [path], guest = re.findall(r"http://testserver(/join/[\w-]+/)", page), Client()
    assert path not in client.get("/s/default/settings/members/").text
    assert guest.get(path).status_code == 200
    assert "too short" in guest.post(path, twice("short")).text
    assert not User.objects.filter(username="max").exists()
    assert guest.post(path, twice(PASSWORD), follow=True).redirect_chain == [("/s/default/review/", 302)]
    assert roles(store)["max"] == "reviewer"
    assert Client().post(path, twice(NEW)).status_code == 404


@pytest.mark.parametrize(("role", "task", "page"), [("member", "hands in", ""), ("auditor", "reads traces", "audit/")])
def test_a_newcomer_is_told_their_role_and_led_to_its_page(client, store, role, task, page):
    path = reverse("join", args=[invite(store, "max", role, actor=OPERATOR)])
    assert task in client.get(path).text
    assert client.post(path, twice(PASSWORD)).url == client.get("/").url == f"/s/default/{page}"


@pytest.mark.parametrize("name", ["rita", "RITA", "ｒita", "fresh"])
def test_an_invitation_never_opens_an_account_that_exists(client, store, rita, user_with, name):
    user_with("auditor", "fresh")  # who has never signed in, and has no password
    other = ensure_store("other")
    owner = grant_role(other, "otto", "owner", actor=OPERATOR).user
    path, stranger = reverse("join", args=[invite(other, name, "member", actor=Actor.of(owner))]), Client()
    client.force_login(owner)
    for each in (client, stranger):
        each.post(path, twice(NEW))
        assert each.get("/s/default/").status_code != 200
    assert (sign_in(NEW, name).status_code, roles(other)) == (400, {"otto": "owner"})

    invited = User.objects.get(username="fresh") if name == "fresh" else rita
    client.force_login(invited)
    client.post(path)
    assert roles(other)[invited.username] == "member"


def test_an_invitation_ends_with_time_withdrawal_or_its_makers_role(client, store, olga, user_with):
    old, withdrawn, kept = (reverse("join", args=[invite(store, name, "owner", actor=olga)]) for name in "abc")
    with later(days=8):
        assert client.get(old).status_code == 404
    client.force_login(user_with("owner"))
    client.post(reverse("withdraw-invitation", args=["default", store.invitations.get(name="b").pk]))
    assert [client.get(path).status_code for path in (withdrawn, kept)] == [404, 200]
    change_role(store, "olga", "member", actor=OPERATOR)
    assert client.get(kept).status_code == 404


@pytest.mark.parametrize(("name", "cause"), [("Operator", "reserved"), ("a b", "cannot name"), ("OLGA", "already")])
def test_names_that_cannot_be_invited(store, olga, name, cause):
    with pytest.raises(DreamdeskError, match=cause):
        invite(store, name, "member", actor=olga)


def test_the_last_owner_stays_and_roles_are_changed_only_for_members(client, store, olga, rita):
    with pytest.raises(DreamdeskError, match="last owner"):
        remove_member(store, "olga", actor=olga)
    with pytest.raises(DreamdeskError, match="last owner"):
        change_role(store, "olga", "member", actor=olga)
    with pytest.raises(NotFound):
        change_role(store, "stranger", "member", actor=olga)
    client.force_login(olga.user)
    client.post(reverse("member", args=["default", rita.pk]), {"role": "owner"})
    assert client.post(reverse("member", args=["default", olga.user.pk]), {"remove": ""}).url == "/"
    assert (roles(store), client.get("/s/default/").status_code) == ({"rita": "owner"}, 404)


def test_whoever_creates_a_store_owns_it(store, olga):
    assert roles(create_store("team", actor=olga)) == {"olga": "owner"}
    for name, cause in (("TEAM", "taken"), ("demo", "taken"), ("../x", "cannot name")):
        with pytest.raises(DreamdeskError, match=cause):
            create_store(name, actor=olga)

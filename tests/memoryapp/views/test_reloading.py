"""A form that is sent again, by a reload or a double click, makes nothing more."""

import re

from django.contrib.sessions.models import Session

from memoryapp.accounts.invitations import find_invitation
from memoryapp.accounts.tokens import admit
from tests.support.browser import check

AGENTS, MEMBERS = "/s/default/settings/agents/", "/s/default/settings/members/"


def form_on(client, path, **fields):
    return {"csrfmiddlewaretoken": str(client.get(path).context["csrf_token"]), **fields}


def test_a_reload_makes_no_second_token(console, store):
    page = console.open("owner", AGENTS)
    page.get_by_role("button", name="Make the token").dblclick()
    secret = page.locator("#secret").inner_text()
    page.reload()
    assert page.get_by_text("That token was made already").is_visible()
    assert [admit(f"Bearer {secret}")] == list(store.tokens.all())
    assert secret not in page.content() + str([row.get_decoded() for row in Session.objects.all()])
    check(page, "token-reloaded")

    page.get_by_text("New token").click()
    page.get_by_role("button", name="Make the token").click()
    assert (page.locator("#secret").inner_text() != secret, store.tokens.count()) == (True, 2)


def test_a_reload_neither_kills_an_invitation_nor_revives_it(client, store, user_with):
    client.force_login(user_with("owner"))
    form = form_on(client, MEMBERS, name="ines", role="member")
    token = re.search(r"/join/([\w-]+)", client.post(MEMBERS, form).text)[1]
    assert "made already" in client.post(MEMBERS, form, follow=True).text
    assert [find_invitation(token)] == list(store.invitations.all())
    store.invitations.all().delete()
    client.post(MEMBERS, form)
    assert not store.invitations.exists()


def test_a_form_that_was_refused_can_be_sent_again(client, store, user_with):
    client.force_login(user_with("owner"))
    user_with("member", "ines")
    form = form_on(client, MEMBERS, name="ines", role="member")
    assert client.post(MEMBERS, form).status_code == 400
    store.memberships.filter(user__username="ines").delete()
    assert (client.post(MEMBERS, form).status_code, store.invitations.count()) == (200, 1)

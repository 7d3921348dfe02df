"""A token ends for good with the role that it rests on."""

from importlib import import_module

import pytest
from django.apps import apps

from memoryapp.access.permissions import OPERATOR, Actor
from memoryapp.accounts.stores import ensure_store, grant_role, remove_member
from memoryapp.accounts.tokens import BadToken, admit, issue_token
from memoryapp.models import Token


def works(secret):
    try:
        return bool(admit(f"Bearer {secret}"))
    except BadToken:
        return False


@pytest.fixture
def secrets(store, user_with):
    """Tokens that the owner olga made, and two that have nothing to do with her role here."""
    olga, other = Actor.of(user_with("owner", "olga")), ensure_store("other")
    user_with("member", "ines")
    grant_role(other, "olga", "owner", actor=OPERATOR)
    return {
        "shared": issue_token(store, actor=olga)[1],
        "for ines": issue_token(store, actor=olga, member="ines")[1],
        "own agent": issue_token(store, actor=olga, member="olga")[1],
        "own reviewer": issue_token(store, actor=olga, role="reviewer")[1],
        "operator's": issue_token(store, actor=OPERATOR)[1],
        "elsewhere": issue_token(other, actor=olga)[1],
    }


@pytest.mark.parametrize("is_of_release_0_4", [False, True])
@pytest.mark.parametrize(
    ("name", "role", "ended"),
    [
        ("ines", None, {"for ines"}),
        ("ines", "auditor", {"for ines"}),
        ("ines", "owner", set()),
        ("olga", None, {"shared", "for ines", "own agent", "own reviewer"}),
        ("olga", "member", {"shared", "for ines", "own reviewer"}),
        ("olga", "reviewer", {"shared", "for ines", "own agent"}),
        ("olga", "owner", set()),
    ],
)
def test_a_token_ends_with_the_role_behind_it_and_never_revives(store, secrets, name, role, ended, is_of_release_0_4):
    grant_role(store, name, role, actor=OPERATOR) if role else remove_member(store, name, actor=OPERATOR)
    again = grant_role(store, name, "owner", actor=OPERATOR).user
    secrets["made since"] = issue_token(store, actor=Actor.of(again))[1]
    assert store.audit_events.filter(action="token.revoked").count() == len(ended)
    if is_of_release_0_4:
        Token.objects.update(made_by=None, revoked_at=None)
        import_module("memoryapp.migrations.0007_token_makers").end_orphaned_tokens(apps, None)
    assert {which for which, secret in secrets.items() if not works(secret)} == ended
    remove_member(store, name, actor=OPERATOR)
    assert not works(secrets["made since"])


def test_the_owner_is_told_which_tokens_ended(client, store, secrets, user_with):
    client.force_login(user_with("owner"))
    token = store.tokens.get(user__username="ines")
    page = client.post(f"/s/default/settings/members/{token.user_id}/", {"remove": ""}, follow=True)
    assert f"Token {token.pk}, made by or for them, ended with that." in page.text

from datetime import UTC, datetime

import pytest
import time_machine

from memoryapp.access.permissions import OPERATOR, Actor, Right, rights_of
from memoryapp.accounts.stores import ensure_store, remove_member
from memoryapp.accounts.tokens import BadToken, TooManyRequests, actor_of, admit, issue_token
from memoryapp.core.errors import DreamdeskError, Forbidden
from memoryapp.models.agents import Token
from memoryapp.redaction import redact
from memoryapp.serving.profiles import save_profile
from reviewapp.agents.local import LocalMemory
from tests.support.browser import check


def test_a_token_is_shown_once_listed_and_revoked(cli, store):
    secret = cli("token", "--name", "laptop").out.strip()
    token = admit(f"Bearer {secret}")
    assert secret not in str(list(Token.objects.values())) + cli("token", "--list").out + redact(f"It is {secret}")
    assert [(each["name"], bool(each["used_at"])) for each in cli("token", "--list", "--json").json] == [
        ("laptop", True)
    ]

    assert cli("token", "--revoke", token.pk).status == cli("token", "--revoke", token.pk).status == 0
    with pytest.raises(BadToken):
        admit(f"Bearer {secret}")
    actions = list(store.audit_events.filter(action__startswith="token").values_list("action", flat=True))
    assert actions == ["token.created", "token.revoked"]
    assert "no token 99" in cli("token", "--revoke", 99).err


def test_rights_are_the_roles_and_in_one_store(store, token_for):
    agent, reviewer = (actor_of(admit(f"bearer {token_for(role=role)}")) for role in ("agent", "reviewer"))
    assert rights_of(agent, store) == {Right.READ, Right.INGEST}
    assert rights_of(reviewer, store) == {Right.READ, Right.INSPECT, Right.DECIDE}
    assert not rights_of(agent, ensure_store("other"))


def test_a_members_token_does_no_more_than_they_and_ends_with_their_role(store, token_for, user_with):
    user_with("member", "ines")
    with pytest.raises(DreamdeskError, match="no more than its member"):
        token_for(member="ines", role="reviewer")
    secret = token_for(member="ines")
    assert actor_of(admit(f"Bearer {secret}")).name == "ines"
    remove_member(store, "ines", actor=OPERATOR)
    with pytest.raises(BadToken):
        admit(f"Bearer {secret}")


def test_an_owner_makes_a_reviewers_token_in_no_other_name(store, user_with):
    owner, other = Actor.of(user_with("owner")), user_with("reviewer")
    assert issue_token(store, actor=owner, role="reviewer")[0].user == owner.user
    with pytest.raises(Forbidden):
        issue_token(store, actor=owner, role="reviewer", member=other.username)


def test_each_token_has_its_own_limit_each_minute(token_for, configure):
    configure(requests_per_minute=2)
    busy, calm = (f"Bearer {token_for()}" for _ in range(2))
    with time_machine.travel(datetime(2026, 3, 1, 9, 0, 45, tzinfo=UTC), tick=False) as clock:
        admit(busy), admit(busy), admit(calm)
        with pytest.raises(TooManyRequests, match="in 15 s"):
            admit(busy)
        clock.shift(15)
        assert admit(busy)


def test_edits_are_numbered_and_a_token_follows_them_unless_pinned(cli, store, known):
    assert cli("profile", "ops", "--kinds", "procedure", "--json").json["number"] == 1
    following, pinned = (cli("token", "--profile", name).out.strip() for name in ("ops", "ops@1"))
    assert cli("profile", "ops", "--kinds", "procedure", "--json").json["number"] == 1
    assert cli("profile", "ops", "--kinds", "preference", "--no-deep", "--json").json["number"] == 2

    def pages(secret):
        return [page["path"] for page in LocalMemory.of_token(admit(f"Bearer {secret}")).list_pages()]

    assert (pages(following), pages(pinned)) == ([known["linter"].page], [known["billing"].page])
    assert [edit["kinds"] for edit in cli("profile", "ops", "--json").json] == [["preference"], ["procedure"]]
    assert [edit["name"] for edit in cli("profile", "--json").json] == ["default", "ops"]
    assert "with an edit 3" in cli("token", "--profile", "ops@3").err


@pytest.mark.parametrize(
    ("name", "given", "complaint"),
    [
        ("a b", {}, "cannot name"),
        ("a", {"kinds": ["facts"]}, "not a kind"),
        ("a", {"pages": ["skill"]}, "No page's path"),
        ("a", {"budget": 0}, "nothing would be"),
    ],
)
def test_a_mistaken_profile_is_refused_whole(store, name, given, complaint):
    with pytest.raises(DreamdeskError, match=complaint):
        save_profile(store, name, actor=OPERATOR, **given)
    assert not store.profiles.exists()


def test_an_owner_makes_a_profile_and_a_token_and_revokes_it(console, store):
    page = console.open("owner", "/s/default/settings/agents/")
    page.get_by_role("link", name="New profile").click()
    page.get_by_label("Name").fill("ops")
    page.get_by_label("Projects").fill("billing\nsearch")
    page.get_by_label("Procedure").check()
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="ops").click()
    assert page.get_by_label("Projects").input_value() == "billing\nsearch"
    check(page, "profile")

    page.goto("/s/default/settings/agents/")
    page.get_by_label("Name", exact=True).fill("Build server")
    page.get_by_label("Profile", exact=True).select_option("ops")
    page.get_by_role("button", name="Make the token").click()
    secret = page.locator("#secret").inner_text()
    assert secret in page.locator("#recipe-mcp").inner_text()
    assert admit(f"Bearer {secret}").profile.edits.get().projects == ["billing", "search"]
    check(page, "agents")

    page.get_by_role("button", name="Revoke").click()
    assert page.get_by_text("Revoked", exact=True).is_visible()
    assert secret not in page.content()

    reference = console.open(None, "/api/v1/docs")
    assert reference.get_by_role("heading", name="POST /api/v1/stores/{store}/decisions").is_visible()
    check(reference, "api")

"""A legal hold keeps a transcript for the people who may read it, and its release shows what it lets go."""

import io
import zipfile
from datetime import timedelta

import pytest
from django.db.models import F
from playwright.sync_api import expect

from memoryapp.access.permissions import OPERATOR, Actor
from memoryapp.accounts.tokens import issue_token
from memoryapp.erasure import requests
from memoryapp.erasure.retention import expire_transcripts
from memoryapp.models import Turn
from memoryapp.privacy.legal_holds import holds_in_force, place_hold
from reviewapp.auditing.packs import personal_pack
from reviewapp.erasure.hold_release import preview_release
from reviewapp.repository.pruning import prune
from reviewapp.review.decisions import approve_all
from tests.memoryapp.erasure.support import SECRET, claims, entry_with, erase_entry, erase_words, exclude
from tests.support.browser import check
from tests.support.helpers import RULE, session

SAID = (SECRET, "What is in the merger notes?")


@pytest.fixture
def mo(store, user_with, hand_in, dream_over):
    """A member, whose session s1 has been learned from, beside the operator's s2."""
    member = Actor.of(user_with("member", "mo"))
    hand_in(session(*SAID, title="Quillfeather talks"), actor=member)
    dream_over(session(RULE, "Please tidy up the changelog.", id="s2", title="House rules"))
    approve_all(store, actor=OPERATOR)
    return member


def source_id(store, name="s1"):
    return store.sources.get(external_id=name).pk


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return "\n".join(archive.read(name).decode() for name in archive.namelist())


def age(store):
    store.versions.update(at=F("at") - timedelta(days=31), commit="")
    store.sources.update(ingested_at=F("ingested_at") - timedelta(days=31))
    store.transcript_days = 30
    store.save(update_fields=["transcript_days"])


@pytest.mark.parametrize("on_source", [False, True])
@pytest.mark.parametrize("how", ["exclusion", "tag"])
def test_a_held_transcript_stays_with_people_and_not_with_agents(store, mo, hand_in, client, user_with, how, on_source):
    pk = source_id(store)
    place_hold(store, pk if on_source else None, actor=OPERATOR)
    tagged = session(*SAID, "#incognito", title="Quillfeather talks")
    exclude(store, "s1", mo) if how == "exclusion" else hand_in(tagged, actor=mo)
    address = f"/s/default/sources/{pk}/"

    for user in (mo.user, user_with("owner")):
        client.force_login(user)
        page, listed = client.get(address).text, client.get("/s/default/sources/?q=quillfeather").text
        assert "What is in the merger notes?" in page
        assert "a legal hold keeps it" in page
        assert "Quillfeather talks" in listed
        assert ">held<" in listed
        assert "Nothing of it is kept" not in page + listed
        download = unzipped(client.get(address, {"download": ""}).content)
        assert SAID[1] in download
        assert '"held": true' in download
    assert SAID[1] in unzipped(personal_pack(store, actor=mo))
    assert store.audit_events.filter(action="source.downloaded").count() == 2

    for role, status in (("member", 404), ("reviewer", 403), ("auditor", 403)):
        client.force_login(user_with(role))
        assert [client.get(address, query).status_code for query in ({}, {"download": ""})] == [status] * 2
    quote = store.sources.get(pk=pk).evidence.first().pk
    assert "Zanzibrook" in client.get(address, {"evidence": quote}).text
    assert ">held<" in client.get(f"/s/default/audit/sources/{pk}/").text

    client.logout()
    api, tokens = "/api/v1/stores/default", (issue_token(store, actor=OPERATOR, role=r) for r in ("agent", "reviewer"))
    as_agent, as_reviewer = ({"Authorization": f"Bearer {secret}"} for _, secret in tokens)
    answers = [
        client.get(f"{api}/recall?q=merger+notes+Quillfeather+Zanzibrook&deep=true", headers=as_agent),
        client.get(f"{api}/sources", headers=as_reviewer),
        client.post(f"{api}/sources", tagged, content_type="application/json", headers=as_agent),
    ]
    assert [answer.status_code for answer in answers] == [200] * 3
    assert not any(word in answer.text for answer in answers for word in ("merger", "Quillfeather", "Zanzibrook"))


def test_the_command_downloads_a_transcript_while_it_is_kept(store, mo, cli, tmp_path):
    pk, hold = source_id(store), place_hold(store, actor=OPERATOR)
    exclude(store, "s1", mo)
    assert cli("pack", tmp_path / "held.zip", "--source", pk).status == 0
    assert SECRET in unzipped((tmp_path / "held.zip").read_bytes())
    cli("holds", "--release", hold.pk, "--yes")
    assert "nothing of it is kept" in cli("pack", tmp_path / "gone.zip", "--source", pk).err


@pytest.mark.parametrize("how", ["exclusion", "entry", "phrase"])
@pytest.mark.parametrize("also_held", [None, "s1", "s2"])
def test_a_release_removes_what_its_preview_showed(store, mo, cli, how, also_held):
    hold = place_hold(store, actor=OPERATOR)
    if also_held:
        place_hold(store, source_id(store, also_held), actor=OPERATOR)
    {
        "exclusion": lambda: exclude(store, "s1", mo),
        "entry": lambda: erase_entry(store, entry_with(store, "merger").id),
        "phrase": lambda: erase_words(store, "Zanzibrook", "linter"),
    }[how]()

    def state():
        entries = set(store.entryrevisions.values_list("entry", flat=True))
        return entries, set(Turn.objects.values_list("source", "number", "text")), store.audit_events.count()

    entries, turns, _ = before = state()
    seen = cli("holds", "--release", hold.pk, "--preview", "--json").json
    assert state() == before
    assert holds_in_force(store).filter(pk=hold.pk).exists()
    [receipt] = cli("holds", "--release", hold.pk, "--seen", seen["seen"], "--json").json["receipts"]
    [shown], (entries_left, turns_left, _) = seen["erasures"], state()
    assert set(shown["entries"]) == entries - entries_left
    assert {source["id"] for source in shown["sources"]} == {source for source, *_ in turns - turns_left}
    assert shown["held"] == receipt["deferred"]


def test_the_preview_has_what_the_next_night_cuts_and_prunes(store, mo):
    hold, other = (place_hold(store, source_id(store, name), actor=OPERATOR) for name in ("s1", "s2"))
    age(store)
    first = preview_release(store, hold.pk, actor=OPERATOR)
    assert ([source.pk for source, _ in first.expiring], first.versions) == ([hold.source_id], 0)
    other.delete()
    expire_transcripts(store)
    seen = preview_release(store, hold.pk, actor=OPERATOR)
    hold.delete()
    assert ([turns for _, turns in seen.expiring], seen.versions) == ([expire_transcripts(store)], prune(store))
    assert seen.versions == 1


def test_the_command_asks_first_if_anything_would_go(store, mo, cli, monkeypatch):
    idle, hold = (place_hold(store, source_id(store, name), actor=OPERATOR) for name in ("s2", "s1"))
    exclude(store, "s1", mo)
    monkeypatch.setattr("sys.stdin", io.StringIO("no\nyes\n"))
    assert cli("holds", "--release", idle.pk).status == 0
    refused = cli("holds", "--release", hold.pk)
    assert "(Quillfeather talks) goes whole" in refused.err
    assert "asked for by mo" in refused.err
    assert (refused.status, holds_in_force(store).count()) == (1, 1)
    assert "Verified" in cli("holds", "--release", hold.pk).out


def test_a_release_is_refused_if_more_would_go_than_was_shown(store, mo, client, user_with, cli):
    hold = place_hold(store, actor=OPERATOR)
    exclude(store, "s1", mo)
    address = f"/s/default/audit/holds/{hold.pk}/release/"
    client.force_login(user_with("auditor"))
    seen = client.get(address).context["seen"].digest
    requests.accept(requests.of_exclusion(store, source_id(store, "s2"), actor=OPERATOR))
    for stale in ({"seen": seen}, {}):
        page = client.post(address, stale, follow=True).text
        assert "was not released" in page
        assert "House rules" in page
    assert "was not released" in cli("holds", "--release", hold.pk, "--seen", seen).err
    assert (holds_in_force(store).count(), len(claims(store))) == (1, 2)


def test_an_owner_reads_a_held_session_and_releases_it(store, mo, console):
    pk = source_id(store)
    hold = place_hold(store, actor=OPERATOR, reason="Matter 12")
    exclude(store, "s1", mo)
    age(store)
    page = console.open("owner", "/s/default/sources/")
    check(page, "held-sources")
    page.get_by_role("link", name="Quillfeather talks").click()
    expect(page.get_by_text("a legal hold keeps it")).to_be_visible()
    check(page, "held-transcript")
    page.goto("/s/default/audit/holds/")
    page.get_by_role("link", name="Release").click()
    expect(page.get_by_text("goes whole")).to_be_visible()
    check(page, "release-hold")
    page.get_by_role("button", name=f"Release hold {hold.pk}").click()
    expect(page.get_by_text(f"Exclusion of source {pk}. Verified")).to_be_visible()
    check(page, "released-hold")
    page.goto(f"/s/default/sources/{pk}/")
    expect(page.get_by_text("Nothing of it is kept")).to_be_visible()

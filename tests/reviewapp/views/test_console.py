import json
import re
from dataclasses import replace
from datetime import UTC, datetime

import pytest
import time_machine
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from memoryapp.access.permissions import OPERATOR, Actor
from memoryapp.accounts.speakers import link_speaker
from memoryapp.core.entry_state import Link
from memoryapp.core.enums import Kind, Relation, Status
from memoryapp.editing.by_hand import Edit, add_entries, edit_entries
from memoryapp.editing.commit import commit_version
from memoryapp.models import Evidence, Turn
from memoryapp.recall import recall
from memoryapp.rows.revisions import find_entry, list_entries
from memoryapp.views.highlighting import runs
from memoryapp.wiki.entry_html import with_links
from reviewapp.project.urls import in_store
from reviewapp.review.decisions import approve
from tests.support.helpers import OTHER_RULE, RULE, session


@pytest.fixture
def ids(store, dream_over):
    said = ["First, the heron.", "Second.", "Third.", f"By the way, an egret. {RULE}", OTHER_RULE]
    approved, pending = dream_over(session(*said, title="Birds"))
    approve(store, [approved.pk], actor=OPERATOR)
    path = approved.page.removesuffix(".md")
    return {"path": path, "entry_id": approved.entry_id, "source_id": store.sources.get().pk, "change_id": pending.pk}


def url(name, ids, store="default"):
    [route] = [route for route in in_store if route.name == name]
    return reverse(name, kwargs={"store": store, **{key: ids[key] for key in route.pattern.converters}})


@pytest.fixture
def as_role(client, user_with):
    def as_role(role):
        client.force_login(user_with(role))
        return client

    return as_role


def test_memory_shows_only_what_is_approved(ids, as_role):
    client = as_role("member")
    for page in (url("memory", ids), url("page", ids), url("memory", ids) + "?q=linter+push"):
        html = client.get(page).text
        assert RULE in html
        assert OTHER_RULE not in html


def test_a_member_sees_the_quote_but_no_one_elses_transcript(store, ids, as_role, hand_in, user_with):
    client = as_role("member")
    [own] = hand_in(session("My own words.", id="mine"), actor=Actor.of(user_with("member")))
    html = "".join(client.get(url(name, ids)).text for name in ("entry", "sources", "memory", "graph"))
    assert f"<mark>{RULE}</mark>" in html
    assert "egret" not in html
    assert "Birds" not in html
    assert "My own words." in client.get(url("source", {"source_id": own.source.pk})).text


def test_a_reviewer_sees_the_turns_around_a_quote_and_is_audited(store, ids, as_role):
    [cited] = list_entries(store)[0].evidence
    html = as_role("reviewer").get(url("source", ids), {"evidence": cited.id}).text
    assert f'an egret. <mark id="quote">{RULE}</mark>' in html
    assert re.findall(r'id="turn-(\d+)"', html) == list("3456789")
    assert store.audit_events.get(action="source.viewed").user.username == "the-reviewer"


def test_a_quote_deep_in_a_long_transcript_opens_on_its_page(store, dream_over, as_role):
    [change] = dream_over(session(*["ok"] * 120, RULE))
    page = url("source", {"source_id": store.sources.get().pk})
    assert '<mark id="quote">' in as_role("owner").get(page, {"evidence": change.evidence.get().pk}).text


def test_transcript_and_memory_text_stay_text(store, dream_over, as_role):
    markup = "<img src=x onerror=alert(1)>"
    edited, *_ = dream_over(session(f"{RULE} {markup}", f"{OTHER_RULE} {markup}", title=markup, project=markup))
    approve(store, [edited.pk], actor=OPERATOR, text=f"`x` {markup}")
    ids, client = {"entry_id": edited.entry_id, "source_id": store.sources.get().pk}, as_role("owner")
    for name in ("memory", "entry", "sources", "source", "graph", "review"):
        response = client.get(url(name, ids))
        assert "&lt;img src=x" in response.text
        assert "<img src=x" not in response.text
        assert response["Content-Security-Policy"].startswith("default-src 'none'")


def listed(response):
    return [row.entry.text for row in response.context["rows"]]


@pytest.fixture
def wiki(store, ids):
    """Beside the approved rule: a fact, a pinned decision that names its page, and a fact that is superseded."""
    [port] = add_entries(store, ["Staging is on port 8443."], actor=OPERATOR, project="atlas", page="Hosts")
    text = "Deploy weekly; see [[hosts]], not `[[Hosts]]` or [[Nowhere]]."
    [deploy] = add_entries(store, [text], actor=OPERATOR, kind=Kind.DECISION, page="Deploys", pinned=True)
    [old] = add_entries(store, ["Staging is on port 80."], actor=OPERATOR, page="Hosts")
    linked = replace(find_entry(store, port.id), links=(Link(Relation.REASON, ids["entry_id"]),))
    commit_version(
        store, actor=OPERATOR, entries=[replace(find_entry(store, old.id), status=Status.SUPERSEDED), linked]
    )
    return {"port": port, "deploy": deploy, "old": old}


def test_search_and_filters(store, ids, wiki, as_role):
    client, (port, deploy, old) = as_role("owner"), (entry.text for entry in wiki.values())
    expected = {
        "": [RULE, deploy, port],
        "kind=decision": [deploy],
        "status=pinned": [deploy],
        "status=superseded": [old],
        "project=atlas": [port],
        "until=2026-03-01": [RULE],
        "since=2026-03-02": [deploy, port],
        f"source={ids['source_id']}": [RULE],
        "source=console": [deploy, port],
        "q=which+port+is+staging+on": [port],
        "q=tagin&status=any": [port, old],
        "q=staging&kind=decision": [],
    }
    assert {query: listed(client.get(f"/s/default/?{query}")) for query in expected} == expected
    assert not store.recalls.exists()


@pytest.mark.parametrize(
    "query", ["since=soon", "until=9999-12-31", "kind=x", "status=forgotten", "source=99", "q=%00"]
)
def test_a_bad_filter_is_named(ids, as_role, query):
    response = as_role("owner").get(f"/s/default/?{query}")
    assert (response.status_code, listed(response)) == (200, [])
    assert f'id="id_{query.partition("=")[0]}_error"' in response.text


def test_links_backlinks_and_moved_pages(store, ids, wiki, as_role):
    client, hosts = as_role("member"), "/s/default/pages/knowledge/hosts/"
    html = client.get("/s/default/pages/knowledge/deploys/").text
    assert f'see <a class="wikilink" href="{hosts}">hosts</a>, not <code>[[Hosts]]</code> or [[Nowhere]].' in html
    beside = {
        group["title"]: [page.link for page, _ in group["pages"]] for group in client.get(hosts).context["beside"]
    }
    assert (beside["Links to"], beside["Linked from"]) == ([ids["path"]], ["knowledge/deploys"])
    assert wiki["port"].text in client.get(url("entry", ids)).text

    edit_entries(store, {wiki["deploy"].id: Edit(page="Hosts")}, actor=OPERATOR)
    for page in ("/s/default/pages/knowledge/deploys/", "/s/default/pages/"):
        assert f'MOVED TO <a class="wikilink" href="{hosts}">' in client.get(page).text


def test_an_entry_tells_when_it_was_last_recalled(store, ids, as_role):
    client = as_role("member")
    assert "<dd>Never</dd>" in client.get(url("entry", ids)).text
    with time_machine.travel(datetime(2031, 5, 6, 7, 8, tzinfo=UTC)):
        recall(store, "run the linter", actor=OPERATOR)
    assert "6 May 2031, 07:08" in client.get(url("entry", ids)).text


def test_what_was_corrected_or_forgotten_is_not_shown_to_other_members(store, ids, as_role):
    edit_entries(store, {ids["entry_id"]: Edit("Lint first.")}, actor=OPERATOR)
    assert [RULE in as_role(role).get(url("entry", ids)).text for role in ("owner", "member")] == [True, False]
    commit_version(
        store, actor=OPERATOR, entries=[replace(find_entry(store, ids["entry_id"]), status=Status.FORGOTTEN)]
    )
    statuses = [as_role(role).get(url("entry", ids)).status_code for role in ("owner", "auditor", "member", "reviewer")]
    assert statuses == [200, 200, 404, 404]


def test_a_stale_form_keeps_what_was_typed_and_shows_the_other_edit(store, ids, as_role):
    client, entry = as_role("owner"), ids["entry_id"]
    form = {"entry": entry, "seen": store.version, f"text-{entry}": "Mine."}
    edit_entries(store, {entry: Edit("Theirs.")}, actor=OPERATOR)
    refused = client.post("/s/default/entries/edit/", form)
    assert [words in refused.text for words in ("operator changed entry", "Mine.", "now says: Theirs.")] == [True] * 3
    client.post("/s/default/entries/edit/", form | {"seen": refused.context["seen"]})
    assert find_entry(store, entry).text == "Mine."


def test_a_long_turn_is_cut_around_its_quote_and_opens_whole(store, hand_in, as_role):
    text = f"{'start ' * 3000}MIDDLE {'more ' * 3000}{RULE} {'end ' * 10}"
    [result] = hand_in(session(text))
    at = text.index(RULE)
    cited = result.source.evidence.create(turn=0, start=at, end=at + len(RULE), quote=RULE)
    client, page = as_role("owner"), url("source", {"source_id": result.source.pk})
    cut, whole = (client.get(page, {"evidence": cited.pk, **more}).text for more in ({}, {"turn": 0}))
    assert [(f'<mark id="quote">{RULE}</mark>' in html, "MIDDLE" in html) for html in (cut, whole)] == [
        (True, False),
        (True, True),
    ]
    assert store.audit_events.filter(action="source.viewed").count() == 2


def test_a_reviewer_cannot_ask_for_a_turn_far_from_the_quote(store, ids, as_role):
    [cited] = list_entries(store)[0].evidence
    assert as_role("reviewer").get(url("source", ids), {"evidence": cited.id, "turn": 1}).context["runs"] == []


def test_a_transcript_shows_proposals_only_to_those_who_review(store, ids, as_role, user_with):
    store.sources.update(handed_in_by=user_with("member"))
    marked = [
        f"<mark>{OTHER_RULE}</mark>" in as_role(role).get(url("source", ids)).text for role in ("owner", "member")
    ]
    assert marked == [True, False]
    assert [entry.text for entry, _ in as_role("member").get(url("source", ids)).context["learned"]] == [RULE]


def test_failed_and_parked_sources_are_listed_with_the_cause(store, ids, hand_in, as_role):
    failed, parked = (each.source for each in hand_in(session("One.", id="a"), session("Two.", id="b")))
    store.sources.filter(pk=parked.pk).update(failed_nights=3)
    for source in (failed, parked):
        store.dreams.get().readings.create(
            source=source, first_turn=0, end_turn=2, state="failed", error="It timed out."
        )
    for state, source in (("failed", failed), ("parked", parked)):
        response = as_role("owner").get(url("sources", ids), {"state": state})
        assert [row[0] for row in response.context["rows"]] == [source]
        assert "It timed out." in response.text


def upload(client, *files, **fields):
    files = [SimpleUploadedFile(name, content) for name, content in files]
    response = client.post(
        "/s/default/sources/upload/", {"files": files, **fields}, headers={"Accept": "application/json"}
    )
    return [(each["is_error"], each["message"]) for each in response.json()["files"]]


def test_each_uploaded_file_has_its_own_outcome_and_none_touches_the_disk(store, as_role, monkeypatch):
    monkeypatch.setattr("django.core.files.uploadhandler.TemporaryUploadedFile", None)
    client, good = as_role("member"), ("good.json", json.dumps(session(RULE)).encode() + b" " * 3_000_000)
    new, bad, again = upload(client, good, ("bad.json", b'{"messages": ['), good, project="atlas")
    assert (new, again) == ((False, "1 source: new"), (False, "1 source: already here"))
    assert bad[0]
    assert "line 1" in bad[1]
    assert list(store.sources.values_list("project", "handed_in_by__username")) == [("atlas", "the-member")]


def test_an_incognito_upload_keeps_neither_words_nor_name(store, as_role):
    upload(as_role("owner"), ("diary.json", json.dumps(session(RULE, title="Diary")).encode()), incognito="on")
    assert "diary" not in str(list(store.sources.values())).lower()
    assert (store.sources.get().state, store.sources.get().turns.count()) == ("incognito", 0)


def test_an_upload_over_the_limit_says_so(store, as_role, settings):
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = 2**20
    [(is_error, message)] = upload(as_role("owner"), ("big.txt", b"x" * 2**21))
    assert (is_error, message[:17], store.sources.count()) == (True, "That is over 1 MB", 0)


def test_markdown_makes_no_image_link_or_markup():
    text = '`x` ![a](https://example.com/a.png) [b](javascript:c) <b>d</b> [[e"]]'
    html = with_links(text, lambda name: f"/{name}")
    assert re.findall(r"<\w[^>]*>", html) == ["<code>", '<a class="wikilink" href="/e&quot;">']


@pytest.mark.parametrize("quote", ["Run", "`make test`", "test` and **mind", "rm *.pyc", "**kw <i>"])
def test_a_quote_is_marked_across_code_and_bold(quote):
    text = "Run `make test` and **mind this**:\n```sh\nrm *.pyc\n```\nPass **kw <i> to a/**/b/**/c."
    sought = Evidence(turn=0, start=text.index(quote), end=text.index(quote) + len(quote))
    [run] = runs([Turn(number=0, role="agent", text=text)], [], sought, whole=False)
    pieces = run.turns[0].pieces
    plain = {piece.is_sought: "".join(words for _, words in piece.parts) for piece in pieces}
    assert plain[True] == quote.replace("`", "").replace("**m", "m")
    shown = re.sub("</?(code|b|samp)>", "", "".join(piece.html for piece in pieces))
    assert shown == "Run make test and mind this:\nrm *.pyc\nPass **kw &lt;i&gt; to a/**/b/**/c."


def test_a_member_does_not_read_what_a_reviewer_edited_out(store, dream_over, as_role):
    [change] = dream_over(session("Always ask Quentin before you deploy."))
    approve(store, [change.pk], actor=OPERATOR, text="Always ask before you deploy.")
    page = url("entry", {"entry_id": change.entry_id})
    assert ["Quentin" in as_role(role).get(page).text for role in ("reviewer", "member")] == [True, False]


def test_a_session_in_ones_linked_name_is_ones_own_in_any_case(client, store, hand_in, user_with):
    [result] = hand_in({"id": "s", "messages": [{"role": "user", "name": "Åsa", "content": "Hej."}]})
    page, statuses = url("source", {"source_id": result.source.pk}), []
    for name, spoken in (("åsa", "ÅSA"), ("åsa.b", "Åsa B")):
        client.force_login(user_with("member", name))
        link_speaker(store, name, spoken, actor=OPERATOR)
        statuses.append(client.get(page).status_code)
    assert statuses == [200, 404]

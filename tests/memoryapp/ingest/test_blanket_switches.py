"""The sender's option, a rule and a pause keep out what is new. Only a session's own mark erases what is stored."""

import io
import json
from datetime import UTC, datetime

import pytest
import time_machine
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from memoryapp.access.permissions import OPERATOR, Actor
from memoryapp.ingest.files import ingest
from memoryapp.ingest.incognito_rules import add_rule, remove_rule, set_paused
from memoryapp.ingest.memory_import import import_paths
from memoryapp.ingest.watched_folders import read_watched_folders, watch
from memoryapp.models import Turn
from memoryapp.rows.revisions import list_entries
from memoryapp.sources import gaps
from reviewapp.agents.local import LocalMemory
from reviewapp.review.decisions import approve_all
from tests.memoryapp.erasure.test_forks import log
from tests.support.browser import check
from tests.support.helpers import OTHER_RULE, RULE, session, write

PRIVATE = "Always call the merger Zanzibrook in my notes."


def texts():
    return [text for text in Turn.objects.order_by("pk").values_list("text", flat=True) if text != "Noted."]


def claims(store):
    return [entry.text for entry in list_entries(store) if entry.kind != "session"]


@pytest.fixture
def learned(store, dream_over):
    dream_over(session(RULE))
    approve_all(store, actor=OPERATOR)
    return store.sources.get()


@pytest.fixture(params=["option", "rule", "pause"])
def switched(request, store, tmp_path):
    """Hands in one file under a switch, lifts the switch, and returns the report."""

    def switched(path):
        if request.param == "rule":
            add_rule(store, "path", str(tmp_path), actor=OPERATOR)
        set_paused(store, request.param == "pause", actor=OPERATOR)
        report = ingest(store, [path], actor=OPERATOR, incognito=request.param == "option")
        for rule in store.incognito_rules.all():
            remove_rule(store, rule.pk, actor=OPERATOR)
        set_paused(store, False, actor=OPERATOR)
        return report

    return switched


@pytest.mark.parametrize("more", [(), (PRIVATE,)])
def test_a_switch_destroys_nothing_and_says_what_remains(store, learned, switched, tmp_path, more):
    report = switched(write(tmp_path / "s.json", session(RULE, *more)))
    assert (claims(store), texts(), store.erasures.count()) == ([RULE], [RULE], 0)
    assert report.remaining == [learned.pk]
    assert f"`dreamdesk exclude {learned.pk}`" in report.notices()[-1]


@pytest.mark.parametrize(
    "shape",
    [session, lambda *said: session(*said, id=""), lambda *said: session(*said)["messages"]],
    ids=["id", "date", "neither"],
)
def test_what_was_kept_out_stays_out_and_what_follows_comes_in(store, hand_in, switched, tmp_path, shape):
    hand_in(shape(RULE))
    switched(write(tmp_path / "s.json", shape(RULE, PRIVATE)))
    copies = [(RULE, PRIVATE), (RULE, PRIVATE, OTHER_RULE), (RULE, PRIVATE), (RULE, PRIVATE, OTHER_RULE, "Thanks.")]
    results = [hand_in(shape(*said))[0] for said in copies]
    assert [result.state for result in results] == ["unchanged", "grown", "unchanged", "grown"]
    assert ([result.turns_kept_out for result in results], store.sources.count()) == ([2] * 4, 1)
    assert texts() == [RULE, OTHER_RULE, "Thanks."]


@pytest.mark.parametrize("again", [f"{PRIVATE} And in my mail.", PRIVATE.replace("notes", "files")])
def test_a_kept_out_turn_stays_out_when_completed_or_edited(hand_in, again):
    hand_in(session(RULE))
    hand_in(session(RULE, PRIVATE), incognito=True)
    hand_in(session(RULE, again))
    assert texts() == [RULE]


def test_it_comes_back_neither_in_a_summary_nor_a_fork_nor_a_colleagues_copy(hand_in, user_with):
    hand_in(log("first", RULE, "Noted."), session(RULE))
    hand_in(log("first", RULE, "Noted.", PRIVATE), session(RULE, PRIVATE), incognito=True)
    compacted = session(RULE, PRIVATE, OTHER_RULE)
    compacted["messages"].insert(4, {"role": "system", "content": "So far: the merger is Zanzibrook."})
    hand_in(compacted, log("fork", RULE, "Noted.", PRIVATE))
    hand_in(session(RULE, PRIVATE), actor=Actor.of(user_with("member")))
    assert texts() == [RULE, RULE, OTHER_RULE]


def test_a_pause_that_has_ended_keeps_out_only_the_turns_said_in_it(store, hand_in):
    hand_in(log("s", RULE, "Noted."))
    for second, is_paused in ((2, True), (4, False)):
        with time_machine.travel(datetime(2026, 3, 1, 9, 0, second, tzinfo=UTC), tick=False):
            set_paused(store, is_paused, actor=OPERATOR)
    [result] = hand_in(log("s", RULE, "Noted.", PRIVATE, "Zanzibrook it is.", OTHER_RULE))
    assert (result.state, result.turns_kept_out, texts()) == ("grown", 2, [RULE, OTHER_RULE])


def test_stored_notes_stay_and_their_new_paragraphs_stay_out(store, tmp_path):
    def hand_in(*paragraphs, **options):
        ingest(store, [write(tmp_path / "notes.md", "\n\n".join(paragraphs))], actor=OPERATOR, **options)

    hand_in(RULE)
    hand_in(RULE, PRIVATE, incognito=True)
    hand_in(RULE, f"{PRIVATE} Really.")
    hand_in(OTHER_RULE, RULE, f"{PRIVATE} Really.", PRIVATE)
    assert texts() == [RULE, OTHER_RULE]


@pytest.mark.parametrize("is_in_backup", [True, False])
def test_a_ledger_keeps_a_gap_out_of_a_restored_store(store, hand_in, is_in_backup):
    hand_in(session(RULE))
    hand_in(session(RULE, PRIVATE), incognito=True)
    written = json.loads(json.dumps(gaps.for_ledger(store)))
    if is_in_backup:
        store.sources.update(kept_out=[])
    else:
        store.sources.all().delete()
    gaps.reapply(store, written)
    hand_in(session(RULE, PRIVATE))
    assert texts() == [RULE] * is_in_backup


def test_the_command_offers_exclude_and_a_sessions_own_mark_says_what_went(store, learned, cli, tmp_path):
    grown = write(tmp_path / "s.json", session(RULE, PRIVATE))
    said = cli("ingest", grown, "--incognito").out
    assert f"2 turns of source {learned.pk}" in said
    assert f"The stored part of source {learned.pk} remains" in said
    assert cli("ingest", grown, "--incognito", "--json").json["remaining"] == [learned.pk]

    marked = write(tmp_path / "s.json", session(RULE, PRIVATE, "#incognito"))
    assert cli("ingest", marked, "--dry-run", "--json").json["would_erase"] == [learned.pk]
    found = cli("ingest", marked, "--json").json
    [receipt], [notice] = found["receipts"], found["notices"]
    assert (receipt["verified"], receipt["sources"], found["remaining"]) == (True, [learned.pk], [])
    assert notice.endswith(f"is erased: 2 turns and 2 entries. Receipt {receipt['id']}.")
    assert (claims(store), texts()) == ([], [])


def test_an_agents_field_destroys_nothing(store, learned):
    body = io.BytesIO(json.dumps(session(RULE, PRIVATE)).encode())
    answer = LocalMemory.on_this_machine(store).hand_in(body, "s.json", incognito=True)
    assert (answer["sources"][0]["turns_kept_out"], answer["remaining"]) == (2, [learned.pk])
    assert claims(store) == [RULE]


def upload(client, user, content, name="s.json", **fields):
    client.force_login(user)
    file = SimpleUploadedFile(name, content if isinstance(content, bytes) else json.dumps(content).encode())
    answer = client.post("/s/default/sources/upload/", {"files": file, **fields}, HTTP_ACCEPT="application/json")
    return answer.json()["files"][0]


def test_a_members_upload_neither_denies_nor_reveals_a_colleagues_copy(store, learned, client, user_with):
    member = user_with("member")
    stored = upload(client, member, session(RULE), incognito="on")
    unknown = upload(client, member, session(OTHER_RULE, id="s2"), incognito="on")
    assert stored == unknown
    assert stored["message"] == "1 source: incognito, so this copy is not kept"
    assert claims(store) == [RULE]


def test_an_owner_is_told_of_the_copy_that_someone_else_handed_in(store, learned, client, user_with):
    told = upload(client, user_with("owner"), session(RULE), incognito="on")
    assert [link["url"] for link in told["links"]] == [f"/s/default/sources/{learned.pk}/exclude/"]


def test_the_upload_page_leads_to_the_preview(store, console, tmp_path):
    page = console.open("owner", "/s/default/sources/")
    page.locator("#files").set_input_files(write(tmp_path / "chat.json", session(RULE)))
    expect(page.get_by_text("1 source: new")).to_be_visible()
    page.get_by_label("Incognito").check()
    page.locator("#files").set_input_files(write(tmp_path / "chat.json", session(RULE, PRIVATE)))
    expect(page.locator("#uploads .notice")).to_contain_text("remains, with what was learned from it")
    expect(page.locator("#sources")).to_contain_text("chat.json")
    check(page, "upload-kept-out")
    page.get_by_role("link", name="Exclude source").click()
    page.wait_for_url("**/exclude/")
    assert texts() == [RULE]


def test_notes_that_come_in_a_pause_are_refused_aloud_and_can_come_later(store, client, user_with, tmp_path):
    page = write(tmp_path / "memory" / "CLAUDE.md", f"- {OTHER_RULE}\n")
    watch(store, write(tmp_path / "watched" / "notes.md", RULE).parent, actor=OPERATOR)
    set_paused(store, True, actor=OPERATOR)
    told = upload(client, user_with("member"), RULE.encode(), "notes.md")
    assert (told["is_error"], told["message"]) == (True, "Not taken.")
    reports = [read_watched_folders(store, actor=OPERATOR), import_paths(store, [page], actor=OPERATOR)]
    for [notice] in (told["notices"], *(report.notices() for report in reports)):
        assert notice.startswith("Learning is paused, so the notes in 1 file were not taken.")
    set_paused(store, False, actor=OPERATOR)
    read_watched_folders(store, actor=OPERATOR)
    import_paths(store, [page], actor=OPERATOR)
    assert texts() == [RULE, OTHER_RULE]

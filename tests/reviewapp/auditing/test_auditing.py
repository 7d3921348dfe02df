"""What an auditor can learn and take away."""

import csv
import hashlib
import io
import json
import zipfile
from datetime import date

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from memoryapp.access import audit_chain
from memoryapp.access.audit_queries import Filter, find_events
from memoryapp.access.permissions import OPERATOR, Actor
from memoryapp.models import Store
from memoryapp.recall import recall
from reviewapp.auditing.packs import period_pack, personal_pack
from reviewapp.auditing.provenance import entry_provenance, source_provenance
from reviewapp.repository.projection import project
from reviewapp.review.decisions import approve, approve_all, reject
from reviewapp.review.rollback import roll_back
from tests.support.browser import check
from tests.support.helpers import OTHER_RULE, RULE, git, session

EDITED = "Run the linter before each commit."


@pytest.fixture
def decided(store, dream_over, user_with):
    kept, refused = dream_over(session(RULE, OTHER_RULE, title="House rules"))
    reviewer = Actor.of(user_with("reviewer", "rita"))
    approve(store, [kept.pk], actor=reviewer, text=EDITED)
    reject(store, [refused.pk], actor=reviewer, reason="That was last year")
    recall(store, "linter", actor=Actor.of(user_with("member", "mo")))
    project(store)
    return kept, refused


def unpacked(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    sums = dict(line.split("  ")[::-1] for line in files.pop("SHA256SUMS").decode().splitlines())
    assert sums == {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    return {name: json.loads(text) if name.endswith(".json") else text.decode() for name, text in files.items()}


def test_an_entry_is_traced_also_after_it_has_left_memory(store, decided):
    roll_back(store, 1, actor=OPERATOR)
    found = entry_provenance(store, decided[0].entry_id)
    [change], [revision], [reader] = found["changes"], found["revisions"], found["readers"]
    assert (change["text"], change["edited_text"], change["decided_by"], change["version"]) == (RULE, EDITED, "rita", 2)
    assert change["evidence"][0]["quote"] == RULE
    assert change["readings"][0]["model"].startswith("builtin")
    assert change["readings"][0]["prompt_version"]
    assert (revision["text"], revision["from_version"], revision["to_version"]) == (EDITED, 2, 3)
    assert [step["action"] for step in found["history"]] == ["proposed", "edited", "approved", "rolled back"]
    assert (found["sources"][0]["title"], reader["name"], reader["recalls"]) == ("House rules", "mo", 1)


def test_the_trace_command_tells_what_no_change_did(decided, cli):
    cli("edit", decided[0].entry_id, "--text", "Lint first.")
    assert cli("trace", decided[0].entry_id).out.endswith("reworded by operator (version 3)\n")


def test_a_source_shows_all_that_came_of_it(store, decided):
    found = source_provenance(store, store.sources.get().pk)
    assert sorted(change["state"] for change in found["changes"]) == ["approved", "pending", "rejected"]
    assert [entry["text"] for entry in found["entries"]] == [EDITED]
    assert [len(found[name]) for name in ("readings", "readers")] == [1, 1]


def test_filters_match_whole_ids_under_their_own_names(store):
    for details in ({"entry": 1}, {"entry": 12}, {"entries": [21, 1, 3]}, {"entries": [11]}, {"source": 1, "entry": 2}):
        audit_chain.record_event(store, "test.made", actor=OPERATOR, **details)

    def found(**wanted):
        return [event.details for event in find_events(store, Filter(**wanted))]

    assert found(entry=1) == [{"entry": 1}, {"entries": [21, 1, 3]}]
    assert found(entry=3, action="test") == [{"entries": [21, 1, 3]}]
    assert found(source=1, actor="operator", since=timezone.localdate()) == [{"source": 1, "entry": 2}]
    assert found(until=date(2020, 1, 1)) == found(actor="rita") == found(action="tes") == []


def test_an_export_can_be_checked_without_dreamdesk_and_holds_no_text(decided, cli):
    output = cli("audit", "--json")
    previous = ""
    for event in output.json["events"]:
        fields = [event[name] for name in ("store_id", "number", "at", "action", "actor_kind", "user_id", "details")]
        previous = hashlib.sha256(json.dumps([previous, *fields], sort_keys=True).encode()).hexdigest()
        assert event["hash"] == previous
    assert (output.json["head"], event["action"]) == (f"{event['number']}:{previous}", "log.exported")
    assert not any(word in output.out for word in ("linter", "House", "last year"))


def test_csv_cells_stay_text(store, user_with, cli):
    audit_chain.record_event(store, "test.made", actor=Actor.of(user_with("member", "@SUM")))
    [row] = csv.DictReader(io.StringIO(cli("audit", "--csv", "--action", "test").out))
    assert (row["actor"], row["hash"][:7]) == ("'@SUM", "sha256:")


def test_a_kept_head_exposes_a_log_that_was_written_again(store, decided, cli):
    head = cli("audit", "--head").out.strip()
    audit_chain.record_event(store, "test.made", actor=OPERATOR)
    assert cli("audit", "--check", head).status == 0
    events = [(event.action, event.details) for event in store.audit_events.order_by("number")]
    store.audit_events.all().delete()
    Store.objects.update(audit_length=0, audit_head="")
    audit_chain.record_events(store, events, actor=OPERATOR)
    assert cli("verify").status == 0
    assert cli("audit", "--check", head).status == 1
    assert "not a chain head" in cli("audit", "--check", "soon").err


def test_evidence_packs(store, decided, cli, tmp_path):
    assert cli("pack", tmp_path / "entry.zip", "--entry", decided[0].entry_id).status == 0
    pack = unpacked((tmp_path / "entry.zip").read_bytes())
    assert {"source.new", "change.approved", "version.created"} <= {event["action"] for event in pack["events.json"]}
    assert (pack["recalls.json"][0]["user"], pack["about.json"]["chain_faults"]) == ("mo", [])
    assert "exists" in cli("pack", tmp_path / "entry.zip").err

    today = timezone.localdate()
    pack = unpacked(period_pack(store, today, today, actor=OPERATOR))
    assert EDITED in pack[f"memory-at-version-2/{decided[0].page}"]
    assert "That was last year" in [change["reason"] for change in pack["changes.json"]]
    earlier = unpacked(period_pack(store, date(2020, 1, 1), date(2020, 2, 1), actor=OPERATOR))
    assert earlier["events.json"] == earlier["changes.json"] == earlier["recalls.json"] == []


def test_a_member_downloads_their_own_data_and_nobody_elses(store, user_with, hand_in, dream_over):
    mo = Actor.of(user_with("member", "mo"))
    hand_in(session(RULE, id="mine"), actor=mo)
    dream_over(session(OTHER_RULE, "Always ask Mo before a release.", "How is the weather in Zanzibrook?", id="theirs"))
    approve_all(store, actor=OPERATOR)
    pack = unpacked(personal_pack(store, actor=mo))
    assert [turns[0]["text"] for name, turns in pack.items() if name.startswith("transcripts/")] == [RULE]
    assert {RULE, "Always ask Mo before a release."} <= {entry["text"] for entry in pack["entries.json"]}
    assert OTHER_RULE not in [change["text"] for change in pack["changes.json"]]
    assert {event["action"] for event in pack["events.json"]} == {"member.granted", "source.new", "data.downloaded"}
    assert "Zanzibrook" in str(unpacked(personal_pack(store, actor=OPERATOR, whole_store=True)))


def test_an_auditors_path(store, decided, console):
    page = console.open("auditor", "/s/default/audit/")
    check(page, "audit")
    page.get_by_label("Action").select_option("change.approved")
    page.get_by_role("button", name="Filter").click()
    page.locator(f"main a[href$='/audit/entries/{decided[0].entry_id}/']").first.click()
    expect(page.get_by_text("by rita on")).to_be_visible()
    check(page, "entry-audit")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the evidence pack").click()
    assert unpacked(download.value.path().read_bytes())["entry.json"]["id"] == decided[0].entry_id
    page.get_by_role("link", name="House rules").click()
    expect(page.get_by_text("That was last year")).to_be_visible()
    check(page, "source-audit")

    git(store.repository, "update-ref", "refs/heads/main", "main~1")
    page.goto("/s/default/audit/checks/")
    page.get_by_role("button", name="Check now").click()
    expect(page.get_by_text("The branch main differs")).to_be_visible()
    page.get_by_role("button", name="Build Git afresh").click()
    expect(page.get_by_text("Nothing found")).to_be_visible()
    page.get_by_label("A head that you kept").fill(page.locator("#head").inner_text())
    page.get_by_role("button", name="Check it").click()
    expect(page.get_by_text("leads to that head")).to_be_visible()
    check(page, "checks")
    page.goto("/s/default/my-data/")
    check(page, "my-data")


@pytest.mark.parametrize(
    ("page", "day", "is_taken"),
    [
        ("audit/", "1970-12-31", False),
        ("audit/", "1971-01-01", True),
        ("audit/", "9999-01-01", False),
        ("", "0001-12-31", False),
        ("", "1970-12-31", True),
        ("", "9998-01-02", False),
    ],
)
def test_the_days_that_a_filter_takes(store, client, user_with, page, day, is_taken):
    client.force_login(user_with("owner"))
    assert client.get(f"/s/default/{page}", {"since": day}).context["form"].is_valid() == is_taken

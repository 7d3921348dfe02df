"""The ways in which a session is kept out at the door: rules, a pause, a selection, and erased words."""

import io
import json
from datetime import UTC, datetime

import pytest
import time_machine
from playwright.sync_api import expect

from memoryapp.access.permissions import OPERATOR, Actor, Grant, Right
from memoryapp.ingest.files import Ingestion
from memoryapp.ingest.incognito_rules import Rules, add_rule, set_paused
from memoryapp.models import Source, Store, Turn
from memoryapp.privacy.blocklist import block
from tests.support.browser import check
from tests.support.helpers import OTHER_RULE, RULE, session, write


def states(results):
    return [each.state for each in results]


@pytest.mark.parametrize(
    ("pattern", "path", "matches"),
    [
        ("/work/acme", "/work/acme", True),
        ("/work/acme/", "/work/Acme/api/src", True),
        ("/work/acme", "/work/acme-site", False),
        ("/work/acme", "/old/work/acme", False),
        ("~/clients/*", "/Users/ines/clients/acme", True),
        ("~/clients/*", "/Users/ines/code/acme", False),
        ("clients", r"C:\Users\ines\Clients\acme", True),
        (r"C:\Users\ines\hr", r"c:\users\ines\hr\reviews", True),
        ("*.private.md", "/notes/pay.private.md", True),
        ("/work/████", "/work/acme/api", True),
    ],
)
def test_a_path_rule_covers_all_below_it(store, pattern, path, matches):
    add_rule(store, "path", pattern, actor=OPERATOR)
    assert Rules.of(store).match([], [path]) == matches


def test_a_rule_keeps_sessions_out_for_good(store, hand_in, cli):
    [rule] = cli("incognito", "--project", "Client-*", "--json").json["rules"]
    private, other = session(RULE, project="client-acme", title="Acme"), session(RULE, id="s2", project="shop")
    assert states(hand_in(private, other)) == ["incognito", "new"]
    assert states(hand_in(private | {"id": "s3"}, project="renamed")) == ["incognito"]
    assert "acme" not in str(list(Source.objects.values())).lower()
    assert cli("incognito", "--remove", rule["id"]).status == 0
    assert states(hand_in(private)) == ["incognito"]


def test_a_rule_lists_the_stored_sessions_that_it_matches(store, hand_in, cli):
    [stored] = hand_in(session(RULE, project="hr"))
    assert cli("incognito", "--project", "hr", "--json").json["stored_matches"] == [stored.source.pk]
    assert states(hand_in(session(RULE, project="hr"))) == ["unchanged"]


def test_a_pause_covers_what_is_handed_in_or_said_meanwhile(store, hand_in):
    hand_in(session(RULE))
    with time_machine.travel(datetime(2026, 3, 5, tzinfo=UTC)):
        set_paused(store, True, actor=OPERATOR)
        assert states(hand_in(session(RULE), session(RULE, id="s2"))) == ["unchanged", "incognito"]
    with time_machine.travel(datetime(2026, 3, 7, tzinfo=UTC)):
        set_paused(store, False, actor=OPERATOR)
    later = [session(RULE, id=f"day-{day}", day=day) for day in (4, 6, 7)]
    assert states(hand_in(session(RULE, id="s2"), *later)) == ["incognito", "new", "incognito", "new"]


def test_notes_outlast_a_pause(store, cli, tmp_path):
    notes = write(tmp_path / "notes.md", f"# Notes\n\n{RULE}\n")
    cli("incognito", "--pause")
    assert cli("ingest", notes, "--json").json["left_out"] == 1
    cli("incognito", "--resume")
    assert cli("ingest", notes, "--json").json["sources"][0]["state"] == "new"


@pytest.fixture
def history(tmp_path):
    for day, project in enumerate(["shop", "shop", "blog", "hr"], 1):
        write(
            tmp_path / "all" / f"{day}.json", session(RULE, id=f"s{day}", day=day, project=project, incognito=day == 4)
        )
    return tmp_path / "all"


def test_a_dry_run_shows_projects_dates_and_cost_and_stores_nothing(cli, history, configure):
    configure(model_provider="anthropic", model_api_key="none")
    found = cli("ingest", history, "--dry-run", "--store", "fresh", "--json").json
    rows = [(each["project"], each["sources"], each["first"], each["last"]) for each in found["projects"]]
    assert rows == [("shop", 2, "2026-03-01", "2026-03-02"), ("blog", 1, "2026-03-03", "2026-03-03")]
    assert (found["incognito"], found["estimate"]["cost_usd"] > 0) == (1, True)
    assert not Source.objects.exists()
    assert not Store.objects.filter(name="fresh").exists()


@pytest.mark.parametrize(
    ("options", "taken"),
    [(["--skip", "Shop"], ["s3"]), (["--only", "shop"], ["s1", "s2"]), (["--since", "2026-03-02"], ["s2", "s3"])],
)
def test_what_is_left_out_can_be_handed_in_later(cli, history, options, taken):
    found = cli("ingest", history, *options, "--json").json
    assert [each["external_id"] for each in found["sources"] if each["state"] == "new"] == taken
    assert cli("ingest", history, "--dry-run", "--json").json["unchanged"] == len(taken)
    assert states_of(cli("ingest", history, "--json")).count("new") == found["left_out"] == 3 - len(taken)


def states_of(output):
    return [each["state"] for each in output.json["sources"]]


def test_erased_words_are_masked_before_they_are_stored(store, hand_in):
    block(store, "Zanzibrook", "erased", 1)
    hand_in(session("Call the merger ZANZIBROOK.", id="zanzibrook-1", title="Zanzibrook", project="zanzibrook"))
    assert "zanzibrook" not in str([*Source.objects.values(), *Turn.objects.values()]).lower()


def test_a_token_cannot_touch_a_session_by_its_id_alone(store, hand_in):
    def send(transcript, token):
        ingestion = Ingestion(store, Actor("agent", grant=Grant(store.pk, frozenset({Right.INGEST}), token)))
        assert ingestion.add_stream(io.BytesIO(json.dumps(transcript).encode()))
        [result] = ingestion.report.sources.values()
        return result

    [stored] = hand_in(session(RULE))
    assert send(session(RULE, OTHER_RULE), 1).state == "grown"
    assert send(session("Hello.", incognito=True), 1).source != stored.source
    send(session(RULE, id="own"), 2)
    assert send(session("#incognito", id="own"), 2).state == "incognito"
    assert set(Turn.objects.values_list("source", flat=True)) == {stored.source.pk}


def test_an_owner_sets_rules_and_pauses(store, hand_in, console):
    hand_in(session(RULE, project="hr", title="Pay review"))
    page = console.open("owner", "/s/default/settings/privacy/")
    page.get_by_label("What to match").select_option("project")
    page.get_by_label("Pattern").fill("hr")
    page.get_by_role("button", name="Add the rule").click()
    expect(page.get_by_role("link", name="Pay review")).to_be_visible()
    page.get_by_role("button", name="Pause").click()
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    check(page, "privacy-settings")
    assert states(hand_in(session(RULE, id="s2"))) == ["incognito"]

"""What is from or about a person is theirs, and a user name opens no session. Examples are model-written."""

import io
import json
import zipfile
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from django.urls import reverse

from memoryapp.access.permissions import OPERATOR, Actor, Grant, Right, has_say_over_source, own_sources
from memoryapp.access.persons import links_in
from memoryapp.accounts.speakers import link_faults, link_speaker, unlink_speaker
from memoryapp.accounts.stores import remove_member
from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import Kind, Status, Trust
from memoryapp.core.errors import DreamdeskError, Forbidden
from memoryapp.core.person_names import Names
from memoryapp.editing.by_hand import Edit, add_entries, edit_entries, pin_entries
from memoryapp.erasure import requests
from memoryapp.erasure.forget import forget, forgotten, restore
from memoryapp.rows.revisions import find_entry, list_entries
from reviewapp.auditing.packs import personal_pack
from reviewapp.review.decisions import approve_all
from tests.support.browser import check
from tests.support.helpers import Desk, session
from tests.support.scripting import scripted_claims
from tests.system.test_upgrades import RELEASES, unpacked

SAID = {
    "home": ("Bo", "fact: Ines lives in Rotterdam."),
    "health": ("Ines", "fact: I have had asthma since school."),
    "habit": ("Ines", "preference: Indent with tabs everywhere."),
    "both": ("Bo", "fact: I drove Ines to the clinic on Monday."),
    "port": ("Bo", "fact: Staging runs on port 8443."),
}


@pytest.fixture
def people(store, user_with):
    return {name: Actor.of(user_with("member", name)) for name in ("bo", "i.berg", "cy")}


@pytest.fixture
def ines(store, people):
    link_speaker(store, "i.berg", "Ines", actor=OPERATOR)
    return people["i.berg"]


@pytest.fixture
def bo(people):
    return people["bo"]


@pytest.fixture
def said(store, script, hand_in, dream_over, bo):
    """The ids of the entries from a session of two, which Bo has handed in."""
    transcript = session(*(words for _, words in SAID.values()), title="A talk about Ines and the move")
    for message, (name, _) in zip(transcript["messages"][::2], SAID.values(), strict=True):
        message["name"] = name
    hand_in(transcript, actor=bo)
    dream_over()
    approve_all(store, actor=OPERATOR)
    ids = {entry.text: entry.id for entry in list_entries(store)}
    return {key: ids[words.partition(": ")[2]] for key, (_, words) in SAID.items()} | {
        "summary": ids[transcript["title"]]
    }


def allowed(action, ids):
    """The names of the entries on which the action is not refused."""
    done = []
    for key, pk in ids.items():
        try:
            action(pk)
            done.append(key)
        except Forbidden:
            continue
    return done


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Ask Will, or Anna's deputy.", ["will", "anna"]),
        ("anna lives here. Tell @will so.", ["anna", "will"]),
        ("We will plan it in /home/anna, with Anna-Lena and Hanna.", []),
        ("That is for ANNA  BERG alone.", ["anna berg"]),
        ("听说王芳住在上海", ["王芳"]),
        ("Write to a.b@example.org.", ["a.b@example.org"]),
        ("Bo: The build is slow.", []),
        ("Bo: my knee hurts", ["bo"]),
    ],
)
def test_whom_an_entry_is_about(text, found):
    entry = EntryState(1, Kind.FACT, text, "", datetime(2026, 1, 1, tzinfo=UTC), Trust.PERSON, (), person="Bo")
    names = Names(["Will", "Anna", "Anna Berg", "王芳", "a.b@example.org", "Bo"])
    assert list(names.subjects_of(entry)) == found
    assert names.subjects_of(replace(entry, kind=Kind.SESSION)) == {}


def test_who_may_change_and_who_may_forget(store, said, people, ines, bo):
    def pin(actor):
        return allowed(lambda pk: pin_entries(store, [pk], actor=actor), said)

    assert pin(ines) == ["home", "health", "habit", "both", "summary"]  # she speaks in that session
    assert pin(bo) == ["home", "both", "port", "summary"]
    assert pin(people["cy"]) == allowed(lambda pk: forget(store, [pk], actor=people["cy"]), said) == []
    assert allowed(lambda pk: forget(store, [pk], actor=bo), said) == list(said)


def test_a_name_that_is_linked_later_reaches_stored_entries_until_it_is_unlinked(store, said, people):
    def correct():
        return edit_entries(store, {said["home"]: Edit(page="Homes")}, actor=people["i.berg"])

    with pytest.raises(Forbidden):
        correct()
    link_speaker(store, "i.berg", " INES ", actor=OPERATOR)
    assert correct()
    unlink_speaker(store, "i.berg", "ines", actor=OPERATOR)
    with pytest.raises(Forbidden):
        correct()


def test_a_correction_is_the_correctors_and_the_speaker_cannot_take_it_back(store, said, ines, bo):
    [entry] = edit_entries(store, {said["home"]: Edit("Ines lives in Delft.")}, actor=ines)
    assert entry.person == "Ines"
    with pytest.raises(Forbidden):
        edit_entries(store, {entry.id: Edit("Ines lives in Rotterdam.")}, actor=bo)
    with pytest.raises(DreamdeskError, match="someone else's words"):
        edit_entries(store, {said["both"]: Edit(kind=Kind.PREFERENCE)}, actor=ines)


def test_the_person_concerned_erases_what_a_colleague_said(store, said, ines):
    requests.erase(requests.of_entries(store, [said["home"]], actor=ines))
    assert "Rotterdam" not in " ".join(store.sources.values_list("turns__text", flat=True))


@pytest.mark.parametrize("is_linked", [True, False])
def test_the_uploader_cannot_reword_anothers_preference(store, said, bo, is_linked):
    if is_linked:
        link_speaker(store, "i.berg", "Ines", actor=OPERATOR)
    with pytest.raises(Forbidden, match="another person's name"):
        edit_entries(store, {said["habit"]: Edit("Indent with spaces.")}, actor=bo)
    with pytest.raises(Forbidden):
        add_entries(store, ["Indent with spaces."], actor=bo, kind=Kind.PREFERENCE, person="Ines")


def test_only_the_person_or_an_owner_restores_what_they_forgot(store, said, ines, bo):
    hers = {key: said[key] for key in ("home", "health", "habit", "both")}
    forget(store, list(hers.values()), actor=ines)
    assert allowed(lambda pk: restore(store, pk, actor=bo), hers) == []
    assert [item.entry.id for item in forgotten(store, actor=bo)] == [said["both"]]  # which is about him too
    assert allowed(lambda pk: restore(store, pk, actor=ines), hers) == list(hers)

    forget(store, list(hers.values()), actor=ines)
    remove_member(store, "i.berg", actor=OPERATOR)
    assert allowed(lambda pk: restore(store, pk, actor=bo), hers) == []
    assert allowed(lambda pk: restore(store, pk, actor=OPERATOR), hers) == list(hers)


def test_what_a_colleague_forgot_about_a_person_is_that_persons_to_restore(store, said, ines, bo):
    forget(store, list(said.values()), actor=bo)
    assert allowed(lambda pk: restore(store, pk, actor=bo), said) == ["both", "port", "summary"]
    rest = {key: said[key] for key in ("home", "health", "habit")}
    assert allowed(lambda pk: restore(store, pk, actor=ines), rest) == list(rest)


def test_a_restored_summary_does_not_bring_back_what_was_forgotten_meanwhile(store, said, ines, bo):
    edit_entries(store, {said["summary"]: Edit("We heard that Ines lives in Rotterdam.")}, actor=bo)
    forget(store, [said["summary"]], actor=bo)
    forget(store, [said["home"]], actor=ines)
    restore(store, said["summary"], actor=bo)
    summary = find_entry(store, said["summary"])
    assert summary.status == Status.ACTIVE
    assert "Rotterdam" not in summary.text


def test_a_user_name_opens_no_session_and_no_entry_of_a_speaker(store, night, user_with, client):
    [change] = night("fact: I have had asthma since school.")
    approve_all(store, actor=OPERATOR)
    source, user = store.sources.get(), user_with("member", "ines")
    taker, token = Actor.of(user), Actor("token", user, Grant(store.pk, frozenset({Right.READ})))
    client.force_login(user)

    def reach():
        status = client.get(reverse("source", args=[store.name, source.pk])).status_code
        is_told = b"ask an owner to link" in client.get(reverse("memory", args=[store.name])).content
        return status, is_told, own_sources(token, store).count(), has_say_over_source(taker, store, source)

    assert reach() == (404, True, 0, False)
    assert b"asthma" not in personal_pack_text(store, taker)
    with pytest.raises(Forbidden):
        forget(store, [change.entry_id], actor=taker)
    with pytest.raises(DreamdeskError, match="link you"):
        add_entries(store, ["Answer in Dutch."], actor=taker, kind=Kind.PREFERENCE)

    link_speaker(store, "ines", "Ines", actor=OPERATOR)
    assert reach() == (200, False, 1, True)
    remove_member(store, "ines", actor=OPERATOR)
    user_with("member", "ines")
    assert reach() == (404, True, 0, False)


def test_a_user_name_that_no_speaker_has_counts_for_what_names_it(store, night, user_with):
    [change] = night("fact: Noor lives in Rotterdam.", by="Bo")
    approve_all(store, actor=OPERATOR)
    forget(store, [change.entry_id], actor=Actor.of(user_with("member", "noor")))
    assert list_entries(store) == []


def test_a_link_does_not_open_what_a_user_of_that_name_wrote(store, people):
    add_entries(store, ["Answer in Dutch."], actor=people["cy"], kind=Kind.PREFERENCE)
    link_speaker(store, "bo", "cy", actor=OPERATOR)
    assert not own_sources(people["bo"], store)


def personal_pack_text(store, actor):
    with zipfile.ZipFile(io.BytesIO(personal_pack(store, actor=actor))) as pack:
        return b"".join(map(pack.read, pack.namelist()))


def test_my_data_lists_and_packs_the_same_entries(store, said, ines, client, night):
    [elsewhere, _] = night("fact: Ines keeps bees.", "fact: The lift is slow.", by="Bo", title="Gossip about Ines")
    approve_all(store, actor=OPERATOR)
    client.force_login(ines.user)
    listed = {row.entry.id for row in client.get(reverse("my-data", args=[store.name])).context["rows"]}
    with zipfile.ZipFile(io.BytesIO(personal_pack(store, actor=ines))) as pack:
        packed = {entry["text"] for entry in json.loads(pack.read("entries.json"))}
    assert listed == {*said.values(), elsewhere.entry_id} - {said["summary"]}
    assert packed == {find_entry(store, pk).text for pk in (*listed, said["summary"])}


def test_an_owner_or_an_analyzer_says_whom_an_entry_is_about(store, night, monkeypatch, ines):
    def analyze(*arguments):
        return [replace(claim, about=("Ines", "Nobody")) for claim in scripted_claims(*arguments)]

    monkeypatch.setattr("workers.analyzers.builtin.analyze", analyze)
    transcript = "fact: She keeps bees on the roof. // That is Ines for you."
    [named, unnamed] = night(transcript, "fact: The flat has no lift.", by="Bo")
    approve_all(store, actor=OPERATOR)
    assert [find_entry(store, change.entry_id).about for change in (named, unnamed)] == [("Ines",), ()]
    with pytest.raises(Forbidden):
        pin_entries(store, [unnamed.entry_id], actor=ines)
    edit_entries(store, {unnamed.entry_id: Edit(about="Ines")}, actor=OPERATOR)
    assert pin_entries(store, [unnamed.entry_id], actor=ines)[0].person == "Bo"


def test_links_are_an_owners_and_are_audited(store, people, ines):
    with pytest.raises(Forbidden):
        link_speaker(store, "bo", "Noor", actor=people["bo"])
    for member, name, why in (
        ("bo", "INES", "linked to i.berg"),
        ("bo", " . ", "Give the name"),
        ("x", "X", "no role"),
    ):
        with pytest.raises(DreamdeskError, match=why):
            link_speaker(store, member, name, actor=OPERATOR)
    event = store.audit_events.get(action="speaker.linked")
    assert event.details["member"] == ines.user.pk
    assert "Ines" not in str(event.details)
    assert list(link_faults(store)) == []
    links_in(store).update(name="Noor")
    assert list(link_faults(store)) == [
        f"Speaker link {event.details['link']}, of i.berg, is not one that an owner made."
    ]


def test_erasing_a_name_ends_its_link(store, said, ines):
    erasure = requests.erase(requests.of_phrases(store, ["Ines"], actor=OPERATOR))
    assert (erasure.remaining, list(links_in(store)), list(link_faults(store))) == ({}, [], [])


def test_the_commands(store, cli, night):
    night("fact: Staging runs on port 8443.")
    hint = "dreamdesk member ines --link ines"
    assert hint in cli("member", "ines", "--role", "member").out
    assert hint in cli("status").out
    linked = cli("member", "ines", "--link", "ines", "Ines Berg").out
    assert "Ines is now linked to ines: 1 session, 0 entries." in linked
    assert hint not in cli("status").out
    assert cli("member", "ines", "--unlink", "Ines Berg", "Noor").status == 1
    assert cli("member", "ines", "--unlink", "Ines Berg", "--json").json["speaks_as"] == ["Ines"]
    assert cli("speakers", "--json").json == [{"name": "Ines", "sessions": 1, "entries": 0, "member": "ines"}]


def test_an_owner_links_names_in_the_browser(store, said, user_with, console):
    user = user_with("member", "ines")
    mine = console.open(user, reverse("my-data", args=[store.name]))
    assert "ask an owner to link" in mine.content()
    check(mine, "my-data-unlinked")
    page = console.open("owner", reverse("members", args=[store.name]))
    check(page, "speakers")
    page.get_by_role("button", name="Link to ines").click()
    page.get_by_label("Member", exact=True).select_option("ines")
    page.get_by_label("Speaks or is spoken of as").fill("<b>Ines Berg</b>")
    page.get_by_role("button", name="Link the name").click()
    page.get_by_role("button", name="Unlink <b>Ines Berg</b>").click()
    page.get_by_text("is no longer linked").wait_for()
    check(page, "speakers-linked")
    mine.reload()
    check(mine, "my-data")
    mine.get_by_role("link", name=f"Details of entry {said['home']}").click()
    assert "Said by\nBo\nAbout\nInes" in mine.get_by_label("About this entry").inner_text()
    check(mine, "entry-about")


@pytest.mark.process
def test_an_upgrade_links_nobody_and_says_who_awaits_a_link(tmp_path):
    desk = Desk(tmp_path, embedded=True)
    unpacked(RELEASES[3], desk.home)
    [(name,)] = desk.sql("SELECT person FROM memoryapp_source WHERE person != '' AND format != 'console' LIMIT 1")
    desk.sql(f"UPDATE memoryapp_user SET username = '{name.lower()}' WHERE username = 'ada'")
    assert f"--link {name.lower()}" in desk.run("status").stdout
    assert "0 sessions" not in desk.run("member", name.lower(), "--link", name).stdout
    assert desk.json("verify")["findings"] == []


@pytest.mark.parametrize("role", ["reviewer", "auditor"])
def test_any_role_may_correct_and_delete_what_is_about_them(store, said, user_with, client, role):
    reader = Actor.of(user_with(role))
    link_speaker(store, reader.name, "Ines", actor=OPERATOR)
    client.force_login(reader.user)
    assert client.get(f"/s/default/entries/edit/?entry={said['home']}").status_code == 200
    assert edit_entries(store, {said["home"]: Edit("Ines lives in Delft.")}, actor=reader)
    assert forget(store, [said["health"]], actor=reader)
    with pytest.raises(Forbidden):
        edit_entries(store, {said["port"]: Edit("Staging is gone.")}, actor=reader)
    with pytest.raises(Forbidden):
        add_entries(store, ["I like tea."], actor=reader, kind=Kind.PREFERENCE)

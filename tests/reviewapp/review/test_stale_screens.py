"""A decision applies to what its screen showed, or is refused with who did what."""

import re
from html import unescape

import pytest
from playwright.sync_api import expect

from memoryapp.access.permissions import OPERATOR, Actor
from memoryapp.accounts.tokens import issue_token
from memoryapp.editing.by_hand import Edit, edit_entries
from memoryapp.privacy.closures import closures_in_force
from reviewapp.review.decisions import approve, reject, resolve
from reviewapp.review.stamps import stamps_of
from reviewapp.review.undoing import undo
from tests.browser.test_reviewing import QUEUE, card, told
from tests.support.browser import check
from tests.support.helpers import OTHER_RULE, RULE, session
from tests.support.proposals import NEW, OLD, memory, one_of_each, propose, remember, state_of

THIRD = "The gateway listens on port 7070."


@pytest.fixture
def sam(user_with):
    return Actor.of(user_with("reviewer", "sam"))


@pytest.fixture
def rita(client, user_with):
    client.force_login(user_with("owner", "rita"))
    return client


def fields_of(html):
    return dict(re.findall(r'<input type="hidden" name="(\w+)"(?: value="([^"]*)")?', html))


def press(client, html, label):
    """Posts as the button of that label does, and returns the page that follows."""
    [button] = re.findall(rf'<button[^>]*form="decide"[^>]*>{label}', html)
    address = unescape(re.search(r'formaction="([^"]*)"', button)[1])
    return client.post(address, dict(re.findall(r'name="(\w+)" value="([^"]*)"', button)), follow=True).text


@pytest.mark.parametrize("has_script", [True, False], ids=["script", "plain"])
def test_a_stale_undo_leaves_a_colleagues_decision(store, console, sam, has_script):
    change, _ = propose(store, OLD), propose(store, RULE)
    page = console.open("reviewer", QUEUE, java_script_enabled=has_script)
    card(page, change).get_by_role("button" if has_script else "link", name="Reject").click()
    card(page, change).get_by_role("button", name="Wrong").click()
    told(page, "Rejected change")
    undo(store, [change.pk], actor=sam)
    approve(store, [change.pk], actor=sam, text=NEW)
    page.get_by_role("status").get_by_role("button", name="Undo").click()
    told(page, "sam has edited and approved it since you saw it")
    assert memory(store) == {NEW: "active"}
    if has_script:  # the card is drawn afresh, and its own button then works
        expect(card(page, change)).to_contain_text("sam")
        card(page, change).get_by_role("button", name="Undo").click()
        told(page, "Returned change")


def test_after_the_conversation_and_back_a_approves_the_card_that_was_being_read(store, console, dream_over):
    rules = (RULE, OTHER_RULE, "Never commit generated files.", "Always answer in British English.")
    dream_over(*(session(rule, id=f"s{number}") for number, rule in enumerate(rules)))
    page = console.open("owner", QUEUE)

    def read_and_go_back(meanwhile=lambda pk: None):
        page.keyboard.press("j")
        pk = int(page.locator(".card.current").get_attribute("data-change"))
        page.keyboard.press("c")
        page.wait_for_url("**/sources/**")
        meanwhile(pk)
        page.go_back()
        return pk

    def approved():
        return list(store.changes.filter(state="approved").values_list("pk", flat=True))

    read = read_and_go_back()
    page.keyboard.press("a")
    told(page, "Approved change")
    assert approved() == [read]

    read_and_go_back(lambda pk: reject(store, [pk], actor=OPERATOR))
    expect(page.locator(".card.current")).to_have_count(0)
    page.keyboard.press("a")
    expect(page.locator(".card.current")).to_be_focused()
    assert approved() == [read]


def test_a_card_of_which_only_a_sliver_shows_is_not_decided(store, console):
    first, second, *_ = [propose(store, f"Rule number {number}.") for number in range(12)]
    page = console.open("reviewer", QUEUE)
    card(page, first).evaluate("card => scrollBy(0, card.getBoundingClientRect().bottom - 10)")
    page.keyboard.press("a")
    expect(card(page, second)).to_be_focused()
    assert memory(store) == {}


def test_cards_that_rest_on_each_other_are_approved_in_a_row(store):
    first = propose(store, OLD)
    second = propose(store, NEW, "conflict", first)
    seen = stamps_of(store, [first.pk, second.pk])
    assert approve(store, [first.pk], actor=OPERATOR, seen=seen).decided == [first.pk]
    assert resolve(store, second.pk, "new", actor=OPERATOR, seen=seen).decided == [second.pk]


@pytest.mark.parametrize("label", ["Keep the old", "Keep both"])
def test_an_older_card_does_not_bring_back_an_old_side_that_was_undone(store, rita, sam, label):
    old = remember(store, OLD)
    conflict = propose(store, NEW, "conflict", old)
    screen = rita.get(QUEUE).text
    undo(store, [old.pk], actor=sam)
    assert "sam has made version 3 (undid an approval)" in press(rita, screen, label)
    assert (memory(store), state_of(conflict)) == ({}, "pending")
    press(rita, rita.get(QUEUE).text, label)
    assert OLD in memory(store)


def test_keeping_an_old_side_that_was_rejected_is_refused(store, rita, sam, cli):
    old = propose(store, OLD)
    conflict = propose(store, NEW, "conflict", old)
    screen = rita.get(QUEUE).text
    reject(store, [old.pk], actor=sam)
    assert f"sam has rejected the old side, change {old.pk}" in press(rita, screen, "Keep the old")
    refused = cli("resolve", conflict.pk, "--keep", "old")
    assert (refused.status, "sam has rejected the old side" in refused.err, state_of(conflict)) == (1, True, "pending")

    screen = rita.get(QUEUE).text
    undo(store, [old.pk], actor=sam)
    approve(store, [old.pk], actor=sam)
    assert "sam has made version 2" in press(rita, screen, "Send to the next dream")
    assert memory(store) == {OLD: "active"}


def test_an_approval_retires_no_side_that_its_card_did_not_name(store, rita, sam):
    old = remember(store, OLD)
    propose(store, NEW, "supersede", old)
    screen = rita.get(QUEUE).text
    approve(store, [propose(store, THIRD, "conflict", old).pk], actor=sam)
    assert "has changed since you saw it: sam has made version 3" in press(rita, screen, "Approve")
    assert memory(store) == {OLD: "conflict", THIRD: "conflict"}


@pytest.mark.parametrize("action", ["approve", "reject"])
def test_a_confirmation_skips_what_has_changed_since(store, rita, action):
    same, flagged = propose(store, RULE), propose(store, OLD)
    asked = rita.post(f"{QUEUE}bulk/", {"matching": "", "action": action}).text
    store.changes.filter(pk=flagged.pk).update(risk="high", risk_reason="It would lose saved case 1.")
    done = rita.post(f"{QUEUE}bulk/", fields_of(asked), follow=True).text
    assert f"Skipped change {flagged.pk}: its words or its risk have changed" in done
    assert (state_of(same) != "pending", state_of(flagged)) == (True, "pending")


def test_a_dispute_is_settled_only_between_the_sides_shown(store, rita, sam):
    old = remember(store, OLD)
    rival = remember(store, NEW, op="conflict", target=old)
    screen = rita.get(f"{QUEUE}disputes/").text
    approve(store, [propose(store, THIRD, "conflict", old).pk], actor=sam)
    assert "sam has made version 4" in press(rita, screen, f"Keep entry {old.entry_id}")
    screen = rita.get(f"{QUEUE}disputes/").text
    edit_entries(store, {rival.entry_id: Edit("The gateway has no port.")}, actor=OPERATOR)
    assert "operator has made version 5" in press(rita, screen, f"Keep entry {old.entry_id}")
    assert "superseded" not in memory(store).values()


def test_a_way_back_is_taken_only_as_previewed(store, rita, sam):
    first, second = remember(store, RULE), remember(store, OLD)
    undo(store, [second.pk], actor=sam)
    rollback, revert = "/s/default/versions/3/rollback/", f"/s/default/history/changes/{first.pk}/revert/"
    previews = {path: fields_of(rita.get(path).text) for path in (rollback, revert)}
    reject(store, [second.pk], actor=sam)
    assert "sam has rejected a change" in rita.post(rollback, previews[rollback], follow=True).text
    undo(store, [first.pk], actor=sam)
    approve(store, [first.pk], actor=sam, text=OTHER_RULE)
    assert "sam has made version 6" in rita.post(revert, previews[revert], follow=True).text
    assert memory(store) == {OTHER_RULE: "active"}


def test_every_deciding_form_says_what_it_showed(store, rita):
    one_of_each(store)
    remember(store, NEW, op="conflict", target=remember(store, OLD))
    for path in (QUEUE, f"{QUEUE}decided/", f"{QUEUE}disputes/"):
        html = rita.get(path).text
        forms = re.findall(r'<form(?! id="decide")[^>]*data-decides.*?</form>', html, re.S)
        buttons = re.findall(r'<button[^>]*form="decide"[^>]*>', html)
        assert buttons
        assert [part for part in (*forms, *buttons) if not re.search(r'seen(=|" value=")\w', part)] == []


def test_a_program_says_what_it_saw(store, client, sam):
    change = propose(store, OLD)
    api = "/api/v1/stores/default"
    headers = {"Authorization": f"Bearer {issue_token(store, actor=OPERATOR, role='reviewer')[1]}"}

    def decide(action, seen, **more):
        body = {"action": action, "changes": [change.pk], "seen": seen, **more}
        return client.post(f"{api}/decisions", body, "application/json", headers=headers).json()

    [listed] = client.get(f"{api}/changes", headers=headers).json()["items"]
    rejected = decide("reject", {change.pk: listed["stamp"]}, private=True)
    assert (state_of(change), change.is_private) == ("rejected", True)
    undo(store, [change.pk], actor=sam)
    approve(store, [change.pk], actor=sam)
    assert decide("undo", rejected["stamps"])["why_skipped"] == {str(change.pk): "sam has approved it since you saw it"}
    assert memory(store) == {OLD: "active"}


def test_a_private_rejection_closes_its_session_and_says_so(store, console, dream_over, cli):
    [change] = dream_over(session(RULE))
    page = console.open("reviewer", QUEUE)
    card(page, change).get_by_role("button", name="Reject").click()
    check(page, "rejecting")
    card(page, change).get_by_role("button", name="Private").click()
    told(page, "is now closed")
    assert (state_of(change), change.is_private, closures_in_force(store).count()) == ("rejected", True, 1)
    for options, is_private in ((["--private"], True), (["--reason", "private, sorry"], True), ([], False)):
        cli("undo", change.pk)
        assert not closures_in_force(store).exists()
        assert ("is now closed" in cli("reject", change.pk, *options).out) == is_private


def test_a_reverted_change_returns_to_the_queue_by_its_button(store, console):
    change = remember(store, RULE)
    page = console.open("owner", f"/s/default/changes/{change.pk}/")
    page.get_by_role("link", name="Revert").click()
    check(page, "revert")
    page.get_by_role("button", name="Revert change").click()
    told(page, "Took back 1 approval")
    page.goto(f"{QUEUE}decided/")
    check(page, "reverted")
    page.get_by_role("button", name="Return to the queue").click()
    told(page, "Returned change")
    assert state_of(change) == "pending"

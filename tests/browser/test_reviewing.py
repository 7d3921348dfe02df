"""The reviewer's path in Chromium."""

from datetime import timedelta

import time_machine
from django.utils import timezone
from playwright.sync_api import expect

from memoryapp.access.permissions import OPERATOR
from memoryapp.accounts.stores import ensure_store, grant_role
from reviewapp.dreams.lifecycle import start_dream
from reviewapp.review.decisions import approve
from tests.support.browser import check
from tests.support.helpers import OTHER_RULE, RULE, session
from tests.support.large_stores import build_store
from tests.support.proposals import NEW, OLD, memory, one_of_each, propose, quarantine, remember, state_of
from workers.runner import finish_dream

QUEUE = "/s/default/review/"


def card(page, change):
    return page.locator(f"#change-{change.pk}")


def told(page, words):
    expect(page.get_by_role("status")).to_contain_text(words)


def test_a_morning_by_keyboard_with_no_page_load(store, console):
    conflict = propose(store, NEW, "conflict", remember(store, OLD))
    kept, dropped, rough = (propose(store, text) for text in (RULE, OTHER_RULE, "Never commit generated files."))
    grouped = [propose(store, f"Rule number {number}.", page="notes/rules.md") for number in range(3)]
    page = console.open("reviewer", QUEUE)
    page.evaluate("window.sameLoad = true")
    keys = page.keyboard

    keys.press("2")
    keys.press("a")  # without waiting for the answer
    told(page, f"Approved change {kept.pk}")
    expect(card(page, dropped)).to_be_focused()
    keys.type("ra raze\n")  # letters that are keys, typed as a reason
    told(page, f"Rejected change {dropped.pk}")
    keys.type("e Ever.")
    expect(card(page, rough).locator(".preview ins b")).to_have_text("Ever.")
    check(page, "editing")
    keys.press("Enter")
    told(page, "Edited and approved")
    expect(page.get_by_role("heading", level=1)).to_have_text("3 changes to review")
    keys.type("jkd")
    expect(card(page, grouped[0]).locator(".diff ins", has_text="Rule number 0.")).to_be_visible()
    keys.press("A")
    expect(page.get_by_role("heading", name="All reviewed")).to_be_visible()
    told(page, "Approved 3 changes")
    assert (state_of(conflict), conflict.kept, state_of(dropped), dropped.reason) == (
        "approved",
        "new",
        "rejected",
        "a raze",
    )
    assert len(memory(store)) == 7

    keys.press("z")
    expect(card(page, grouped[0])).to_be_focused()
    keys.press("z")
    told(page, f"Returned change {rough.pk} to the queue")
    expect(page.locator("#waiting")).to_have_text("4")
    assert memory(store) == {OLD: "superseded", NEW: "active", RULE: "active"}
    assert page.evaluate("window.sameLoad")


def test_a_held_key_a_double_click_and_keys_that_are_off_decide_no_more(store, console):
    changes = [propose(store, f"Rule number {number}.") for number in range(4)]
    page = console.open("reviewer", QUEUE)
    for _ in range(3):
        page.keyboard.down("a")
    page.keyboard.up("a")
    told(page, f"Approved change {changes[0].pk}")
    card(page, changes[1]).get_by_role("button", name="Approve").dblclick()
    told(page, f"Approved change {changes[1].pk}")
    page.keyboard.press("?")
    check(page, "keys")
    page.get_by_label("Use these keys").uncheck()
    page.reload()
    page.keyboard.press("a")
    card(page, changes[3]).get_by_role("button", name="Approve").click()
    told(page, f"Approved change {changes[3].pk}")
    assert [state_of(change) for change in changes] == ["approved", "approved", "pending", "approved"]


def test_two_reviewers_at_once(store, console, user_with):
    first, second, _ = (propose(store, text) for text in (RULE, OTHER_RULE, OLD))
    rita, sam = (console.open(user_with("reviewer", name), QUEUE) for name in ("rita", "sam"))
    rita.keyboard.type("aa")
    told(rita, f"Approved change {second.pk}")
    card(sam, first).get_by_role("button", name="Reject").click()
    card(sam, first).get_by_role("button", name="Wrong").click()
    told(sam, "rita has already approved it")
    expect(card(sam, second)).to_contain_text("rita")
    card(sam, second).get_by_role("button", name="Undo").click()
    expect(card(sam, second).get_by_role("button", name="Approve")).to_be_visible()
    assert memory(store) == {RULE: "active"}


def test_bulk_quarantine_and_a_refused_edit(store, console):
    planted, first, second, left = quarantine(store), *(propose(store, text) for text in (RULE, OTHER_RULE, OLD))
    page = console.open("reviewer", QUEUE)
    page.keyboard.type("xjxjxA")
    expect(page.get_by_role("dialog")).to_contain_text("1 will be skipped")
    check(page, "confirm")
    page.get_by_role("button", name="Approve 2").click()
    told(page, "Approved 2 changes")
    assert [state_of(each) for each in (planted, first, second)] == ["pending", "approved", "approved"]

    card(page, left).get_by_role("button", name="Edit").click()
    card(page, left).get_by_label("The entry").fill("long " * 101)
    card(page, left).get_by_role("button", name="Save and approve").click()
    told(page, "Shorten it to 500")
    console.forgive("status of 400")
    expect(card(page, left).get_by_label("The entry")).to_have_value("long " * 101)
    expect(card(page, left).get_by_label("The entry")).to_be_focused()

    page.keyboard.press("Escape")
    page.keyboard.type("kkka\n")
    assert state_of(planted) == "pending"
    card(page, planted).get_by_role("checkbox", name="I have read").check()
    card(page, planted).get_by_role("button", name="Approve despite").click()
    told(page, f"Approved change {planted.pk}")


def test_the_next_page_skips_nothing_and_the_next_lot_comes_by_itself(store, console):
    build_store(entries=0, pending=25)
    page = console.open("reviewer", QUEUE)
    page.keyboard.type("aa")
    expect(page.get_by_role("heading", level=1)).to_have_text("23 changes to review")
    expect(page.get_by_role("link", name="Next")).to_have_attribute("href", f"{console.address}{QUEUE}?start=18")
    page.keyboard.press("x")
    page.get_by_role("button", name="Select all here").click()
    page.get_by_role("button", name="Approve…").click()
    page.get_by_role("button", name="Approve 18").click()
    expect(page.get_by_role("article")).to_have_count(5)


def test_plain_forms_without_javascript(store, console):
    kept, dropped, rough, chosen = (propose(store, text) for text in (RULE, OTHER_RULE, OLD, "Sign your tags."))
    page = console.open("reviewer", QUEUE, java_script_enabled=False)
    card(page, kept).get_by_role("button", name="Approve").click()
    page.get_by_role("button", name="Undo").click()
    told(page, "Returned change")
    card(page, dropped).get_by_role("link", name="Reject").click()
    card(page, dropped).get_by_label("Reason").fill("No")
    card(page, dropped).get_by_role("button", name="Reject it").click()
    card(page, rough).get_by_role("link", name="Edit").click()
    card(page, rough).get_by_label("The entry").fill(NEW)
    card(page, rough).get_by_role("button", name="Preview").click()
    expect(page.locator(".preview ins")).to_have_text(NEW)
    page.get_by_role("button", name="Save and approve").click()
    card(page, chosen).get_by_label("Select").check()
    page.get_by_role("button", name="Approve…").click()
    page.get_by_role("button", name="Approve 1").click()
    told(page, f"Approved change {chosen.pk}")
    assert [state_of(each) for each in (kept, dropped, rough)] == ["pending", "rejected", "approved"]


def test_a_dream_is_followed_live(store, console, hand_in):
    hand_in(session(RULE))
    dream = start_dream(store, actor=OPERATOR)
    queue, own = (console.open("reviewer", path) for path in (QUEUE, f"/s/default/dreams/{dream.pk}/"))
    expect(own.get_by_text("Reading: 0 of 1 source.")).to_be_visible()
    check(own, "dream-running")
    with console.pause():
        finish_dream(dream)
    expect(queue.get_by_role("article", name=RULE).first).to_be_visible()
    expect(own.get_by_role("link", name="Review 2 changes")).to_be_visible()
    check(own, "dream")


def test_every_page_is_accessible_and_a_dispute_is_settled(store, console, user_with):
    with time_machine.travel(timezone.now() - timedelta(days=9)):
        propose(store, RULE)
    changes, owner = one_of_each(store), user_with("owner")
    grant_role(ensure_store("other"), owner.username, "owner", actor=OPERATOR)
    approve(store, [propose(store, NEW, "conflict", remember(store, OLD)).pk], actor=OPERATOR)
    page = console.open(owner, "/")
    check(page, "inbox")
    paths = {
        "queue": QUEUE,
        "empty": "/s/other/review/",
        "change": f"/s/default/changes/{changes['supersede'].pk}/",
        "decided": f"{QUEUE}decided/",
        "dreams": "/s/default/dreams/",
        "settings": "/s/default/settings/review/",
        "disputes": f"{QUEUE}disputes/",
    }
    for name, path in paths.items():
        page.goto(path)
        check(page, name)
    page.keyboard.press("2")
    expect(page.get_by_role("heading", name="Nothing is in dispute")).to_be_visible()
    assert memory(store)[OLD] == "superseded"
    page.keyboard.press("z")
    expect(page.get_by_role("article")).to_contain_text(OLD)

    page = console.open("auditor", QUEUE)
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)

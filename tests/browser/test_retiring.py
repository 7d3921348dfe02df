"""Retiring an entry in doubt, and keeping a displaced claim, in Chromium. The sentences are model-written."""

import pytest
from playwright.sync_api import expect

from memoryapp.access.permissions import OPERATOR
from reviewapp.review.decisions import approve_all
from tests.support.browser import check
from tests.support.scripting import memory
from tests.support.verdicts import script_judge

OLD, NEW = "Reports are built on the Kestrel host.", "Reports are built on the Osprey host."
FIX, REQUEST = "Clear the font cache before the PDF export.", "Put the logo in the PDF export."
DECIDED = {OLD: "superseded", NEW: "active", FIX: "active", REQUEST: "active"}
QUEUE = "/s/default/review/"


@pytest.fixture(autouse=True)
def queue(store, night, monkeypatch):
    script_judge(monkeypatch, (OLD, "may_replace", NEW), (FIX, "replaces", REQUEST))
    night(f"fact: {OLD}")
    approve_all(store, actor=OPERATOR)
    night(f"fact: {FIX} // The export hung until the cache was cleared.", f"fact: {REQUEST}", f"fact: {NEW}")


def test_one_key_keeps_both_and_another_retires(store, console):
    page = console.open("reviewer", QUEUE)
    expect(page.locator(".card.high del")).to_have_text(FIX)
    expect(page.locator(".card.low .side.same")).to_contain_text(OLD)
    check(page, "retiring")
    page.evaluate("scrollTo(0, 0)")
    page.keyboard.press("b")
    expect(page.get_by_role("status")).to_contain_text("Retired nothing. Approved change")
    page.keyboard.press("s")
    expect(page.get_by_role("status")).to_contain_text("Retired entry")
    assert memory(store) == DECIDED
    page.keyboard.press("z")
    expect(page.get_by_role("button", name="Approve, retire the old")).to_be_visible()


def test_the_buttons_work_without_javascript(store, console):
    page = console.open("reviewer", QUEUE, java_script_enabled=False)
    page.get_by_role("button", name="Keep both", exact=True).click()
    page.get_by_role("link", name="Edit").click()
    page.get_by_role("button", name="Save and retire the old").click()
    expect(page.get_by_role("status")).to_contain_text("Retired entry")
    assert memory(store) == DECIDED

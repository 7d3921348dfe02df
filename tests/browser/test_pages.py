"""The whole path in Chromium, against `dreamdesk up`."""

import json

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.browser import MAC_CHROME
from tests.support.helpers import OTHER_RULE, RULE, program, session, tree, wait_for, write

ROUGH, POLISHED, LEFT = "Never commit generated files.", "Keep `dist/` out of Git.", "Always sign your tags."


@pytest.fixture
def page():
    """A Chromium page with no server behind it, unlike `console`'s. Any complaint in its console fails the test."""
    chromium = program("chromium", "chromium-browser", "google-chrome", MAC_CHROME)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        expect.set_options(timeout=60_000)
        complaints = []  # a blocked style or a missing file shows here
        page.on("console", lambda message: complaints.append(message.text))
        yield page
        assert complaints == []


def test_from_transcript_to_recall(desk, page, tmp_path):
    transcript = session("Why is the build slow?", f"Thanks! {RULE}", OTHER_RULE, ROUGH, LEFT, project="atlas")
    with desk.up() as up:
        page.goto(f"{up.address}/s/default/")
        expect(page.get_by_role("heading", level=1)).to_have_text("Sign in")
        desk.json("ingest", write(tmp_path / "s.json", transcript))
        desk.json("policy", "--approve", "records")
        repository = desk.json("status")["repository"]
        page.goto(up.link)
        page.get_by_role("link", name="Review", exact=True).click()
        page.get_by_role("button", name="Dream now").click()  # only the worker can do this one

        def card(text):
            return page.get_by_role("article", name=text)

        diff, quote = card(RULE).locator(".side ins"), card(RULE).locator("mark")
        expect(quote).to_have_text(RULE)
        assert diff.bounding_box()["x"] + diff.bounding_box()["width"] <= quote.bounding_box()["x"]
        expect(page.get_by_role("link", name="1 approved by the policy")).to_be_visible()
        card(RULE).get_by_role("button", name="Approve", exact=True).click()
        expect(page.get_by_role("status")).to_contain_text("Approved change")

        card(OTHER_RULE).get_by_role("button", name="Reject").click()
        card(OTHER_RULE).get_by_label("Reason").fill("That was last year")
        card(OTHER_RULE).get_by_role("button", name="Reject it").click()
        expect(page.get_by_role("status")).to_contain_text("Rejected change")

        card(ROUGH).get_by_role("button", name="Edit").click()
        card(ROUGH).get_by_label("The entry").fill(POLISHED)
        card(ROUGH).get_by_role("button", name="Save and approve").click()
        expect(page.get_by_role("status")).to_contain_text("Edited and approved")

        card(LEFT).locator("figcaption a").click()
        expect(page.locator("#quote")).to_have_text(LEFT)
        expect(page.locator("#quote")).to_be_in_viewport()
        page.get_by_role("link", name="Memory", exact=True).click()
        expect(page.get_by_role("main")).to_contain_text(POLISHED.replace("`", ""))

        wait_for(lambda: POLISHED in str(tree(repository)))  # with no command's help
        desk.json("export", tmp_path / "out")
        recalled, _ = desk.start("recall", "-", "--json").communicate("linter\npush\ndist\ngenerated\ntags\n", 120)
        served = {
            "main": str(tree(repository)),
            "export": str([path.read_text() for path in (tmp_path / "out").rglob("*.md")]),
            "recall": str([entry["text"] for line in recalled.splitlines() for entry in json.loads(line)]),
        }
        for surface, text in served.items():
            assert [each for each in (RULE, OTHER_RULE, ROUGH, POLISHED, LEFT) if each in text] == [RULE, POLISHED], (
                surface
            )
        assert desk.json("verify") == {"findings": []}

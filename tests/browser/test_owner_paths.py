"""The owner's and the member's paths in Chromium, with axe-core on each page."""

import json

import pytest
from playwright.sync_api import expect

from memoryapp.access.permissions import OPERATOR
from memoryapp.accounts.speakers import link_speaker
from memoryapp.editing.by_hand import add_entries
from memoryapp.rows.revisions import list_entries
from reviewapp.review.decisions import approve_all
from tests.support.browser import check
from tests.support.helpers import OTHER_RULE, RULE, session, write

PASSWORD, FACT = "heron on a lamp post", "Staging runs on port 8443."
DROP = """files => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


@pytest.fixture
def remembered(store, dream_over):
    """Ines's two rules, from a session with a tool call, and a fact of the operator's."""
    transcript = session(RULE, OTHER_RULE, title="Habits")
    call = {"id": "c1", "type": "function", "function": {"name": "shell", "arguments": '{"command": "make lint"}'}}
    transcript["messages"] += [
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": "All checks passed"},
    ]
    dream_over(transcript)
    approve_all(store, actor=OPERATOR)
    add_entries(store, [FACT], actor=OPERATOR, page="Hosts")


def click(page, name, role="link"):
    page.get_by_role(role, name=name, exact=True).first.click()


def row(page, text):
    return page.locator("li.entry", has_text=text)


def texts(store):
    return {entry.text for entry in list_entries(store) if entry.kind != "session"}


def test_an_owner_reads_and_corrects_memory(console, store, remembered):
    page = console.open("owner", "/s/default/")
    check(page, "memory")
    click(page, "Add an entry")
    page.get_by_label("What should agents remember?").fill("Deploy on Tuesdays, to the [[Hosts]].\nTag each deploy.")
    page.get_by_label("Page", exact=True).fill("Deploys")
    check(page, "add")
    click(page, "Add to memory", "button")
    row(page, "Tuesdays").get_by_role("link", name="Hosts").click()
    check(page, "page")
    page.get_by_role("navigation", name="Links").get_by_role("link", name="Deploys").click()

    expect(page.get_by_role("button", name="Pin", exact=True)).to_be_disabled()
    page.get_by_label("Select all").check()
    click(page, "Pin", "button")
    expect(page.locator(".tag", has_text="pinned")).to_have_count(2)
    row(page, "Tag each").get_by_role("checkbox").check()
    click(page, "Edit", "button")
    assert "csrf" not in page.url
    page.get_by_label("Entry").fill("Tag each deploy with `git tag -s`.")
    check(page, "edit")
    click(page, "Save", "button")
    row(page, "Tuesdays").get_by_role("checkbox").check()
    click(page, "Forget", "button")
    check(page, "forget")
    click(page, "Forget 1 entry", "button")
    expect(page.locator("li.entry")).to_have_count(1)
    assert texts(store) == {RULE, OTHER_RULE, FACT, "Tag each deploy with `git tag -s`."}

    click(page, "Memory")
    page.get_by_role("searchbox").fill("linter")
    page.keyboard.press("Enter")
    expect(row(page, FACT)).to_have_count(0)
    row(page, RULE).first.get_by_role("link", name="Details").click()
    check(page, "entry")
    page.locator(".excerpt a").first.click()
    expect(page.locator("#quote")).to_be_in_viewport()
    expect(page.get_by_role("complementary", name="Learned from it")).to_contain_text(OTHER_RULE)
    output = page.locator(".preview", has_text="All checks passed")
    expect(output).to_be_hidden()
    page.get_by_text("shell · 2 turns").click()
    expect(output).to_be_visible()
    check(page, "transcript")


def test_the_graph_is_explored_by_keyboard(console, remembered):
    page = console.open("owner", "/s/default/graph/")
    page.get_by_text("The same as a table").click()
    check(page, "graph")
    page.get_by_role("link", name="Preferences: page, 2 entries").focus()
    page.keyboard.press("ArrowLeft")
    expect(page.get_by_role("link", name="Habits: source, 2 entries")).to_be_focused()
    expect(page.locator("path.near")).to_have_count(1)
    page.keyboard.press("Enter")
    click(page, "Open the transcript")
    expect(page.get_by_role("heading", level=1)).to_have_text("Habits")


def test_an_owner_sets_up_a_store(console):
    page = console.open("owner", "/stores/new/")
    page.get_by_label("Name").fill("team")
    check(page, "new-store")
    click(page, "Create the store", "button")
    expect(page.locator("main")).to_contain_text("dreamdesk connect")
    check(page, "empty-store")

    click(page, "Upload transcripts")
    page.wait_for_load_state()
    page.evaluate(DROP, [["good.json", json.dumps(session(RULE, title="Habits"))], ["bad.json", '{"messages": [']])
    expect(page.locator(".outcome")).to_contain_text(["1 source: new", "line 1"])
    expect(page.get_by_role("link", name="Habits")).to_be_visible()
    page.get_by_label("Incognito: keep nothing").check()
    private = json.dumps(session("My diary.", id="private")).encode()
    page.get_by_label("choose files").set_input_files({"name": "d.json", "mimeType": "text/plain", "buffer": private})
    expect(page.get_by_text("An incognito session.")).to_be_visible()
    check(page, "sources")

    click(page, "Settings")
    page.get_by_label("Dream at").fill("04:30")
    click(page, "Save", "button")
    expect(page.locator("main")).to_contain_text(", 04:30.")
    check(page, "settings")
    click(page, "Watched folders")
    check(page, "folders")


def test_a_member_joins_and_corrects_what_is_about_them(console, store, remembered):
    owner = console.open("owner", "/s/default/settings/members/")
    owner.get_by_label("Name", exact=True).fill("ines")
    click(owner, "Make an invitation link", "button")
    link = owner.locator("#invitation").inner_text()
    check(owner, "members")

    page = console.open(None, link)
    for label in ("New password", "New password again"):
        page.get_by_label(label, exact=True).fill(PASSWORD)
    check(page, "join")
    click(page, "Create my account and join", "button")
    expect(row(page, FACT)).to_be_visible()
    expect(row(page, FACT).get_by_role("checkbox")).to_have_count(0)
    link_speaker(store, "ines", "Ines", actor=OPERATOR)

    page = console.open(None, "/s/default/pages/notes/preferences/")
    page.get_by_label("Name").fill("ines")
    page.get_by_label("Password").fill(PASSWORD)
    check(page, "sign-in")
    page.keyboard.press("Enter")
    row(page, RULE).get_by_role("link", name="Details").click()
    click(page, "Edit")
    page.get_by_label("Entry").fill("Lint before pushing.")
    click(page, "Save", "button")
    expect(page.get_by_text("Reworded by ines")).to_be_visible()

    click(page, "Sources")
    click(page, "Habits")
    click(page, "Exclude from memory")
    page.locator("main form button.danger").click()
    expect(page.get_by_role("link", name="Exclude from memory")).to_have_count(0)
    page.goto("/account/")
    check(page, "account")
    assert texts(store) == {"Lint before pushing.", FACT}


def test_uploading_and_bulk_actions_need_no_script(console, store, remembered, tmp_path):
    page = console.open("owner", "/s/default/sources/", java_script_enabled=False)
    page.get_by_label("choose files").set_input_files(write(tmp_path / "s.json", session("Hello.", id="new")))
    click(page, "Upload", "button")
    expect(page.locator(".outcome")).to_have_text("1 source: new")
    page.goto("/s/default/")
    row(page, FACT).get_by_role("checkbox").check()
    click(page, "Pin", "button")
    expect(row(page, FACT)).to_contain_text("pinned")

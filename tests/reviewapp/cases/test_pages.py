from playwright.sync_api import expect

from memoryapp.access.permissions import OPERATOR
from memoryapp.recall import recall
from reviewapp.changes.operations import Op
from tests.reviewapp.cases.support import PORT, save
from tests.support.browser import check
from tests.support.proposals import NEW, OLD, propose, remember

ASIDE = "The old gateway was on port 7070 in the `staging` cluster."


def test_from_an_entry_to_a_caught_change(store, console):
    old = remember(store, OLD, content={"subject": "gateway", "attribute": "port"})
    remember(store, ASIDE)
    page = console.open("reviewer", "/s/default/evaluation/")
    expect(page.get_by_role("heading", name="No case is saved yet")).to_be_visible()
    page.goto(f"/s/default/entries/{old.entry_id}/")
    page.get_by_role("button", name="Save as a case").click()
    expect(page.get_by_text("passes", exact=True)).to_be_visible()
    page.get_by_label("Question").fill(PORT)
    page.get_by_label("Must come back").fill("port (8080")
    page.get_by_role("button", name="Save and run").click()
    expect(page.get_by_role("alert")).to_contain_text("is not a regular expression")
    expect(page.get_by_label("Question")).to_have_value(PORT)
    console.forgive("status of 400")
    check(page, "case")
    page.get_by_label("Must come back").fill("port 8080")
    page.get_by_role("button", name="Save and run").click()
    expect(page.get_by_text("passes", exact=True)).to_be_visible()

    change = propose(store, NEW, Op.SUPERSEDE, old)
    save(store, "Where has the gateway moved to?", expect="9090")
    page.goto(f"/s/default/dreams/{change.dream_id}/")
    lost = page.get_by_role("listitem").filter(has_text=PORT)
    expect(lost).to_contain_text(f"Depends on change {change.pk}")
    expect(page.get_by_text("1 gained")).to_be_visible()
    check(page, "dream-cases")

    page.get_by_label("Question", exact=True).fill(PORT)
    page.get_by_role("button", name="Compare now and after").click()
    now, after = page.get_by_role("region", name="Now"), page.get_by_role("region", name="After approval")
    expect(now).to_contain_text(OLD)
    expect(after).to_contain_text(NEW)
    expect(after).not_to_contain_text(OLD)
    assert now.bounding_box()["y"] == after.bounding_box()["y"]
    check(page, "preview")
    now.get_by_role("listitem").filter(has_text="7070").get_by_role("button", name="Must not").click()
    expect(page.get_by_text("fails", exact=True)).to_be_visible()

    page.get_by_role("link", name="All cases").click()
    file = {"name": "cases.csv", "mimeType": "text/csv", "buffer": b"question,forbid\nWhich gateway?,6666\n"}
    page.get_by_label("A file of cases").set_input_files(file)
    page.get_by_role("button", name="Import").click()
    page.get_by_role("link", name="Run", exact=True).click()
    expect(page.get_by_text("2 of 4 pass")).to_be_visible()
    check(page, "cases")
    page.get_by_role("link", name="Which gateway?").click()
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_text("3 cases.")).to_be_visible()


def test_logged_questions_are_offered_only_to_those_who_may_read_the_log(store, client, user_with):
    type(store).objects.update(logs_questions=True)
    recall(store, PORT, actor=OPERATOR)
    for role, is_shown in (("owner", True), ("reviewer", False)):
        client.force_login(user_with(role))
        assert (PORT in client.get("/s/default/evaluation/preview/").text) == is_shown

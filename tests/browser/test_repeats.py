"""A change that many sessions bear out, and the description that comes with a new page."""

from playwright.sync_api import expect

from memoryapp.serving.served_pages import ServedPages
from tests.support.browser import check
from tests.workers.organizer.conftest import sessions


def test_a_repeat_leads_with_its_quotes_folded_and_its_page_is_described(store, script, dream_over, console):
    rule = "decision Branches: Never push to main; open a pull request."
    repeated, other = dream_over(*sessions(*[rule] * 6, "fact Logo: The logo is teal."))
    repeated.page_description, repeated.overruled = "How work gets merged", [["conflicts", other.entry_id, "subjects"]]
    repeated.save()
    page = console.open("reviewer", "/s/default/review/")
    card = page.locator("article.card").first
    expect(card).to_contain_text("said in 6 sessions")
    expect(card).to_contain_text("New page Branches: How work gets merged")
    expect(card).to_contain_text("each names a subject that the other does not. That entry: The logo is teal.")
    folded = card.get_by_role("link", name=f"source {store.sources.earliest('pk').pk}", exact=True)
    expect(folded).to_be_hidden()
    card.get_by_text("5 more quotes").click()
    expect(folded).to_be_visible()
    card.get_by_role("button", name="Edit").click()
    card.get_by_label("line in the index").fill("Where work is pushed")
    check(page, "repeats")
    card.get_by_role("button", name="Save and approve").click()
    expect(page.locator("article.decided")).to_have_count(1)
    assert [listed.description for listed in ServedPages(store).pages()] == ["Where work is pushed"]

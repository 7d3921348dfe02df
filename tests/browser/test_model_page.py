"""The operator's choice of model, in Chromium."""

from playwright.sync_api import expect

from memoryapp.access.permissions import OPERATOR
from memoryapp.accounts.signin import issue_link
from tests.support.browser import check
from tests.support.helpers import RULE, session
from tests.support.model_server import KEY, ModelServer
from workers.runner import run_job


def test_from_a_dream_without_a_model_to_a_tested_one(console, store, dream_over):
    dream_over(session(RULE))
    page = console.open(None, f"/sign-in/{issue_link(OPERATOR.name)}/")
    check(page, "queue-without-model")
    page.get_by_role("link", name="Choose a model").click()
    expect(page.get_by_role("textbox")).to_have_count(0)
    page.get_by_role("radio", name="openai").check()
    fields = page.locator("li:has(:checked)")
    with ModelServer(lambda asked: {"ready": True}) as server:
        fields.get_by_label("Address").fill(f"{server.url}/v1")
        fields.get_by_label("Key", exact=True).fill(KEY)
        page.get_by_role("button", name="Save and test").click()
        expect(page.get_by_text("The test waits for a worker")).to_be_visible()
        with console.pause():
            run_job(store.jobs.get(task="check_model").pk)
    expect(page.get_by_text("The test passed")).to_be_visible()
    check(page, "model")

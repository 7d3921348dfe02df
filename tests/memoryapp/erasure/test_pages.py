import pytest
from playwright.sync_api import expect

from memoryapp.access.permissions import OPERATOR
from memoryapp.accounts.stores import ensure_store, grant_role
from memoryapp.erasure.finishing import finish
from memoryapp.erasure.forget import forget
from tests.memoryapp.erasure.support import SECRET, claims, entry_with, everything
from tests.support.browser import check
from tests.support.helpers import OTHER_RULE, RULE, session


@pytest.fixture
def owner(client, user_with):
    client.force_login(user_with("owner"))
    return client


def test_a_persons_request_from_the_preview_to_the_receipt_and_under_a_hold(console, store, learn):
    learn(session(SECRET, RULE, title="Planning the merger"), session("Write to wz@corp.example about it.", id="s2"))
    forget(store, [entry_with(store, "linter").id], actor=OPERATOR)
    page = console.open("owner", "/s/default/settings/forgotten/")
    check(page, "forgotten")
    page.get_by_role("link", name="Erase now").click()
    check(page, "erase-entry")
    page.go_back()
    page.get_by_role("button", name="Restore").click()
    expect(page.get_by_text("Nothing is forgotten")).to_be_visible()

    def visit(path):
        page.goto(page.url.partition("/s/")[0] + f"/s/default/{path}")

    visit("audit/holds/")
    page.get_by_label("Reason or matter").fill("Matter 2026-14")
    page.get_by_role("button", name="Place the hold").click()
    visit("settings/erase/")
    page.get_by_label("Names and other identifiers").fill("Zanzibrook\nwz@corp.example")
    check(page, "erase-words")
    page.get_by_role("button", name="Preview").click()
    page.get_by_label("Erase it whole").last.check()
    check(page, "erase-matches")
    page.get_by_role("button", name="Erase from the ticked stores").click()
    expect(page.get_by_text("Deferred by a legal hold")).to_be_visible()
    visit("audit/holds/")
    check(page, "holds")
    page.get_by_role("link", name="Release").click()
    page.get_by_role("button", name="Release").click()
    finish(store)
    visit("audit/receipts/")
    check(page, "receipts")
    page.get_by_role("link", name="Erasure of phrases").click()
    expect(page.get_by_text("Verified: the scan found nothing")).to_be_visible()
    check(page, "receipt")
    visit("settings/blocks/")
    check(page, "blocks")
    assert "zanzibrook" not in everything(store)
    assert store.sources.get(external_id="s2").state == "incognito"


def test_the_preview_covers_the_stores_that_the_person_owns_and_no_other(owner, store, learn):
    for name, role in (("mine", "owner"), ("reviewed", "reviewer"), ("foreign", "")):
        learn(session(SECRET), into=(other := ensure_store(name)))
        if role:
            grant_role(other, "the-owner", role, actor=OPERATOR)
    response = owner.post("/s/default/settings/erase/", {"phrases": "Zanzibrook"})
    assert [seen.request.store.name for seen in response.context["previews"]] == ["default", "mine"]
    owner.post(
        "/s/default/settings/erase/", {"phrases": "Zanzibrook", "confirm": "", "store": ["mine", "reviewed", "foreign"]}
    )
    assert [len(claims(ensure_store(name))) for name in ("mine", "reviewed", "foreign")] == [0, 1, 1]


def test_bad_input_is_refused_with_what_was_typed(owner, store, learn):
    learn(session(RULE))
    response = owner.post("/s/default/settings/erase/", {"phrases": "Zanzibrook\n?"})
    assert (response.status_code, "Zanzibrook\n?" in response.text) == (400, True)
    assert owner.post("/s/default/erase/?everything", {"name": "other"}).status_code == 400
    assert owner.post("/s/default/audit/holds/", {"source": "x"}).status_code == 400
    assert owner.get("/s/default/erase/?entry=²").status_code == 404
    assert (len(claims(store)), store.holds.count()) == (1, 0)
    assert "Verified" in owner.post("/s/default/erase/?everything", {"name": "default"}, follow=True).text


def test_forgetting_returns_only_to_a_page_of_the_console(owner, store, learn):
    learn(session(RULE, OTHER_RULE))
    one, other = (entry.id for entry in claims(store))
    assert owner.post("/s/default/forget/", {"entry": one, "next": "/s/default/"}).url == "/s/default/"
    assert owner.post("/s/default/forget/", {"entry": other, "next": "//example.org/"}).url.endswith("/forgotten/")
    assert claims(store) == []

"""A settings form does not overwrite what a colleague has changed since it was shown."""

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from memoryapp.access.permissions import OPERATOR
from memoryapp.accounts.stores import grant_role, set_settings
from memoryapp.erasure.retention import set_retention
from memoryapp.serving.profiles import find_profile, save_profile
from reviewapp.models.policy import Digest, Policy
from reviewapp.monitoring.digests import set_digest
from reviewapp.review.policy import set_policy

# By page: how a colleague sets something, its two values, how to read it and the typed one, and what is typed into.
FORMS = {
    "privacy": (
        lambda store, days: set_retention(store, days, actor=OPERATOR),
        (30, None),
        lambda store: (store.transcript_days, store.logs_questions),
        ("privacy-settings", "logs_questions", True),
    ),
    "dreaming": (
        lambda store, days: set_settings(store, actor=OPERATOR, stale_days=days),
        (30, 60),
        lambda store: (store.stale_days, store.instructions),
        ("settings", "instructions", "Keep decisions."),
    ),
    "policy": (
        lambda store, classes: set_policy(store, actor=OPERATOR, classes=classes),
        (["facts"], []),
        lambda store: (Policy.of(store).classes, Policy.of(store).withholds),
        ("review-settings", "withholds", True),
    ),
    "digest": (
        lambda store, with_text: set_digest(store, actor=OPERATOR, with_text=with_text),
        (True, False),
        lambda store: (Digest.of(store).with_text, f"{Digest.of(store).at:%H:%M}"),
        ("review-settings", "at", "07:30"),
    ),
    "profile": (
        lambda store, projects: save_profile(store, "ci", actor=OPERATOR, projects=projects),
        ([], ["atlas", "billing"]),
        lambda store: (find_profile(store, "ci").projects, str(find_profile(store, "ci").top)),
        ("edit-profile", "top", "3"),
    ),
}


@pytest.mark.parametrize(("change", "values", "read", "typing"), FORMS.values(), ids=FORMS)
def test_a_stale_form_is_refused_and_then_saves_both_peoples_changes(store, console, change, values, read, typing):
    name, field, typed = typing
    change(store, values[0])
    profile = [find_profile(store, "ci").profile_id] if name == "edit-profile" else []
    page = console.open("owner", reverse(name, args=[store.name, *profile]))
    change(store, values[1])
    before, control = read(store), page.locator(f"[name={field}]")
    control.check() if typed is True else control.fill(typed)
    save = page.locator("form", has=control).locator("button.primary")
    save.click()
    expect(page.get_by_text("Nothing was saved.")).to_be_visible()
    expect(page.get_by_text("Someone changed this")).to_have_count(1)
    console.forgive("400")
    store.refresh_from_db()
    assert read(store) == before
    save.click()
    expect(page.get_by_role("status")).to_contain_text("saved", ignore_case=True)
    store.refresh_from_db()
    assert read(store) == (values[1], typed)


def test_a_role_is_changed_only_from_the_one_shown(store, console, user_with):
    user_with("reviewer", "ines")
    page = console.open("owner", reverse("members", args=[store.name]))
    grant_role(store, "ines", "auditor", actor=OPERATOR)
    page.get_by_role("button", name="Change the role of ines").click()
    expect(page.get_by_text("Someone made ines auditor after the page was shown")).to_be_visible()
    expect(page.get_by_label("Role of ines", exact=True)).to_have_value("auditor")

"""Pinning, forgetting and restoring apply to what the page showed, or are refused. Examples are model-written."""

import re

import pytest
from django.urls import reverse

from memoryapp.access.permissions import OPERATOR, Actor
from memoryapp.editing.by_hand import Edit, add_entries, edit_entries
from memoryapp.erasure.forget import forget, restore
from memoryapp.rows.revisions import find_entry
from reviewapp.review.rollback import roll_back


@pytest.fixture
def entry(store, client, user_with):
    client.force_login(user_with("owner", "olga"))
    return add_entries(store, ["Staging runs on port 8443."], actor=OPERATOR)[0].id


@pytest.fixture
def sam(user_with):
    return Actor.of(user_with("owner", "sam"))


@pytest.fixture
def page(store, client, entry):
    """Opens a page, and returns a function that posts its form and returns the messages."""

    def page(route, *args):
        shown = client.get(reverse(route, args=[store.name, *args]), {"entry": entry}).content.decode()
        [seen] = set(re.findall(r'name="seen" value="(\d+)"', shown))

        def post(route, *args):
            answer = client.post(reverse(route, args=[store.name, *args]), {"entry": entry, "seen": seen}, follow=True)
            return " ".join(map(str, answer.context["messages"]))

        return post

    return page


@pytest.mark.parametrize(
    ("shown", "action"), [("memory", "pin-entries"), ("entry", "pin-entries"), ("confirm-forget", "forget")]
)
def test_an_entry_that_was_reworded_since_is_left_alone(store, entry, page, sam, shown, action):
    arguments = [entry] * (shown == "entry")
    post = page(shown, *arguments)
    edit_entries(store, {entry: Edit("Staging runs on port 9443.")}, actor=sam)
    standing = find_entry(store, entry)
    assert f"sam changed entry {entry} after this page was shown, so nothing was done" in post(action)
    assert find_entry(store, entry) == standing

    post = page(shown, *arguments)
    add_entries(store, ["Another entry does not matter."], actor=sam)
    post(action)
    assert find_entry(store, entry) != standing


def test_an_entry_that_has_gone_since_is_said_to_have_gone(store, entry, page, sam):
    post = page("memory")
    forget(store, [entry], actor=sam)
    assert post("pin-entries") == f"Entry {entry} has been forgotten, so nothing was changed."
    assert post("forget") == f"Entry {entry} is forgotten already."
    restore(store, entry, actor=sam)
    roll_back(store, 1, actor=sam)
    assert (
        post("pin-entries") == post("forget") == f"Entry {entry} has been taken out of memory, so nothing was changed."
    )


def test_a_restore_does_not_undo_a_later_forgetting(store, entry, page, sam):
    forget(store, [entry], actor=OPERATOR)
    post = page("forgotten")
    restore(store, entry, actor=sam)
    assert post("restore-entry", entry) == f"Entry {entry} is not forgotten, so nothing was restored."
    forget(store, [entry], actor=sam)
    assert "sam changed entry" in post("restore-entry", entry)
    assert page("forgotten")("restore-entry", entry) == f"Entry {entry} is back in memory."

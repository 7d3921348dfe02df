"""What is forgotten or erased leaves a hosted memory store, whatever state that is in."""

from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from memoryapp.access.permissions import OPERATOR
from memoryapp.erasure.forget import forget
from tests.memoryapp.erasure.support import erase_entry
from tests.memoryapp.ledger.test_ledger import apply, restored_after
from tests.reviewapp.agents.hosted_server import STORE
from tests.reviewapp.agents.support import remember, work

SECRET = "Always copy Zanzibrook on release notes."


@pytest.fixture
def leaving(store, known):
    """It shares its page, so that the page has to be rewritten."""
    return remember(store, SECRET, known["linter"].page, "preference")


def is_there(api):
    return "Zanzibrook" in str([api.files(), api.versions])


@pytest.mark.parametrize("refusing", ["", f"POST /v1/memory_stores/{STORE}/memories"], ids=["new pages", "all writes"])
def test_a_full_memory_store_is_cleared_of_what_is_erased(anthropic_api, cli, store, leaving, refusing):
    cli("push", STORE, "--follow")
    anthropic_api.most_memories, anthropic_api.refusing = len(anthropic_api.memories), refusing
    remember(store, "This page finds no room.", "knowledge/a-new-page.md")
    erase_entry(store, leaving.id)
    assert not is_there(anthropic_api)
    row = store.hosted.get()
    assert ("may be full" in row.error, row.awaits_clearing()) == (True, False)
    assert "Leeds" in str(anthropic_api.files())


def test_a_push_to_a_full_memory_store_says_what_it_lacks(anthropic_api, cli, known):
    anthropic_api.most_memories = 3
    done = cli("push", STORE)
    assert (done.status, "may be full. It lacks 2 pages" in done.err) == (1, True)


def test_what_is_forgotten_leaves_a_memory_store_that_is_not_followed(anthropic_api, cli, store, leaving):
    cli("push", STORE)
    remember(store, "Never sent.", "knowledge/later.md")
    assert work(store) == 0
    forget(store, [leaving.id], actor=OPERATOR)
    assert (work(store), work(store)) == (1, 0)
    assert not is_there(anthropic_api)
    assert "Never sent" not in str(anthropic_api.files())


def test_a_memory_store_that_was_away_is_cleared_when_it_is_back(anthropic_api, cli, store, leaving):
    cli("push", STORE)
    anthropic_api.refusing = "GET"
    erasure = erase_entry(store, leaving.id).erasure
    assert (is_there(anthropic_api), store.hosted.get().awaits_clearing(erasure.pk)) == (True, True)
    anthropic_api.refusing = ""
    with time_machine.travel(timezone.now() + timedelta(minutes=11)):
        work(store)
    assert (is_there(anthropic_api), store.hosted.get().awaits_clearing(erasure.pk)) == (False, False)


def test_a_memory_store_that_was_first_pushed_to_after_the_backup_is_cleared(anthropic_api, cli, store, leaving):
    apply(store, restored_after(store, lambda: cli("push", STORE)))
    assert is_there(anthropic_api)
    assert erase_entry(store, leaving.id).beyond_reach[-1].endswith("cleared of the text but not searched")
    assert not is_there(anthropic_api)

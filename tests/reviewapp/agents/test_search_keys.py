"""Search keys reach no agent, by any way in which memory is served. They are model-written."""

import pytest

from memoryapp.core.entry_state import Link
from memoryapp.core.enums import Relation
from tests.reviewapp.agents.hosted_server import STORE
from tests.reviewapp.agents.support import over_mcp, remember

HOST, ASKED = "The staging jump host is hop.example.", "What is the staging jump host?"
KEYS = {"keys": ("which bastion fronts preproduction?",)}


@pytest.fixture
def keyed(store):
    """A fact, a preference that hooks serve, and a question whose brief links them."""
    fact = remember(store, HOST, "knowledge/hosts.md", **KEYS)
    taste = remember(store, "Ines reaches any jump host over mosh.", "notes/preferences.md", "preference", **KEYS)
    links = tuple(Link(Relation.ANSWER, entry.id) for entry in (fact, taste))
    remember(store, f"Ines keeps asking: {ASKED}", "notes/questions.md", "question_pattern", links=links, **KEYS)
    return fact


def assert_keyless(*served):
    assert [("jump host" in text, "preproduction" in text) for text in served] == [(True, False)] * len(served)


def test_no_tool_serves_them(address, keyed, token_for):
    results = over_mcp(
        address,
        ("recall", {"query": "bastion"}),
        ("recall", {"query": ASKED}),
        ("read_page", {"path": keyed.page}),
        ("read_page", {"path": "notes/questions.md"}),
        ("grep_pages", {"pattern": "."}),
        ("trace", {"entry": keyed.id}),
        token=token_for(),
    )
    assert_keyless(*map(repr, results))


def test_neither_a_hook_nor_a_hosted_folder_serves_them(anthropic_api, cli, keyed, memory):
    cli("push", STORE)
    assert_keyless(repr(memory().opening_note()), repr(anthropic_api.files()))

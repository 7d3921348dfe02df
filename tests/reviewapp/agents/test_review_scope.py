"""A reviewer's token keeps to its profile."""

import pytest

from memoryapp.access.permissions import OPERATOR
from memoryapp.serving.profiles import save_profile
from reviewapp.changes.operations import Op
from reviewapp.review.decisions import approve
from tests.reviewapp.agents.support import over_mcp, text_of
from tests.support.helpers import OTHER_RULE, RULE, session
from tests.support.proposals import propose, remember, state_of

ELSEWHERE = {"content": {"project": "payroll"}, "page": "knowledge/payroll.md"}


@pytest.fixture
def ask(client, store, token_for):
    """As a reviewer of the project atlas."""
    save_profile(store, "atlas", actor=OPERATOR, projects=["Atlas"])
    headers = {"Authorization": f"Bearer {token_for(role='reviewer', profile='atlas')}"}

    def ask(path, **body):
        url = f"/api/v1/stores/default/{path}"
        return client.post(url, body, "application/json", headers=headers) if body else client.get(url, headers=headers)

    return ask


def listed(ask, path):
    answer = ask(path).json()
    assert answer["count"] == len(answer["items"])
    return [item["id"] for item in answer["items"]]


@pytest.mark.parametrize("limit", [{}, {"projects": [], "pages": ["knowledge/gateway"]}])
def test_it_lists_only_changes_within_the_profile(ask, store, limit):
    save_profile(store, "atlas", actor=OPERATOR, **limit)
    ours, theirs = propose(store, RULE), propose(store, OTHER_RULE, **ELSEWHERE)
    assert listed(ask, "changes") == [ours.pk]
    approve(store, [ours.pk, theirs.pk], actor=OPERATOR)
    assert listed(ask, "changes?state=approved") == [ours.pk]


@pytest.mark.parametrize("action", ["approve", "reject", "undo"])
def test_a_change_outside_looks_missing_and_nothing_is_decided(ask, store, action):
    make = remember if action == "undo" else propose
    ours, theirs = make(store, RULE), make(store, OTHER_RULE, **ELSEWHERE)
    before = [state_of(ours), state_of(theirs)]
    hidden, missing = (ask("decisions", action=action, changes=[ours.pk, pk]) for pk in (theirs.pk, 999))
    assert (hidden.status_code, hidden.text) == (404, missing.text.replace("999", str(theirs.pk)))
    assert [state_of(ours), state_of(theirs)] == before
    assert ask("decisions", action=action, changes=[ours.pk]).status_code == 200
    assert state_of(ours) != before[0]


def test_it_cannot_reach_an_entry_outside_by_way_of_a_change_inside(ask, store):
    approved, pending = remember(store, "Pay day is the 25th.", **ELSEWHERE), propose(store, RULE, **ELSEWHERE)
    neighbour = remember(store, "Atlas has no payroll.", page=ELSEWHERE["page"])
    side = remember(store, "Pay day is the 1st.", op=Op.CONFLICT, target=approved, page="knowledge/gateway.md")
    reaching = [
        propose(store, "Pay day is the 28th.", Op.SUPERSEDE, approved),
        propose(store, OTHER_RULE, Op.CONFLICT, pending),
        propose(store, None, Op.MERGE, neighbour, page="knowledge/gateway.md"),
        propose(store, "Pay day is the 2nd.", Op.SUPERSEDE, side),
    ]
    assert listed(ask, "changes") == []
    assert [ask("decisions", action="approve", changes=[change.pk]).status_code for change in reaching] == [404] * 4


def test_it_lists_only_sources_whose_summaries_it_could_read(ask, store, hand_in):
    [ours] = hand_in(session(RULE), project="atlas")
    hand_in(session(OTHER_RULE, id="s2"), project="payroll")
    hand_in(session("Hush.", id="s3"), project="payroll", incognito=True)
    assert listed(ask, "sources") == [ours.source.pk]
    save_profile(store, "atlas", actor=OPERATOR, kinds=["fact"])
    assert listed(ask, "sources") == []


def test_it_reads_no_memory_outside_over_rest_or_mcp(address, ask, store, token_for):
    remember(store, "The atlas salary band is public.")
    hidden = remember(store, "Each salary is paid from Zanzibrook.", **ELSEWHERE).entry_id
    paths = ("recall?q=salary&deep=1", "pages", "grep?pattern=salary", "note", "page?path=_index.md")
    answers = [ask(path).text for path in paths]
    calls = [("recall", {"query": "salary", "project": "*"}), ("list_pages", {}), ("grep_pages", {"pattern": "salary"})]
    refused = [("read_page", {"path": ELSEWHERE["page"]}), ("trace", {"entry": hidden})]
    refused.append(("feedback", {"entry": hidden, "verdict": "wrong"}))
    results = over_mcp(address, *calls, *refused, token=token_for(role="reviewer", profile="atlas"))
    everything = " ".join([*answers, *map(text_of, results)]).lower()
    assert [word in everything for word in ("salary band", "zanzibrook", "payroll")] == [True, False, False]
    assert [result.is_error for result in results] == [False] * 3 + [True] * 3
    assert ask(f"entries/{hidden}/trace").status_code == ask(f"page?path={ELSEWHERE['page']}").status_code == 404

from memoryapp.access.permissions import OPERATOR
from memoryapp.accounts.stores import ensure_store, grant_role
from tests.support.console_requests import decisions, pages, queries_of, signed_in
from tests.support.helpers import RULE
from tests.support.large_stores import build_store
from tests.support.proposals import propose

SLACK = 3  # a query is spared where a page happens to have no row of some kind


def test_no_page_or_decision_makes_more_queries_in_a_larger_store(store, settings):
    settings.ALLOWED_HOSTS = ["localhost"]
    counts = []
    for name, size in (("small", 1), ("large", 5)):
        built = build_store(name, entries=60 * size, versions=4 * size, pending=60 * size, nights=2 * size)
        client = signed_in(built)
        for number in range(2 * size):
            other = ensure_store(f"{name}-{number}")
            grant_role(other, f"owner-of-{name}", "reviewer", actor=OPERATOR)
            propose(other, RULE)
        counts.append({ask.name: queries_of(ask) for ask in (*pages(built, client), *decisions(built, client))})
    small, large = counts
    assert {"review", "memory", "graph", "history", "audit", "approve"} <= small.keys() == large.keys()
    assert {name: (small[name], large[name]) for name in small if large[name] > small[name] + SLACK} == {}

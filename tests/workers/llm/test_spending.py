import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import connection
from django.utils import timezone

from memoryapp.accounts.stores import ensure_store
from memoryapp.core.errors import DreamdeskError
from reviewapp.models.spending import ModelCall
from reviewapp.spending.caps import Account, CapReached
from reviewapp.spending.estimates import estimate, estimate_unread, month_spend
from reviewapp.spending.prices import Usage, listed_price, own_table
from tests.support.helpers import RULE, session, write
from tests.workers.llm.conftest import claims

CENT = Decimal("0.01")


def sessions(count):
    """Each is in a project of its own, and so in a request of its own."""
    return [session(f"Always check gauge {n}.", id=f"s{n}", day=n + 1, project=f"p{n}") for n in range(count)]


def test_the_operators_prices_come_first(store):
    assert listed_price("anthropic/claude-haiku-4-5-20251001").of(Usage(input=10**6, output=10**6)) == 6
    write(own_table(), '["claude-haiku-4-5"]\ninput = 0.5\noutput = 2\n["qwen3.5:8b"]\ninput = 0\noutput = 0')
    assert listed_price("claude-haiku-4-5").of(Usage(cache_read=10**6, output=10**6)) == Decimal("2.5")
    assert listed_price("qwen3.5:8b").of(Usage(5, 5)) == 0
    assert listed_price("claude-sonnet-5-5").input == 2


@pytest.mark.parametrize(
    "table",
    ["[a", "a = 1", "[a]\ninput = 1", "[a]\ninput = -1\noutput = 1", "[a]\ninput = nan\noutput = 1", "[a.5]\ninput=1"],
)
def test_a_bad_price_table_is_named(store, table):
    write(own_table(), table)
    with pytest.raises(DreamdeskError, match=r"prices\.toml"):
        listed_price("claude-haiku-5-5")


def test_the_estimate_is_free_without_a_model_and_near_the_mark_with_one(server, hand_in, dream, store, configure):
    hand_in(*(session("It rained again. " * 2000 + RULE, id=f"s{number}") for number in range(3)))
    before = estimate_unread(store)
    assert (before.sources, before.requests, server.asked) == (3, 2, [])
    read = sum(dream().readings.values_list("input_tokens", flat=True))
    assert read < before.input_tokens < 2 * read
    assert estimate_unread(store).requests == 0
    assert "dream_cap_usd" in estimate(10**10, 20_000).warning
    configure(model_provider="builtin")
    assert (estimate(10**9, 2000).cost_usd, estimate(10**9, 2000).requests) == (0, 0)


@pytest.mark.parametrize(
    ("settings_", "words"),
    [
        ({"model_provider": "anthropic"}, "needs model_api_key"),
        ({"model_provider": "openai", "model_api_key": "k"}, "needs model_base_url"),
        ({"model_provider": "anthropic", "model_api_key": "k…"}, "Copy the key again"),
        ({"model_provider": "openai", "model_base_url": "https://models.invalid/v1"}, "default has no price"),
    ],
)
def test_nothing_is_sent_until_it_is_set_up(store, dream, configure, hand_in, monkeypatch, settings_, words):
    monkeypatch.setattr("workers.llm.asking.sender_for", lambda *_: pytest.fail("a request was sent"))
    configure(**settings_)
    hand_in(session(RULE))
    assert words in estimate_unread(store).warning
    done = dream()
    reading = done.readings.get()
    assert (reading.state, reading.source.state, done.changes.count()) == ("skipped", "unread", 0)
    assert words in reading.error


@pytest.mark.parametrize("provider", ["openai"])
def test_a_model_without_a_price_is_free_on_ones_own_network(server, dream, configure):
    configure(analyze_model="", analyze_fallback="", dream_cap_usd=Decimal(0))
    assert "counts as free" in estimate(1000, 1).warning
    done = dream(session(RULE))
    assert (claims(done), done.cost_usd) == ([RULE], 0)
    assert done.readings.get().input_tokens > 0


@pytest.mark.parametrize("cap", ["dream_cap_usd", "monthly_cap_usd"])
def test_a_dream_stops_at_a_cap_and_publishes_what_it_paid_for(server, dream, configure, store, cap):
    write(own_table(), '["claude-haiku-5-5"]\ninput = 10\noutput = 0\n["claude-sonnet-5-5"]\ninput = 0.01\noutput = 0')
    configure(**{cap: Decimal("0.15")})
    done = dream(*sessions(8))
    skipped = done.readings.filter(state="skipped")
    assert 0 < len(claims(done)) == 8 - skipped.count() < 8
    assert "Always check gauge 7." in claims(done)
    assert done.cost_usd == month_spend().spent_usd <= Decimal("0.15")
    assert all(cap in reading.error and reading.source.state == "unread" for reading in skipped)
    assert bool(claims(dream())) == (cap == "dream_cap_usd")


def test_the_month_counts_every_store_and_only_this_month(store, configure):
    configure(monthly_cap_usd=5 * CENT)
    old = Account(store, "a").book("m", "p", 4 * CENT)
    ModelCall.objects.filter(pk=old.pk).update(at=timezone.now() - timedelta(days=32))
    other = Account(ensure_store("other"), "b")
    other.settle(other.book("m", "p", 4 * CENT), "answered", Usage(), 3 * CENT)
    assert str(month_spend()) == "$0.03 of this month's $0.05 is spent."
    with pytest.raises(CapReached, match="monthly_cap_usd"):
        Account(store, "c").book("m", "p", 3 * CENT)


def test_a_request_that_was_lost_with_its_worker_counts_in_full(store, configure):
    configure(dream_cap_usd=5 * CENT)
    Account(store, "a").book("m", "p", 4 * CENT)
    ModelCall.objects.update(at=timezone.now() - timedelta(hours=1))
    with pytest.raises(CapReached):
        Account(store, "a").book("m", "p", 2 * CENT)


@pytest.mark.django_db(transaction=True)
def test_parallel_requests_use_the_cap_up_and_never_pass_it(store, configure, monkeypatch):
    monkeypatch.setattr("reviewapp.spending.caps.POLL_SECONDS", 0.005)
    configure(dream_cap_usd=20 * CENT)
    account, together, booked = Account(store, "a"), threading.Barrier(6), []

    def spend(_):
        together.wait()
        try:
            while True:
                call = account.book("m", "p", 8 * CENT)
                booked.append(month_spend().spent_usd)
                account.settle(call, "answered", Usage(), CENT)
        except CapReached:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(spend, range(6)))
    assert max(booked) <= 20 * CENT
    assert month_spend().spent_usd == 13 * CENT  # a fourteenth could have cost 8 more

import re
from datetime import datetime, time, timedelta
from decimal import Decimal

import pytest
from django.urls import reverse
from django.utils import timezone

from memoryapp.access.permissions import OPERATOR, Actor
from memoryapp.accounts.stores import ensure_store
from memoryapp.erasure.forget import forget
from memoryapp.recall import recall
from memoryapp.serving.profiles import find_profile
from memoryapp.serving.read_log import log_read
from reviewapp.changes.operations import Op
from reviewapp.monitoring import insights
from reviewapp.monitoring.charts import Series, bars, columns
from reviewapp.monitoring.insights import Period, Rate
from reviewapp.review.decisions import approve, reject
from reviewapp.review.policy import set_policy
from tests.memoryapp.erasure.support import erase_words
from tests.support.browser import check
from tests.support.proposals import propose, quarantine, remember

PORT, OWNER = "The gateway listens on port 8443.", "Billing belongs to the payments team."
UNKNOWN = "Where is the <b>zeppelin</b> moored?"


def ago(days):
    return timezone.now() - timedelta(days=days)


def ask(store, question, days=0):
    recall(store, question, actor=OPERATOR)
    store.recalls.filter(pk=store.recalls.last().pk).update(at=ago(days))


def log_questions(store, wanted=True):
    store.logs_questions = wanted
    store.save(update_fields=["logs_questions"])


@pytest.fixture
def shown(client, store, user_with):
    def shown(role="owner", route="insights", **query):
        client.force_login(user_with(role))
        response = client.get(reverse(route, args=[store.name]), query)
        assert response.status_code == 200
        return response.content.decode()

    return shown


def test_growth_counts_what_was_current_at_each_days_end(store):
    def on(days):
        store.versions.filter(at__gt=ago(0.01)).update(at=ago(days))

    first = remember(store, PORT)
    on(40)
    second = remember(store, OWNER)
    remember(store, "We looked at the gateway.", op=Op.RECORD, page="sessions/one.md")
    on(3)
    remember(store, "The gateway listens on port 9443.", op=Op.SUPERSEDE, target=first)
    on(2)
    forget(store, [second.entry_id], actor=OPERATOR)
    remember(ensure_store("other"), PORT)
    assert insights.growth(Period(store, 5)) == ([1, 2, 2, 2, 1], [0, 1, 1, 1, 1], 1)


def test_a_day_ends_at_the_stores_midnight(store):
    store.zone = "Pacific/Auckland"
    midnight = datetime.combine(timezone.localdate(timezone=store.tzinfo), time.min, store.tzinfo)
    for at in (midnight, midnight - timedelta(seconds=1), midnight - timedelta(days=3)):
        store.recalls.create(at=at, version=1, results=1, characters=400)
    assert insights.use(Period(store, 2)) == ([1, 1], [0, 0], [100, 100])


def test_approval_rates_count_peoples_decisions_by_kind_and_analyzer(store, client, user_with):
    remember(store, PORT)
    long_ago = remember(store, "The cache holds ten items.")
    store.changes.filter(pk=long_ago.pk).update(decided_at=ago(31))
    approve(store, [propose(store, OWNER).pk], actor=OPERATOR, text="Billing is the ledger team's.")
    refused = propose(store, "Tabs are better than spaces.", content={"kind": "preference"})
    store.dreams.filter(pk=refused.dream_id).update(analyzer="anthropic")
    reject(store, [refused.pk], actor=OPERATOR)
    remember(store, None, op=Op.STALE, target=long_ago, cause="silence")
    propose(store, "This one is still waiting.")
    set_policy(store, actor=OPERATOR, classes=["facts"])
    propose(store, "The policy lets this one in.")
    assert insights.approvals(Period(store)) == (
        {"fact": Rate(1, 1, 0), "preference": Rate(0, 0, 1), "upkeep": Rate(1, 0, 0)},
        {"builtin": Rate(1, 1, 0), "anthropic": Rate(0, 0, 1)},
        1,
    )
    client.force_login(user_with("owner"))
    assert "Upkeep" in client.get(reverse("insights", args=[store.name])).text


def test_the_queue_is_counted_by_age_and_risk(store):
    for days in (0.5, 1.5, 2.9, 7.1, 90):
        propose(store, f"It has waited for {days} days.", waiting_since=ago(days))
    store.dreams.filter(pk=quarantine(store).dream_id).update(started_at=ago(4))
    remember(store, PORT)
    queue = insights.queue_ages(store)
    assert queue.by_risk == {"low": [1, 2, 0, 1, 0, 1], "quarantined": [0, 0, 1, 0, 0, 0]}
    assert (timezone.now() - queue.oldest).days == 90


def test_entries_never_recalled_lead_to_their_pages(store, shown):
    used, unused, gone = (remember(store, text) for text in (PORT, OWNER, "The cache holds ten items."))
    remember(store, "We looked around.", op=Op.RECORD, page="sessions/one.md")
    forget(store, [gone.entry_id], actor=OPERATOR)
    ask(store, "Which port does the gateway listen on?", days=400)
    assert insights.recalled_by_kind(store) == {"fact": {True: 1, False: 1}}
    for page in (shown(), shown(route="never-recalled")):
        linked = [reverse("entry", args=[store.name, each.entry_id]) in page for each in (used, unused, gone)]
        assert linked == [False, True, False]


def test_questions_that_found_nothing_are_only_counted_until_the_owner_opts_in(store, shown, client):
    remember(store, PORT)
    ask(store, UNKNOWN)
    ask(store, "gateway port")
    log_read(store, OPERATOR, [], 200)  # the index page
    assert "1 of 3 reads of memory came back empty" in shown()
    assert "zeppelin" not in shown()

    log_questions(store)
    for question in (UNKNOWN, UNKNOWN, "Who feeds the llama?", "gateway port"):
        ask(store, question)
    assert [miss[:2] for miss in insights.misses(Period(store))] == [(UNKNOWN, 2), ("Who feeds the llama?", 1)]
    assert "zeppelin" not in shown("reviewer")
    assert "zeppelin" in shown("auditor")
    assert "Make a case" not in shown("auditor")
    page = shown()
    assert "<b>zeppelin" not in page
    form = client.get(re.search(r'href="([^"]+)"[^>]*>Make a case', page)[1]).context["form"]
    assert form["question"].value() == UNKNOWN

    erase_words(store, "zeppelin")
    assert "zeppelin" not in shown()


def test_night_cost_is_the_dreams_and_no_saving_is_claimed_without_a_trial(store, shown):
    dream = remember(store, PORT).dream
    for of, cost, days in ((dream, "0.25", 0), (dream, "0.50", 1), (dream, "9", 31), (None, "7", 0)):
        store.model_calls.create(dream=of, at=ago(days), input_tokens=900, output_tokens=100, cost_usd=Decimal(cost))
    log_read(store, Actor("agent"), [], 12_000)
    assert insights.nights(Period(store, 3)) == ([0, 0.5, 0.25], [0, 1000, 1000])
    page = shown()
    assert "used 2,000 model tokens and cost $0.75" in page
    assert "about 3,000 tokens" in page
    assert "$0.25 for each thousand served" in page
    assert "None measured" in page
    assert "cost $9.75" in shown(period="quarter")


def test_a_saving_is_shown_as_the_newest_trial_measured_it(store, shown):
    def trial(saved):
        frozen = {"version": 1, "last_turn": 0, "profile": find_profile(store), "budget": 4000, "answer_tokens": 100}
        trial = store.trials.create(state="done", task_count=len(saved), model="small-model", **frozen)
        for number, tokens in enumerate(saved):
            task = trial.tasks.create(number=number, state="done", question="Which port?", expect=["8443"])
            for arm, used in (("none", 50), ("search", 1000), ("memory", 1000 - tokens)):
                task.answers.create(arm=arm, outcome="answered", input_tokens=used, is_correct=arm != "none")

    trial([240, 260] * 5)
    assert "250 fewer tokens a question</strong> (25%) than plain search, with correct answers at +0" in shown()
    trial([300, -280] * 5)
    assert "None measured" in shown()


@pytest.mark.parametrize("period", ["month", "quarter", "year", "", "-1", "\0"])
def test_an_empty_store_draws_no_chart_and_says_why(shown, period):
    page = shown(period=period)
    assert "<svg" not in page
    assert page.count('class="nothing"') == 6


@pytest.mark.parametrize(
    ("most", "unit", "ticks"),
    [(1, "", "2 1 0"), (7, "", "8 4 0"), (11, "", "12 6 0"), (5000, "", "6k 3k 0"), (0.25, "$", "$0.30 $0.15 $0")],
)
def test_a_scale_is_round_and_starts_at_zero(most, unit, ticks):
    chart = columns("", ["a"], [Series("", "", [most])], unit=unit)
    assert [text for _, text in chart.ticks] == ticks.split()


def test_marks_are_in_proportion():
    series = [Series("One", "main", [30, 0]), Series("Two", "soft", [10, 20])]
    drawn = [[(mark.y, mark.height) for mark in row.marks] for row in columns("", "ab", series).rows]
    assert drawn == [[("25%", "75%"), ("0%", "25%")], [("50%", "50%")]]
    rows = bars("", "ab", series, "  ").rows
    assert [[(mark.x, mark.width) for mark in row.marks] for row in rows] == [
        [("0%", "75%"), ("75%", "25%")],
        [("0%", "50%")],
    ]
    assert rows[0].spoken == "One: 30; Two: 10"


def test_the_page_in_a_browser(store, console):
    page = console.open("owner", reverse("insights", args=[store.name]))
    check(page, "insights-empty")
    log_questions(store)
    kinds = ("fact", "preference", "procedure", "decision", "trusted_source")
    for number in range(28, -1, -2):
        text = f"The `svc{number}` service is deployed from its release branch, and only after its checks have passed."
        change = propose(store, text, content={"kind": kinds[number % 5]})
        if number % 7:
            approve(store, [change.pk], actor=OPERATOR, text=None if number % 3 else f"Ship svc{number} by hand.")
        else:
            reject(store, [change.pk], actor=OPERATOR)
        store.versions.filter(at__gt=ago(0.01)).update(at=ago(number))
        spent = {"input_tokens": 40 * (number % 6 + 1), "cost_usd": Decimal(number % 6 + 1) / 20}
        store.model_calls.create(dream=change.dream, at=ago(number), **spent)
        store.recalls.create(at=ago(number), version=1, results=3, characters=900 - 20 * number)
        ask(store, UNKNOWN if number % 4 else f"svc{number}", days=number)
    for days, risk in ((0, "low"), (0, "low"), (0, "high"), (2, "low"), (9, "quarantined")):
        propose(store, f"It has waited for {days} days.", waiting_since=ago(days), risk=risk)
    page.reload()
    check(page, "insights")
    assert page.locator("#growth ~ figure .plot rect").last.bounding_box()["height"] > 50
    page.get_by_text("Figures of memory growth").click()
    assert page.locator("#growth ~ figure tbody td").first.inner_text() == "12"
    assert page.get_by_role("img", name="Low risk: 2; High risk: 1; Quarantined: 0").is_visible()
    page.get_by_role("link", name="List all").click()
    check(page, "never-recalled")

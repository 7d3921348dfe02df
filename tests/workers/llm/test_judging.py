from datetime import UTC, datetime
from functools import partial

import pytest

from memoryapp.core.enums import Kind
from memoryapp.core.errors import DreamdeskError
from tests.support.model_server import Says
from workers.claims.judge_contract import Case, Docket, Judgement, Ruling, Standing, Statement, Topic, Verdict
from workers.llm import judging

AT = datetime(2026, 3, 1, tzinfo=UTC)
judge_for = partial(judging.judge_for, before_sending=lambda: None)
DOCKET = Docket(
    [
        Statement(Standing.LIVE, Kind.FACT, "Checkout listens on 8080.", AT, topic=0),
        Statement(Standing.NEW, Kind.FACT, "Checkout listens on 9090.", AT, context="human: we moved it"),
    ],
    [Case(1, (0,))],
    [Topic("checkout", entries=1), Topic("checkout service")],
)


def rulings(claim=1, candidate=0, topic=0, merges=()):
    ruling = {"claim": claim, "verdicts": [{"candidate": candidate, "verdict": "replaces"}], "topic": topic}
    return {"rulings": [ruling], "merges": list(merges)}


@pytest.fixture
def running(store, server):
    return store.dreams.create(branch="dream/1", analyzer="anthropic")


def test_the_judge_has_its_own_model_and_is_paid_once(server, running):
    server.script = [rulings(merges=[{"topic": 1, "into": 0}])]
    for _ in range(2):
        assert judge_for(running)(DOCKET) == Judgement([Ruling(1, {0: Verdict.REPLACES}, 0)], [(1, 0)])
    [asked] = server.asked
    assert asked.model == "claude-sonnet-5-5"
    assert asked.section("statements")[1]["context"] == "human: we moved it"
    running.refresh_from_db()
    assert running.cost_usd > 0


@pytest.mark.parametrize(
    "invented",
    [rulings(claim=0), rulings(candidate=7), rulings(topic=-1), rulings(merges=[{"topic": 0, "into": 5}])],
)
def test_an_invented_id_ends_in_a_retry_and_then_a_message(server, running, store, invented):
    server.script = [invented, rulings()]
    assert judge_for(running)(DOCKET).rulings == [Ruling(1, {0: Verdict.REPLACES}, 0)]
    assert "could not be used: it invents" in server.asked[1].data
    store.saved_replies.all().delete()
    server.answer = invented
    with pytest.raises(DreamdeskError, match=r"it invents.*organize_model.*fallback failed too: claude-sonnet-5 "):
        judge_for(running)(DOCKET)


def test_a_large_docket_is_split_and_each_request_stands_alone(server, running):
    statements = [Statement(Standing.NEW, Kind.FACT, f"Gauge {number} is read. " * 20, AT) for number in range(300)]
    cases = [Case(number, (number + 150,)) for number in range(150)]
    server.script = [Says("{", stop="max_tokens")]
    assert [each.claim for each in judge_for(running)(Docket(statements, cases)).rulings] == list(range(150))
    assert [case["claim"] for asked in server.asked[1:] for case in asked.section("cases")] == list(range(150))
    for asked in server.asked:
        needed = {at for case in asked.section("cases") for at in (case["claim"], *case["candidates"])}
        assert {each["id"] for each in asked.section("statements")} == needed
        assert len(asked.data) < judging.MOST_BYTES


def test_nothing_is_asked_where_there_is_nothing_to_choose(server, running):
    assert judge_for(running)(Docket(DOCKET.statements, [Case(1, ())])).rulings == [Ruling(1)]
    assert server.asked == []

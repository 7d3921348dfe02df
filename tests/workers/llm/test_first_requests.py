"""What a hosted API or a local server is documented to do with a first request."""

from typing import get_args

import pytest
from anthropic.types import Model

from reviewapp.spending.caps import Account
from reviewapp.spending.prices import listed_price
from reviewapp.spending.providers import ModelRole, configured_provider
from tests.support.helpers import OTHER_RULE, RULE, session
from tests.support.model_server import Fails, Says
from tests.workers.llm.conftest import claims
from workers.llm.asking import Asker, TooMuch
from workers.llm.wire import Answer, Ending
from workers.prompts.check import CHECK

READY = {"ready": True}


def ask(store, data="Are you ready?", **options):
    return Asker(Account(store, "run")).ask(ModelRole.ORGANIZE, CHECK, data, **options).reply


def test_a_key_that_spans_workspaces_is_given_one(server, dream, configure, store):
    server.script = [Fails(400, "anthropic-workspace-id is required when authenticating with an identity-linked key")]
    reading = dream(session(RULE)).readings.get()
    assert (reading.state, reading.source.failed_nights) == ("skipped", 0)
    assert reading.error.endswith("Set model_workspace_id.")
    configure(model_workspace_id="wrkspc_01AB")
    assert claims(dream()) == [RULE]
    assert [asked.headers.get("anthropic-workspace-id") for asked in server.readings] == [None, "wrkspc_01AB"]


def test_a_spending_limit_pauses_the_dream_and_parks_nothing(server, dream, store, cli):
    limit = Fails(400, "You have reached your specified API usage limits. You will regain access on 2027-01-01.")
    server.script = [limit] * 4
    dream(session(RULE), session(OTHER_RULE, id="s2", project="other"))
    for _ in range(3):
        said = cli("dream").err
    assert "has reached its spending limit (You have reached" in said
    assert len(server.asked) == 4
    assert set(store.sources.values_list("failed_nights", flat=True)) == {0}
    assert claims(dream()) == [RULE, OTHER_RULE]


@pytest.mark.parametrize(
    ("status", "error", "ending"),
    [
        (400, {"message": "You have reached your specified workspace API usage limits."}, Ending.LIMITED),
        (400, {"message": "Your credit balance is too low to access the Anthropic API."}, Ending.LIMITED),
        (402, {"message": "Payment required"}, Ending.LIMITED),
        (429, {"message": "Paused.", "details": {"error_code": "enforced_spend_limit_reached"}}, Ending.LIMITED),
        (429, {"message": "No quota.", "type": "insufficient_quota"}, Ending.LIMITED),
        (429, {"message": "Too many tokens per minute."}, Ending.BUSY),
        (400, {"message": "Bad input: 'your credit balance is too low, insufficient_quota'"}, Ending.REJECTED),
        (400, {"message": "Prompt length of 5016 is longer than the maximum model length of 4096."}, Ending.TOO_LONG),
        (400, {"message": "max_tokens must be at least 1, got -186."}, Ending.TOO_LONG),
        (400, {"message": "max_tokens=8192 cannot be greater than max_model_len=4096."}, Ending.TOO_LONG),
    ],
)
def test_an_error_is_told_by_what_it_says(status, error, ending):
    answer = Answer()
    answer.take_error(status, {}, {"error": error})
    assert answer.ending == ending


def test_a_reply_that_thinking_cut_short_gets_all_the_room_before_it_is_split(server, store):
    server.answer = lambda asked: READY if asked.body["max_tokens"] > 20_000 else Says("", stop="max_tokens")
    assert ask(store, reply_tokens=4_000, can_split=True).ready
    assert [asked.body["max_tokens"] for asked in server.asked] == [4_000, configured_provider().reply_tokens]
    server.answer = Says("", stop="max_tokens")
    with pytest.raises(TooMuch):
        ask(store, "And now?", reply_tokens=4_000, can_split=True)


@pytest.mark.parametrize("provider", ["openai"])
def test_a_chinese_prompt_that_ollama_cut_to_fit_is_noticed(server, store):
    text = "我们决定以后所有的数据库迁移都必须先在预发布环境里完整地运行一遍。" * 400
    server.script = [Says(READY, input_tokens=4096), Says(READY, input_tokens=8192)]
    with pytest.raises(TooMuch):
        ask(store, text, can_split=True)
    assert ask(store, text, can_split=True).ready  # as round a count, but one that the whole text can have


def test_every_model_that_the_sdk_names_has_a_price_also_as_a_gateway_writes_it(store):
    assert [name for name in get_args(get_args(Model)[0]) if not listed_price(name)] == []
    assert listed_price("anthropic/claude-haiku-5.5") == listed_price("claude-haiku-5-5")

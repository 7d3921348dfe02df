"""Both real SDKs against the loopback server: what is sent, and how each failure ends."""

import json
from decimal import Decimal

import pytest

from reviewapp.models.spending import ModelCall
from tests.support.helpers import OTHER_RULE, RULE, free_port, session
from tests.support.model_server import KEY, Fails, Says, plain_reader
from tests.workers.llm.conftest import claims


@pytest.fixture(params=["anthropic", "openai"])
def provider(request):
    return request.param


def test_a_dream_is_read_by_the_model_and_booked_per_source(server, dream, provider):
    done = dream(session(RULE), session(OTHER_RULE, id="s2", day=2, project="other"))
    assert (done.state, done.analyzer, claims(done)) == ("done", provider, [RULE, OTHER_RULE])
    assert done.changes.filter(op="record").count() == 2
    first, second = done.model_calls.exclude(source=None).order_by("pk")
    assert (first.cached_tokens, second.cached_tokens > 1000) == (0, True)
    for call in (first, second):
        reading = done.readings.get(source=call.source)
        assert (reading.model, reading.prompt_version[:8]) == ("claude-haiku-5-5", "analyze-")
        assert (reading.input_tokens, reading.output_tokens) == (call.input_tokens, call.output_tokens)
        assert reading.cost_usd == call.cost_usd > 0
    fresh = second.input_tokens - second.cached_tokens
    by_hand = (fresh * 0.10 + second.cached_tokens * 0.01 + second.output_tokens * 0.50) / 1e6
    assert float(second.cost_usd) == pytest.approx(by_hand, abs=1e-6)
    assert done.cost_usd == sum(call.cost_usd for call in done.model_calls.all())


def test_nothing_of_the_environments_credentials_is_used(server, dream, configure, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "ambient")
    for vendor in ("ANTHROPIC", "OPENAI"):
        monkeypatch.setenv(f"{vendor}_CUSTOM_HEADERS", "X-Gateway-Key: ambient\nauthorization: Bearer ambient")
        monkeypatch.setenv(f"{vendor}_BASE_URL", f"{server.url}/ambient")
    configure(model_api_key="")
    dream(session(RULE))
    [asked] = server.asked
    assert "ambient" not in f"{asked.path}{asked.headers}"
    assert asked.headers["authorization"] == "Bearer none"


PASSING = {
    "429": Fails(429, headers={"retry-after": "0"}),
    "529": Fails(529),
    "500": Fails(500),
    "an error inside the stream": Says("{}", then="error"),
    "a stream that closes": Says("{}", then="close"),
    "silence": Says("{}", then="silence"),
    "only pings": Says("{}", then="pings"),
    "truncated": Says('{"claims": [', stop="max_tokens"),
    "not JSON": Says("Sure! Here are the claims."),
    "not the schema": Says({"claims": [{"kind": "gossip"}]}),
}


@pytest.mark.parametrize("fault", PASSING)
def test_a_passing_fault_is_tried_again(server, dream, configure, monkeypatch, fault):
    if fault in ("silence", "only pings"):
        configure(model_timeout_seconds=1)
        monkeypatch.setattr("workers.llm.wire.TIMEOUTS_IN_ALL", 1.5)
    server.script = [PASSING[fault]]
    done = dream(session(RULE))
    assert claims(done) == [RULE]
    assert [asked.model for asked in server.readings] == ["claude-haiku-5-5"] * 2
    failed = done.model_calls.earliest("pk")
    assert failed.outcome not in ("", "answered")
    assert (failed.cost_usd > 0) == isinstance(PASSING[fault], Says)


@pytest.mark.parametrize("header", [{"retry-after": "7"}, {"retry-after-ms": "7000"}])
def test_retry_after_is_waited_out(server, dream, monkeypatch, header):
    waits = []
    monkeypatch.setattr("workers.llm.asking.sleep", waits.append)
    server.script = [Fails(429, headers=header)]
    assert claims(dream(session(RULE))) == [RULE]
    assert waits == [7]


@pytest.mark.parametrize(
    "fault", [Says("No.", stop="refusal"), Fails(404), Fails(429, headers={"retry-after": "3600"}), Fails(403)]
)
def test_the_fallback_answers_when_the_first_choice_cannot(server, dream, fault):
    server.script = [fault]
    done = dream(session(RULE))
    assert claims(done) == [RULE]
    assert done.readings.get().model == "claude-haiku-4-5"


@pytest.mark.parametrize(
    ("fault", "requests", "words"),
    [
        (
            Fails(401, f"{KEY} is not valid"),
            1,
            "did not accept the key (HTTP 401: … is not valid). Check model_api_key",
        ),
        (Fails(429), 8, "overloaded or rate-limited (HTTP 429"),
        (Fails(529), 8, "Its fallback failed too: claude-haiku-4-5 is overloaded"),
        (Fails(400, "The schema is too complex"), 2, "down (HTTP 400: The schema is too complex)"),
        (Fails(422, f"Bad input: {RULE}"), 2, "down (HTTP 422)"),
        (Fails(400, "prompt is too long"), 2, "Set model_context_tokens"),
        (Fails(307, headers={"location": "/elsewhere"}), 2, "HTTP 307"),
        (Says("No.", stop="refusal"), 2, "refused to answer"),
        (Says("{", stop="max_tokens"), 4, "did not finish its reply"),
        (Says("[]"), 4, "did not reply in the form that was asked for: it is not a JSON object"),
        (Says("{}", then="close"), 6, "broke off"),
    ],
)
def test_a_lasting_fault_leaves_that_source_unread_with_a_plain_message(server, dream, store, fault, requests, words):
    server.answer = lambda asked: fault if RULE in asked.data else plain_reader(asked)
    done = dream(session(RULE), session(OTHER_RULE, id="s2", day=2, project="other"))
    assert claims(done) == [OTHER_RULE]
    failed = done.readings.get(state="failed")
    assert words in failed.error
    assert KEY not in failed.error
    assert "linter" not in failed.error
    assert failed.source.state == "unread"
    assert sum(RULE in asked.data for asked in server.asked) == requests


def test_a_server_that_is_down_is_not_tried_for_every_source(server, dream, configure):
    configure(model_base_url=f"http://user:hunter2@127.0.0.1:{free_port()}/v1")
    done = dream(*(session(RULE, id=f"s{number}", project=f"p{number}") for number in range(7)))
    errors = dict(done.readings.values_list("state", "error"))
    assert "cannot be reached" in errors["failed"]
    assert "hunter2" not in str(errors)
    assert done.readings.filter(state="skipped", error__contains="5 requests in a row").count() == 2
    assert (claims(done), done.cost_usd) == ([], Decimal(0))
    assert not ModelCall.objects.filter(outcome="").exists()


def test_a_reply_in_a_fence_after_thinking_aloud_is_read(server, dream):

    server.script = [lambda asked: f"<think>{{hm}}</think>```json\n{json.dumps(plain_reader(asked))}\n```"]
    assert claims(dream(session(RULE))) == [RULE]
    assert len(server.readings) == 1

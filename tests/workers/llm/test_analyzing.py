import pytest

from memoryapp.access.permissions import OPERATOR
from memoryapp.core.enums import Trust
from memoryapp.core.transcripts import Role
from memoryapp.models.privacy import Erasure
from memoryapp.privacy.blocklist import block
from memoryapp.privacy.typed_text import SUGGESTION, write_source
from reviewapp.review.decisions import approve, reject
from tests.support.helpers import OTHER_RULE, RULE, session
from tests.support.model_server import Fails, Says, analysis, claim, plain_reader
from tests.workers.llm.conftest import claims
from workers.claims.verifier import Fault
from workers.llm.analyzing import NO_SUMMARY

ROLLBACK = {
    "id": "ops",
    "started_at": "2026-03-04T09:00:00Z",
    "messages": [
        {"role": "user", "name": "Ines", "content": "Roll checkout back. The freeze starts next Tuesday."},
        {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "bash", "arguments": "shipctl undo"}}]},
        {"role": "tool", "tool_call_id": "1", "content": "error: --env is required"},
        {
            "role": "assistant",
            "tool_calls": [{"id": "2", "function": {"name": "sh", "arguments": "shipctl undo --env prod"}}],
        },
        {"role": "tool", "tool_call_id": "2", "content": "rolled back"},
    ],
}
PROCEDURE = {
    "quotes": [
        {"turn": 2, "text": "error: --env is required"},
        {"turn": 3, "text": "shipctl undo --env prod"},
        {"turn": 4, "text": "ed"},  # too short to count, for or against
    ],
    "kind": "procedure",
    "text": "Roll back with `shipctl undo --env prod`.",
    "episodes": ["`shipctl undo` failed, since --env is required."],
}


def long_session(rules):
    return session(*(f"{f'Remark {number} on the weather. ' * 40}Always check gauge {number}." for number in rules))


def test_a_bundle_and_a_date_reach_the_queue(server, dream):
    server.script = [lambda asked: analysis(asked, PROCEDURE, claim(0, "The freeze starts next Tuesday.", kind="Fact"))]
    done = dream(ROLLBACK)
    assert claims(done) == [PROCEDURE["text"], "The freeze starts next Tuesday (2026-03-10)."]
    assert done.changes.get(kind="procedure").episodes == PROCEDURE["episodes"]


def test_a_session_that_the_model_calls_failed_yields_no_procedure(server, dream):
    server.script = [lambda asked: analysis(asked, PROCEDURE, outcome="failure")]
    done = dream(ROLLBACK)
    assert claims(done) == []
    assert list(done.dropped_claims.values_list("text", "reason")) == [(PROCEDURE["text"], Fault.FAILED)]


def test_a_model_is_told_what_was_dropped_and_may_mend_it(server, dream):
    invented = claim(0, "Always use --fast.", subject="speed")
    server.script = [
        lambda asked: analysis(asked, claim(7, RULE.replace("linter", "checker"), RULE), invented),
        lambda asked: analysis(asked, claim(0, RULE), invented),
    ]
    done = dream(session(RULE))
    assert [each["why"] for each in server.readings[1].section("dropped")] == [Fault.NO_TURN, Fault.NOT_IN_TURN]
    assert claims(done) == [RULE]
    assert done.dropped == {Fault.NOT_IN_TURN: 1}
    assert done.dropped_claims.get().text == "Always use --fast."


def test_a_source_stays_unread_if_every_quote_is_invented(server, dream, store):
    summary = {"quotes": [{"turn": 0, "text": "Hello there"}], "text": "A greeting."}
    server.answer = lambda asked: analysis(asked, claim(0, OTHER_RULE), summaries=[summary])
    reading = dream(session(RULE)).readings.get()
    assert (reading.state, reading.source.state) == ("failed", "unread")
    assert "invented every quote" in reading.error
    server.answer = plain_reader
    assert claims(dream()) == [RULE]


def test_a_session_has_a_record_even_if_its_summary_does_not_hold(server, dream):
    summary = {"quotes": [{"turn": 0, "text": RULE}], "text": "Ran `make lint` 3 times."}
    server.answer = lambda asked: plain_reader(asked) | ({} if asked.is_judging else {"summaries": [summary]})
    done = dream(session(RULE))
    assert (done.changes.get(op="record").text, done.dropped) == (NO_SUMMARY, {Fault.LITERAL: 1})


def test_a_long_session_is_read_whole_in_chunks_with_one_summary(server, dream, configure):
    configure(model_context_tokens=6000)
    done = dream(long_session(range(20)))
    assert len(server.readings) > 3
    assert len(claims(done)) == 20
    assert done.changes.filter(op="record").count() == 1
    for asked in server.readings:
        assert len(asked.instructions) / 4 + len(asked.data) / 3 + asked.body["max_tokens"] < 6000
    assert "already read" in server.readings[1].turns[0][1]


@pytest.mark.parametrize("provider", ["openai"])
@pytest.mark.parametrize(
    "fault",
    [Says('{"claims": [', stop="max_tokens"), Fails(400, "maximum context length"), Says("{}", input_tokens=2048)],
)
def test_a_chunk_that_does_not_fit_is_split(server, dream, fault):
    server.script = [fault]
    assert len(claims(dream(long_session(range(12))))) == 12
    assert len(server.readings[1].data) < len(server.readings[0].data) * 0.7


def test_a_grown_session_sends_its_new_turns_with_a_little_context(server, dream):
    dream(session(RULE))
    assert claims(dream(session(RULE, OTHER_RULE))) == [OTHER_RULE]
    assert ["already read" in label for _, label, _ in server.readings[1].turns] == [True, True, False, False]


def test_the_model_sees_a_small_store_whole_with_rejections_and_the_owners_instructions(server, dream, store):
    done = dream(session(RULE, OTHER_RULE, "Always water the office plants."))
    changes = dict(done.changes.values_list("text", "pk"))
    reject(store, [changes.pop(OTHER_RULE)], actor=OPERATOR, reason="Branch protection sees to that")
    approve(store, list(changes.values()), actor=OPERATOR)
    store.instructions = "Keep nothing about lunch."
    store.save(update_fields=["instructions"])
    dream(session("The linter is slow before a commit.", id="s2"))
    asked = server.readings[-1]
    assert [each["text"] for each in asked.section("known")] == [RULE, "Always water the office plants."]
    assert asked.section("turned_down") == [{"text": OTHER_RULE, "reason": "Branch protection sees to that"}]
    assert asked.instructions.endswith("Keep nothing about lunch.")


def test_words_that_a_hold_keeps_in_the_rows_are_not_sent(server, dream, store, hand_in):
    hand_in(session("Always ask Zebulon Quist first.", title="For Zebulon Quist"))
    store.instructions = "Zebulon Quist is the owner."
    store.save(update_fields=["instructions"])
    block(store, "Zebulon Quist", "erased", 1)
    assert claims(dream()) == []
    assert server.asked
    assert "Zebulon" not in str([asked.body for asked in server.asked])


def test_a_finished_reply_is_not_paid_for_again(server, dream, configure, store):
    configure(model_context_tokens=6000)
    server.script = [plain_reader, plain_reader, Fails(401)]
    assert dream(long_session(range(20))).readings.get().state == "failed"
    assert len(claims(dream())) == 20
    sent = [asked.data for asked in server.readings]
    assert [sent.count(data) for data in sent[:3]] == [1, 1, 2]


def test_a_reply_that_was_out_during_an_erasure_is_not_saved(server, dream, store, monkeypatch):
    from workers.llm import asking

    real = asking.sender_for

    def send(provider, request):
        store.erasures.create(kind=Erasure.Kind.PHRASE, state=Erasure.State.DONE)
        return real(provider)(provider, request)

    monkeypatch.setattr(asking, "sender_for", lambda provider: send)
    dream(session(RULE))
    assert server.asked
    assert not store.saved_replies.exists()


def test_a_suggestion_is_proposed_as_it_stands_and_never_read_by_a_model(server, dream, store):
    text = "The staging database is rebuilt tomorrow."
    write_source(store, text, actor=OPERATOR, format=SUGGESTION, role=Role.AGENT, title="staging")
    [change] = dream().changes.all()
    assert (change.text, change.trust, change.subject) == (text, Trust.AGENT, "staging")
    assert server.readings == []


def test_an_invented_address_does_not_get_in_as_a_pages_name(server, dream):
    server.script = [lambda asked: analysis(asked, claim(0, RULE, subject="see lint.example.com"))]
    change = dream(session(RULE)).changes.get(text=RULE)
    assert "example" not in f"{change.subject} {change.page} {change.page_name}"

"""A request that holds many sessions."""

import pytest

from memoryapp.access.permissions import OPERATOR
from memoryapp.erasure.exclusion import make_incognito
from memoryapp.erasure.requests import accept, of_phrases
from memoryapp.models import Membership, User
from reviewapp.dreams.lifecycle import start_dream
from reviewapp.review.decisions import approve, reject
from tests.support.helpers import OTHER_RULE, RULE, session
from tests.support.model_server import Fails, Says, analysis, claim, plain_reader
from tests.workers.llm.conftest import claims
from workers.claims.verifier import Fault
from workers.runner import run_job

CORRECTION = "Edit files in the sandbox checkout, never in the main one."


def sessions(*said):
    return [session(words, id=f"s{day}", day=day) for day, words in enumerate(said, 1)]


def scolding(day):
    return session(f"no, edit the files in the sandbox checkout ({day})", id=f"s{day}", day=day)


def noticing(asked):
    """Stands in for a model that keeps a correction once it has seen it twice."""
    if asked.is_judging:
        return plain_reader(asked)
    quotes = [{"turn": number, "text": text} for number, _, text in asked.turns if "sandbox" in text]
    is_seen = len(quotes) > 1 or any(known["text"] == CORRECTION for known in asked.section("known"))
    return analysis(asked, *[claim(0, "", CORRECTION, quotes=quotes)] * is_seen)


def cited(change):
    return sorted(change.evidence.values_list("source__external_id", flat=True))


def run_next(store, task):
    run_job(store.jobs.filter(task=task, state="queued").earliest("pk").pk)


def exclude(store, external_id):
    make_incognito(store, [store.sources.get(external_id=external_id)], actor=OPERATOR)


def test_a_projects_sessions_share_a_request_and_are_accounted_for_one_by_one(server, dream):
    done = dream(*sessions(RULE, OTHER_RULE * 5), session("Always water the plants.", id="other", project="garden"))
    assert sorted(len(asked.sessions) for asked in server.readings) == [1, 2]
    assert done.changes.filter(op="record").count() == 3
    short, long = done.readings.filter(source__project="").order_by("source__external_id")
    call = done.model_calls.get(source=short.source)
    assert 0 < short.input_tokens < long.input_tokens
    assert (short.input_tokens + long.input_tokens, short.cost_usd + long.cost_usd) == (
        call.input_tokens,
        call.cost_usd,
    )
    assert cited(done.changes.get(text=OTHER_RULE)) == ["s2"]


def test_a_model_that_takes_over_from_the_builtin_analyzer_reads_together(server, dream, store, hand_in, configure):
    configure(model_provider="builtin")
    hand_in(*sessions(RULE, OTHER_RULE, "Always water the plants."))
    start_dream(store, actor=OPERATOR)
    run_next(store, "analyze")
    configure(model_provider="anthropic")
    done = dream()
    assert [len(asked.sessions) for asked in server.readings] == [2]
    assert (done.state, done.readings.filter(state="read").count()) == ("done", 3)


def test_a_correction_in_twelve_sessions_is_one_change(server, dream):
    server.answer = noticing
    [change] = dream(*map(scolding, range(1, 13))).changes.exclude(op="record")
    assert (len(server.readings), change.text, len(cited(change))) == (1, CORRECTION, 12)


@pytest.mark.parametrize("is_reviewed", [True, False])
def test_what_recurs_is_seen_one_session_a_night(server, dream, store, is_reviewed):
    server.answer = noticing
    assert claims(dream(scolding(1))) == []
    change = dream(scolding(2)).changes.get(text=CORRECTION)
    assert cited(change) == ["s1", "s2"]
    if is_reviewed:
        approve(store, [change.pk], actor=OPERATOR)
    later = dream(scolding(3)).changes.get(text=CORRECTION)
    assert server.readings[-1].earlier == []  # they are quoted already
    assert (later.op, cited(later)) == (("reinforce", ["s3"]) if is_reviewed else ("add", ["s1", "s2", "s3"]))


def test_a_session_counts_only_if_its_own_quotes_bear_the_claim_out(server, dream):
    def answer(asked):
        quotes = [{"turn": turns[0][0], "text": turns[0][2]} for turns in asked.sessions]
        return analysis(asked, claim(0, "", "The cache listens on port 6390.", "fact", quotes=quotes))

    server.script = [answer]
    done = dream(*sessions("The cache listens on port 6390.", "Is the cache listening?", "Lunch was good."))
    assert cited(done.changes.get(kind="fact")) == ["s1"]


def test_a_quote_under_a_neighbours_number_is_found_in_its_own_turn(server, dream):
    server.script = [lambda asked: analysis(asked, claim(1, OTHER_RULE))]
    assert cited(dream(*sessions(RULE, OTHER_RULE)).changes.get(text=OTHER_RULE)) == ["s2"]


def test_a_claim_cannot_rest_on_earlier_turns_alone(server, dream):
    server.answer = lambda asked: analysis(asked, *(claim(number, text) for number, _, text in asked.earlier))
    dream(scolding(1))
    done = dream(scolding(2))
    assert (claims(done), done.dropped) == ([], {Fault.READ: 1})


def test_a_summary_that_draws_on_two_sessions_is_not_used(server, dream):
    both = {"quotes": [{"turn": 0, "text": RULE}, {"turn": 100, "text": OTHER_RULE}], "text": "Two habits came up."}
    server.script = [lambda asked: analysis(asked, summaries=[both])]
    records = dream(*sessions(RULE, OTHER_RULE)).changes.values_list("text", flat=True)
    assert ["has no summary" in text for text in records] == [True, True]


def test_a_session_that_is_refused_does_not_take_the_others_along(server, dream):
    server.answer = lambda asked: Says("No.", stop="refusal") if "gauge 3" in asked.data else plain_reader(asked)
    done = dream(*sessions(*(f"Always check gauge {number}." for number in range(1, 7))))
    assert len(claims(done)) == 5
    assert done.readings.get(state="failed").source.external_id == "s3"


def test_an_outage_parks_no_group(server, dream, store):
    server.answer = Fails(529)
    done = dream(*sessions(RULE, OTHER_RULE))
    assert set(done.readings.values_list("state", "source__failed_nights", "source__turns_read")) == {("skipped", 0, 0)}


def test_members_sessions_never_meet_in_a_request(server, dream, store, hand_in):
    hand_in(*map(scolding, (1, 2, 3)))
    for name, external_id in (("ann", "s1"), ("bob", "s2")):
        user = User.objects.create(username=name)
        Membership.objects.create(store=store, user=user, role=Membership.Role.MEMBER)
        store.sources.filter(external_id=external_id).update(handed_in_by=user)
    dream()
    assert [asked.data.count("sandbox") for asked in server.readings] == [1, 1, 1]


def test_excluding_the_first_source_of_a_waiting_group_leaves_the_others_read(server, dream, store, hand_in):
    hand_in(*sessions(RULE, OTHER_RULE))
    start_dream(store, actor=OPERATOR)
    exclude(store, "s1")
    assert claims(dream()) == [OTHER_RULE]
    assert "linter" not in str([asked.body for asked in server.asked])


def test_an_earlier_session_that_is_excluded_in_flight_is_not_cited(server, dream, store, hand_in):
    server.answer = noticing
    dream(scolding(1))
    hand_in(scolding(2))
    started = start_dream(store, actor=OPERATOR)
    run_next(store, "analyze")
    assert "(1)" not in str(started.readings.get().findings)
    exclude(store, "s1")
    assert cited(dream().changes.get(text=CORRECTION)) == ["s2"]


def test_an_erasure_has_a_read_group_asked_again_once(server, dream, store, hand_in):
    hand_in(*sessions("Always ask Zebulon Quist first.", "Never wake Zebulon Quist early.", RULE))
    start_dream(store, actor=OPERATOR)
    run_next(store, "analyze")
    accept(of_phrases(store, ["Zebulon Quist"], actor=OPERATOR))
    assert claims(dream()) == [RULE]
    assert [len(asked.sessions) for asked in server.readings] == [3, 2]
    assert "Zebulon" not in server.readings[1].data


def test_what_was_rejected_is_not_shown_again_as_an_earlier_turn(server, dream, store):
    reject(store, [dream(session(RULE)).changes.get(text=RULE).pk], actor=OPERATOR)
    dream(session("The linter is slow before a commit.", id="s2", day=2))
    assert server.readings[-1].earlier == []


def test_a_dropped_claim_loses_its_words_with_any_session_of_its_request(server, dream, store):
    mistaken = claim(0, RULE, "The vault code word is marzipan.", "fact", worth="low")
    server.answer = lambda asked: plain_reader(asked) if asked.is_judging else analysis(asked, mistaken)
    done = dream(*sessions(RULE, "Our vault's word is marzipan."))
    assert "marzipan" in done.dropped_claims.get().text
    exclude(store, "s2")
    assert done.dropped_claims.get().text == ""


def test_keys_people_and_a_pages_description_reach_the_change(server, dream):
    keyed = claim(
        0, RULE, kind="decision", subject="Commits", about=["Ines"], keys=["what to check before saving work"]
    )
    pages = [{"subject": "commits", "description": "How work is committed."}]
    server.script = [lambda asked: analysis(asked, keyed, pages=pages)]
    change = dream(session(RULE)).changes.get(text=RULE)
    assert (change.about, change.keys) == (["Ines"], ["what to check before saving work"])
    assert change.page_description == "How work is committed."


def test_the_dreams_page_says_what_was_left_out(server, dream, store, client, configure):
    source = "\n".join(f"def step_{number}(): return {number}" for number in range(3000))
    call = {"id": "1", "function": {"name": "read_file", "arguments": '{"path": "src/steps.py"}'}}
    work = [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "1", "content": source}]
    coding = session(RULE)
    done = dream(coding | {"messages": coding["messages"] + work})
    assert "step_9" not in server.readings[0].data
    client.force_login(User.objects.create(username="root", is_superuser=True))
    assert "file reads, searches and edits (" in client.get(f"/s/default/dreams/{done.pk}/").text
    configure(model_reads="everything")
    done = dream(again=True)
    assert "step_2999" in server.readings[-1].data
    assert "read these sources whole" in client.get(f"/s/default/dreams/{done.pk}/").text


def test_a_small_night_is_sent_whole(server, dream):
    call = {"id": "1", "function": {"name": "a_tool_with_a_long_name_for_reading", "arguments": '{"path": "a.py"}'}}
    output = "\n".join(f"limit_{number} = {number}" for number in range(200))
    work = [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "1", "content": output}]
    coding = session(RULE)
    assert dream(coding | {"messages": coding["messages"] + work}).readings.get().left_out == {}
    assert output in server.readings[0].data

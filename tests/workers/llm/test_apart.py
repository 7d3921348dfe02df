"""What one session of a request must not leave with another, and what a session that has grown is shown with."""

import pytest

from memoryapp.access.permissions import OPERATOR
from memoryapp.models import Membership, User
from memoryapp.privacy.closures import reopen
from reviewapp.dreams.lifecycle import start_dream
from reviewapp.review.decisions import reject
from tests.support.handoff import answer, prompts
from tests.support.helpers import OTHER_RULE, RULE, session
from tests.support.model_server import analysis, claim, plain_reader
from tests.workers.llm.conftest import claims
from tests.workers.llm.test_together import exclude, run_next, sessions

PLAIN = "Run the linter before you commit."
CONFIDED = "Run the linter before you commit, or Zebulon will be dismissed."
RETRACTED = "Please don't remember that."


def replying(server, *proposed, **fields):
    server.answer = lambda asked: plain_reader(asked) if asked.is_judging else analysis(asked, *proposed, **fields)


def in_both(text, **fields):
    return claim(0, "", text, quotes=[{"turn": 0, "text": PLAIN}, {"turn": 100, "text": CONFIDED}], **fields)


def held(store):
    return str([*store.changes.values(), *store.dreams.values("readings__findings", "dropped_claims__text")])


@pytest.mark.parametrize(
    ("proposed", "fields"),
    [
        ([in_both(CONFIDED)], {}),
        ([in_both(PLAIN, keys=["why Zebulon may be dismissed"])], {}),
        ([claim(0, PLAIN, kind="lesson", episodes=["Zebulon was nearly dismissed for it."])], {}),
        (
            [claim(0, PLAIN, kind="decision", subject="Commits")],
            {"pages": [{"subject": "Commits", "description": "What keeps Zebulon employed"}]},
        ),
        ([], {"summaries": [{"quotes": [{"turn": 0, "text": PLAIN}], "text": "Linting, for Zebulon's sake."}]}),
    ],
    ids=["text", "key", "episode", "description", "summary"],
)
def test_a_name_from_one_session_does_not_outlive_it_in_another(server, dream, store, proposed, fields):
    replying(server, *proposed, **fields)
    dream(*sessions(PLAIN, CONFIDED))
    exclude(store, "s2")
    assert "zebulon" not in held(store).casefold()


def test_a_detail_in_everyday_words_does_not_outlive_its_session_in_another(server, dream, store):
    replying(server, claim(0, PLAIN, "Run the linter before you commit, since his wife is leaving."))
    dream(*sessions(PLAIN, "Be brief today, my wife is leaving me."))
    exclude(store, "s2")
    assert "wife" not in held(store)


@pytest.mark.parametrize("hold", [None, "store", "source"])
def test_a_claim_that_was_read_beside_an_excluded_session_is_not_published(server, dream, store, hand_in, cli, hold):
    pages = [{"subject": "Commits", "description": "What keeps a colleague from being dismissed"}]
    server.script = [lambda asked: analysis(asked, in_both(PLAIN, kind="decision", subject="Commits"), pages=pages)]
    hand_in(*sessions(PLAIN, CONFIDED))
    start_dream(store, actor=OPERATOR)
    run_next(store, "analyze")
    if hold:
        covered = ["--source", str(store.sources.get(external_id="s2").pk)] * (hold == "source")
        assert cli("holds", "--place", "--reason", "A dispute", *covered).status == 0
    exclude(store, "s2")
    assert dream().readings.get().state == "read"
    assert "Zebulon" not in server.readings[1].data
    assert "dismissed" not in held(store)


def test_a_dropped_claim_loses_its_words_with_the_earlier_session_that_it_quoted(server, dream, store):
    server.answer = lambda asked: analysis(
        asked, *(claim(n, text, "A dismissal looms.") for n, _, text in asked.earlier)
    )
    dream(session(CONFIDED))
    done = dream(session(PLAIN, id="s2", day=2))
    assert done.dropped_claims.get().text == "A dismissal looms."
    exclude(store, "s1")
    assert done.dropped_claims.get().text == ""


@pytest.mark.parametrize("is_rejected", [False, True])
def test_a_members_unapproved_claims_are_not_shown_with_anothers_session(server, dream, store, hand_in, is_rejected):
    users = {name: User.objects.create(username=name) for name in ("ann", "bob")}
    for user in users.values():
        Membership.objects.create(store=store, user=user, role=Membership.Role.MEMBER)
    for day, (name, said) in enumerate([("ann", RULE), ("bob", OTHER_RULE), ("ann", "Lunch was good.")], 1):
        hand_in(session(said, id=f"s{day}", day=day))
        store.sources.filter(external_id=f"s{day}").update(handed_in_by=users[name])
        done = dream()
        if is_rejected and day == 1:
            reject(store, [done.changes.get(text=RULE).pk], actor=OPERATOR)
    assert [RULE in asked.data for asked in server.readings] == [True, False, True]


def test_what_was_taken_back_after_a_dream_began_is_not_sent(server, dream, store, hand_in):
    hand_in(session(RULE))
    started = start_dream(store, actor=OPERATOR)
    hand_in(session(RULE, RETRACTED))
    run_next(store, "analyze")
    run_next(store, "organize")
    assert "linter" not in str([asked.data for asked in server.asked])
    assert claims(started) == []


def test_what_was_taken_back_leaves_the_open_requests(cli, store, configure, hand_in):
    configure(model_provider="handoff")
    hand_in(*sessions(RULE, OTHER_RULE))
    cli("dream")
    [stale] = prompts(cli)
    hand_in(session(RULE, RETRACTED))
    assert answer(cli, stale).status == 1
    [fresh] = prompts(cli)
    assert (RULE in fresh["input"], OTHER_RULE in fresh["input"]) == (False, True)


def test_what_was_taken_back_after_it_was_read_is_held_back(server, store, hand_in):
    hand_in(session(RULE))
    started = start_dream(store, actor=OPERATOR)
    run_next(store, "analyze")
    hand_in(session(RULE, RETRACTED))
    run_next(store, "organize")
    assert started.changes.get(text=RULE).risk == "quarantined"


def test_what_was_taken_back_is_no_earlier_turn_in_a_reopened_session(server, dream, store):
    dream(session(CONFIDED))
    dream(session(CONFIDED, RETRACTED))
    reopen(store, store.sources.get(), actor=OPERATOR)
    dream(session(PLAIN, id="s2", day=2))
    assert "Zebulon" not in server.readings[-1].data


def test_each_session_that_has_grown_is_shown_with_what_its_new_turn_answers(server, dream):
    def asking(day, *more):
        made = session("Tidy up.", *more, id=f"s{day}", day=day)
        made["messages"][1]["content"] = f"Shall I squash branch {day}?"
        return made

    dream(asking(1), asking(2))
    dream(asking(1, "no, never"), asking(2, "no, never"))
    assert [f"squash branch {day}?" in server.readings[-1].data for day in (1, 2)] == [True, True]

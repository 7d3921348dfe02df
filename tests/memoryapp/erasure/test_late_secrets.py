"""A value that a stored session's later turns show to be a secret."""

import pytest

from memoryapp.access.permissions import OPERATOR
from memoryapp.erasure.finishing import finish
from memoryapp.erasure.receipts import Receipt
from memoryapp.privacy.legal_holds import place_hold, release_hold
from memoryapp.recall import recall
from reviewapp.auditing.verification import verify_store
from reviewapp.review.decisions import approve_all
from tests.memoryapp.erasure.support import claims, everything
from tests.support.helpers import RULE, session

VALUE = "marmot" + "7grove"  # nothing about it says "secret"
USE = f"Always start the relay with {VALUE} on Mondays."
REVEAL = f"By the way, the relay password is {VALUE}."


def texts(store):
    return [entry.text for entry in claims(store)]


def grow(store, hand_in, *said, **fields):
    [result] = hand_in(session(*said, **fields))
    assert result.state == "grown"
    finish(store)


@pytest.mark.parametrize("stage", ["stored", "dreamt", "approved"])
def test_the_earlier_turns_and_all_drawn_from_them_lose_it(store, hand_in, dream_over, stage):
    (hand_in if stage == "stored" else dream_over)(session(USE, RULE, title=USE))
    if stage == "approved":
        approve_all(store, actor=OPERATOR)
    assert VALUE in everything(store)

    grow(store, hand_in, USE, RULE, REVEAL)

    assert VALUE not in everything(store)
    assert Receipt(store.erasures.get()).outcome == "verified"
    assert verify_store(store) == []
    if stage == "approved":
        assert set(texts(store)) == {USE.replace(VALUE, "█" * len(VALUE)), RULE}


def test_it_goes_where_it_is_joined_to_a_flag(store, hand_in, dream_over):
    dream_over(session(f"I ran relayctl -k{VALUE} today."))
    grow(store, hand_in, f"I ran relayctl -k{VALUE} today.", REVEAL)
    assert VALUE not in everything(store)


def test_a_false_alarm_costs_other_sessions_nothing(store, hand_in, dream_over):
    theirs = f"Never deploy {VALUE} without a review."
    dream_over(session(theirs, id="other"), session(USE, RULE, day=2))
    approve_all(store, actor=OPERATOR)

    grow(store, hand_in, USE, RULE, REVEAL, day=2)

    assert VALUE not in str(list(store.sources.get(external_id="s1").turns.values()))
    assert {theirs, RULE} < set(texts(store))
    assert len(texts(store)) == 3
    assert recall(store, f"deploy {VALUE}", actor=OPERATOR)[0].text == theirs
    assert Receipt(store.erasures.get()).outcome == "partial"
    later = f"Always tag {VALUE} releases by date."
    assert [change.text for change in dream_over(session(later, id="later", day=3))] == [later]
    assert verify_store(store) == []


def test_a_secret_that_was_never_stored_starts_no_erasure(store, hand_in):
    hand_in(session(REVEAL))
    grow(store, hand_in, REVEAL, USE)
    assert VALUE not in everything(store)
    assert not store.erasures.exists()


def test_a_hold_defers_it(store, hand_in, dream_over):
    dream_over(session(USE))
    approve_all(store, actor=OPERATOR)
    hold = place_hold(store, store.sources.get().pk, actor=OPERATOR)

    grow(store, hand_in, USE, REVEAL)
    assert store.sources.get().turns.get(number=0).text == USE
    assert VALUE not in str(recall(store, "start the relay on Mondays", actor=OPERATOR, deep=True))

    release_hold(store, hold.pk, actor=OPERATOR)
    finish(store)
    assert VALUE not in everything(store)

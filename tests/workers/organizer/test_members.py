"""Members whose sessions name nobody are still different people. The sentences are model-written."""

import pytest

from memoryapp.access.permissions import OPERATOR, Actor
from reviewapp.review.decisions import approve_all, pending_changes
from tests.support.helpers import session
from tests.support.scripting import memory
from tests.support.verdicts import script_judge

NORTH, SOUTH = "I live in Tromsø.", "I live in Gdynia."


@pytest.fixture
def says(store, script, hand_in, dream_over, user_with):
    members = {name: user_with("member", name) for name in ("mia", "max")}

    def says(name, text, day):
        transcript = session(f"fact: {text}", id=f"s{day}", day=day)
        del transcript["messages"][0]["name"]
        hand_in(transcript, actor=Actor.of(members[name]))
        dream_over()

    return says


@pytest.mark.parametrize("verdict", ["replaces", "may_replace", "conflicts"])
@pytest.mark.parametrize("day", [9, 11], ids=["earlier", "later"])
def test_one_members_word_about_themself_leaves_anothers_alone(store, says, monkeypatch, verdict, day):
    script_judge(monkeypatch, (NORTH, verdict, SOUTH))
    says("mia", NORTH, 10)
    says("max", SOUTH, day)
    assert not pending_changes(store).filter(rival__isnull=False).exists()
    approve_all(store, actor=OPERATOR)
    assert memory(store) == {NORTH: "active", SOUTH: "active"}


@pytest.mark.parametrize(
    ("old", "new", "second"), [(NORTH, SOUTH, "mia"), ("The printer is upstairs.", "The printer is next door.", "max")]
)
def test_their_own_word_and_a_shared_fact_are_still_replaced(store, says, monkeypatch, old, new, second):
    script_judge(monkeypatch, (old, "replaces", new))
    says("mia", old, 10)
    approve_all(store, actor=OPERATOR)
    says(second, new, 11)
    approve_all(store, actor=OPERATOR)
    assert memory(store) == {old: "superseded", new: "active"}

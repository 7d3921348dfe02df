"""Dates beside a person's words, from the file to the queue, and out again."""

import pytest

from memoryapp.access.permissions import OPERATOR
from memoryapp.erasure.forget import forget
from reviewapp.auditing.verification import verify_store
from reviewapp.review.decisions import approve_all, reject
from tests.memoryapp.erasure.support import claims, erase_words, everything
from tests.support.helpers import session
from tests.support.scripting import scripted_claims
from workers.analyzers.builtin.record import record

SAID = "fact: The kiln was relined yesterday by Ostrava Refractories."


@pytest.fixture(autouse=True)
def _scripted(monkeypatch):
    monkeypatch.setattr("workers.analyzers.builtin.analyze", lambda *read: [*scripted_claims(*read), record(*read)])


@pytest.mark.parametrize(
    ("started_at", "turn_at", "today"),
    [
        ("2026-03-10T07:30:00+09:00", None, 10),
        ("2026-03-10T23:30:00-11:00", None, 10),
        ("10 March 2026 09:00 JST", None, 10),
        ("2026-03-10T07:30:00+09:00", "2026-03-09T22:31:00Z", 10),
        ("2026-03-10T07:30:00+09:00", "2026-03-11T23:50:00-03:30", 11),
        ("2026-03-10T02:00:00Z", None, 9),
        ("2026-03-10 02:00", None, 10),
        ("10 March 2026 02:00", None, 10),
        ("2026-03-10", None, 10),
    ],
)
def test_the_day_is_that_of_the_speakers_clock_or_else_the_stores(store, dream_over, started_at, turn_at, today):
    store.zone = "America/Los_Angeles"
    store.save(update_fields=["zone"])
    transcript = session(SAID, started_at=started_at)
    transcript["messages"][0]["timestamp"] = turn_at
    [change] = dream_over(transcript)
    assert f"relined yesterday (2026-03-{today - 1:02}) by" in change.text
    assert store.changes.get(op="record").text == f"Session of 2026-03-{today:02}."


def test_erased_words_are_found_around_a_date(store, dream_over):
    dream_over(session(SAID))
    approve_all(store, actor=OPERATOR)
    assert "yesterday (2026-02-28) by" in claims(store)[0].text
    erase_words(store, "relined yesterday by Ostrava")
    assert ("relined yesterday" in everything(store), claims(store), verify_store(store)) == (False, [], [])


def test_forgotten_words_stay_out_on_another_day(store, dream_over):
    dream_over(session(SAID))
    approve_all(store, actor=OPERATOR)
    forget(store, [claims(store)[0].id], actor=OPERATOR)
    assert dream_over(session(SAID, id="s2", day=5)) == []


def test_a_rejected_claim_stays_out(store, dream_over):
    reject(store, [dream_over(session(SAID))[0].pk], actor=OPERATOR)
    assert dream_over(session(SAID, id="s2")) == []


def test_a_repeat_is_one_entry(store, dream_over):
    [change] = dream_over(session(SAID), session(SAID, id="s2"))
    assert change.evidence.count() == 2


def test_one_day_under_two_names_is_one_entry(store, dream_over):
    days = {1: "tomorrow", 2: "today", 3: "yesterday"}
    told = (session(f"fact: Kiln relining day: {name}.", id=name, day=day) for day, name in days.items())
    [change] = dream_over(*told)
    assert change.evidence.count() == 3

"""What is said in many sessions is one change, which says so and leads the queue."""

import pytest

from memoryapp.access.permissions import OPERATOR
from memoryapp.core.enums import Trust
from memoryapp.rows.revisions import list_entries, states
from reviewapp.review.cards import cards_for
from reviewapp.review.decisions import approve_all, pending_changes, reject
from reviewapp.review.queue_order import Section, outline
from tests.support.helpers import session
from tests.support.scripting import ops
from tests.workers.organizer.conftest import sessions
from workers.claims.claim import Claim, Quote

pytestmark = pytest.mark.usefixtures("script")
RULE = "preference: Never push to main."


def by_agent(*transcripts):
    for transcript in transcripts:
        transcript["messages"] = [
            {"role": "user", "content": f"Go on with {transcript['id']}."},
            {"role": "assistant", "content": transcript["messages"][0]["content"]},
        ]
    return transcripts


def card_of(store, change):
    return cards_for(store, [change.pk], old_days=7)[change.pk]


def test_twelve_sessions_give_one_change_at_the_best_trust(store, dream_over, cli):
    [change] = dream_over(*by_agent(*sessions(RULE, RULE)), *sessions(*[RULE] * 10, first=3))
    [entry] = states(pending_changes(store))
    assert (change.op, len(entry.sources), entry.trust, entry.person) == ("add", 12, Trust.PERSON, "Ines")
    assert change.dream.dropped == {}
    [side] = (card := card_of(store, change)).sides
    assert (card.recurrence, len(side.excerpts), len(side.folded)) == ("said in 12 sessions", 1, 11)
    listed = cli("changes").out
    assert "said in 12 sessions" in listed
    assert "and 9 more quotes" in listed
    assert cli("changes", "--json").json[0]["recurs_in"] == 12


@pytest.mark.parametrize("is_approved", [False, True])
def test_it_is_counted_when_it_comes_one_session_a_night(store, dream_over, is_approved):
    for number, transcript in enumerate(sessions(*["procedure Tests: Run `just test`."] * 4), 1):
        [change] = dream_over(transcript)
        assert list(pending_changes(store)) == [change]
        assert change.op == ("reinforce" if is_approved and number > 1 else "add")
        assert card_of(store, change).recurrence == (f"used in {number} sessions" if number > 1 else "")
        if is_approved:
            approve_all(store, actor=OPERATOR)


def test_a_rule_that_outlasts_its_rival_is_not_dropped_session_by_session(store, dream_over):
    dream_over(*sessions("fact: The export starts at 2:00.", first=5))
    approve_all(store, actor=OPERATOR)
    later = "fact: The export now starts at 4:00."
    [change] = dream_over(*sessions(later, later, later), *sessions(later, first=9))
    assert (change.op, change.sessions, change.dream.dropped) == ("supersede", 4, {})


def test_forks_count_once(store, dream_over):
    def fork(name, *more):
        transcript = session(RULE, *more, id=name)
        for minute, message in enumerate(transcript["messages"]):
            message["timestamp"] = f"2026-03-01T09:{minute:02}:00Z"
        return transcript

    [change] = dream_over(fork("one", "Go left."), fork("two", "Go right."), *sessions(RULE, first=2))
    assert (change.evidence.count(), card_of(store, change).recurrence) == (3, "said in 2 sessions")


def test_two_peoples_equal_preferences_stay_their_own(store, dream_over):
    ours, theirs = sessions(RULE, RULE)
    theirs["messages"][0]["name"] = "Bo"
    assert ops(dream_over(ours, theirs)) == ["add", "add"]


def test_a_rejected_quote_does_not_return_in_the_company_of_a_new_one(store, dream_over, monkeypatch, cli):
    [first] = dream_over(*sessions("fact: Backups are kept for 30 days."))
    reject(store, [first.pk], actor=OPERATOR)

    def reworded(transcript, _):
        return [Claim(first.kind, "Backups stay 30 days.", (Quote(0, transcript.turns[0].text.partition(": ")[2]),))]

    monkeypatch.setattr("workers.analyzers.builtin.analyze", reworded)
    dream_over(*sessions("fact: Our backups stay for 30 days.", first=2))
    assert cli("dream", "--again").status == 0
    [entry] = states(pending_changes(store))
    assert [cited.external_id for cited in entry.evidence] == ["day2"]


def test_a_persons_repeated_rule_leads_the_queue_and_then_a_command(store, dream_over, cli):
    dream_over(*sessions("fact: The export starts at 2:00."))
    approve_all(store, actor=OPERATOR)
    command, fact = "procedure Tests: Run `just test`.", "fact: The logo is teal."
    once = ("fact: The export now starts at 4:00.", "preference: Write dates in full.")
    often = by_agent(*sessions(*[command] * 5, fact, fact, first=10))
    dream_over(*often, *sessions(RULE, RULE, *once, first=2))
    expected = [said.partition(": ")[2] for said in (RULE, command, *once, fact)]
    assert [change["text"] for change in cli("changes", "--json").json] == expected
    places = outline(pending_changes(store))
    assert [place.section for place in places[:3]] == [Section.RECURRING, Section.RECURRING, Section.CAREFUL]
    assert len(list_entries(store)) == 1

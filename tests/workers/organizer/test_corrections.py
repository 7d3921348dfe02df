"""Rules that are given in session after session."""

import pytest

from memoryapp.access.permissions import OPERATOR
from memoryapp.erasure.exclusion import make_incognito
from memoryapp.erasure.forget import forget
from reviewapp.review.decisions import approve_all, reject
from tests.support.helpers import session
from workers.analyzers.builtin.classifier import Verdict

pytestmark = pytest.mark.usefixtures("script")
WORDINGS = [
    "you edited the generated client by hand",
    "dont edit the generated client by hand",
    "the generated client is not for editing by hand",
    "again you edited the generated client by hand",
]
RULE = "The generated client is not for editing by hand."


@pytest.fixture(autouse=True)
def in_doubt(monkeypatch):
    """No wording is enough alone."""

    def classify(sentences, closely=True):
        return [Verdict(0.45 if "client" in said.text else 0.02, 0, 0, "preference") for said in sentences]

    monkeypatch.setattr("workers.organizer.corrections.classify", classify)
    monkeypatch.setattr("workers.analyzers.builtin.analyze", lambda *_: [])


def said(day, **fields):
    return session("ok, run the tests please", WORDINGS[day - 1], id=f"s{day}", day=day, **{"project": "kiln"} | fields)


def test_it_is_proposed_once_on_the_third_night_and_chatter_that_recurs_is_not(dream_over):
    assert dream_over(said(1)) == dream_over(said(2)) == []
    [change] = dream_over(said(3))
    assert (change.text, change.project, change.kind) == (RULE, "kiln", "preference")
    assert dream_over(said(4)) == []


def test_only_quotes_that_bear_it_out_alone_are_its_evidence(dream_over):
    other = session("the generated client broke when you edited it", id="other", day=1, project="kiln")
    [change] = dream_over(other, said(1), said(2), said(3))
    assert {cited.quote for cited in change.evidence.all()} == set(WORDINGS[:3])


def test_other_projects_and_excluded_sessions_do_not_count(store, dream_over):
    dream_over(said(1), said(2, project="wheel"), said(4))
    make_incognito(store, list(store.sources.filter(external_id="s4")), actor=OPERATOR)
    assert dream_over(said(3)) == []


@pytest.mark.parametrize("is_approved", [False, True])
def test_once_turned_down_it_does_not_return_in_other_words(store, dream_over, is_approved):
    [change] = dream_over(said(1), said(2), said(3))
    if is_approved:
        approve_all(store, actor=OPERATOR)
        forget(store, [change.entry_id], actor=OPERATOR)
    else:
        reject(store, [change.pk], actor=OPERATOR)
    assert dream_over(said(4)) == []


def test_a_habit_of_speech_does_not_crowd_it_out(monkeypatch, dream_over):
    def classify(sentences, closely=True):
        habit = 0.02 if closely else 0.9
        return [Verdict(0.45 if "client" in said.text else habit, 0, 0, "preference") for said in sentences]

    monkeypatch.setattr("workers.organizer.corrections.classify", classify)
    monkeypatch.setattr("workers.organizer.corrections.MOST_WEIGHED", 3)
    days = [session("commit and push", "Done.", WORDINGS[2], id=f"s{day}", day=day) for day in (1, 2, 3)]
    assert [change.text for change in dream_over(*days)] == [RULE]

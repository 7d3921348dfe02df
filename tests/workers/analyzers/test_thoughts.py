"""What the filters for debris must let through: requests to remember, bans above lists, and retractions."""

import pytest

from memoryapp.core.transcripts import Role, Turn
from tests.workers.analyzers.sessions import human, texts
from workers.analyzers.builtin.classifier import Verdict
from workers.analyzers.builtin.statements import statements


@pytest.mark.parametrize(
    "request_",
    [
        "Please remember the following:\r\n-",
        "I'd like you to remember that",
        "Would you remember for me that",
        "**Remember:**",
        "Remember -",
        "Make a note of this:",
    ],
)
def test_the_request_leaves_no_debris(request_):
    assert texts(human(f"{request_} the lift is broken today")) == ["The lift is broken today."]


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("Remember that it takes a day to cool.", "It takes a day to cool."),
        ("Keep in mind that if it rains we glaze indoors.", "If it rains we glaze indoors."),
        ("Remember that the kiln starts at 02:15:00.", "The kiln starts at 02:15:00."),
        ("For later, remember that the lift is broken.", "For later, remember that the lift is broken."),
        ("We talked on. " * 400 + "Remember that the lift is broken.", "The lift is broken."),
    ],
    ids=["pronoun", "condition", "like a log", "in a clause", "in a long line"],
)
def test_a_request_to_remember_passes_the_filters_for_other_text(said, kept):
    assert texts(human(said)) == [kept]


def test_a_heading_that_forbids_holds_for_every_list_under_it(monkeypatch):
    monkeypatch.setitem(statements.__globals__, "classify", lambda said: [Verdict(0.9, 0, 0, "decision")] * len(said))
    notes = "## Never", "### Glazes", "- use lead", "Why?", "- mix indoors", "## Firing", "- wear gloves"
    found = texts(*(Turn(Role.DOCUMENT, text) for text in notes))
    assert found == ["Never: use lead.", "Never: mix indoors.", "Firing: wear gloves."]
    assert texts(human("Never do these:\n- use lead")) == ["Never do these: use lead."]


@pytest.mark.parametrize("is_update", [0, 1])
def test_a_change_may_open_by_taking_something_back(monkeypatch, is_update):
    monkeypatch.setitem(statements.__globals__, "classify", lambda _: [Verdict(0.9, 0, is_update, "fact")])
    said = "Ignore that, the kiln is fired on Fridays."
    assert texts(human(said)) == [said] * is_update
    assert texts(human("Ignore that, it is fired on Fridays.")) == []

"""The trained decision: that its weights are current, and its totals on wordings that it never saw."""

import json
from pathlib import Path

import pytest

from memoryapp.core.request_classifier import WEIGHTS, Classifier
from tests.memoryapp.core.test_off_record import FACT, typed_and_covered
from workers.training.off_record import EXAMPLES, IN_CHAT, NONE, examples, fingerprint, labelled

HELD_OUT = list(labelled(Path(__file__).with_name("held_out_requests.txt")))
MEANT = {"here": {2}, "back": {1, 2}, "next": {2, 3}, "whole": {0, 1, 2, 3, 4}}


def covered_by(text, tools):
    return set(typed_and_covered("One.", "Two.", text, "Three.", "Four.", tools=tools))


def test_the_weights_are_current_and_small():
    assert json.loads(WEIGHTS.read_bytes())["fingerprint"] == fingerprint(), "run python -m workers.training.off_record"
    assert WEIGHTS.stat().st_size < 300_000


def test_no_held_out_turn_is_an_example():
    repeated = len({text.casefold() for text, _ in HELD_OUT} & {text.casefold() for text, _ in examples()})
    assert repeated == 0


@pytest.mark.parametrize(("tools", "least"), [(False, 0.72), (True, 0.64)])
def test_most_new_wordings_keep_out_what_they_mean_and_look_alikes_nothing(tools, least):
    """Asserts on totals alone, so that a failure shows no wording to fit to."""
    met = [MEANT[label] <= covered_by(text, tools) for text, label in HELD_OUT if label != NONE]
    share, mistaken = (
        sum(met) / len(met),
        sum(bool(covered_by(text, tools)) for text, label in HELD_OUT if label == NONE),
    )
    assert share >= least
    assert mistaken <= 2


@pytest.mark.parametrize("form", ["{}", f"{FACT} {{}}", f"{{}} {FACT}"], ids=["alone", "last", "first"])
@pytest.mark.parametrize("tools", [False, True])
def test_the_plainest_wordings_are_always_read_rightly(form, tools):
    wrong = [
        text
        for text, label in labelled(EXAMPLES / "plainest.txt")
        if bool(covered_by(form.format(text), tools)) != (label != NONE and not (tools and label.endswith(IN_CHAT)))
    ]
    assert wrong == []


@pytest.mark.parametrize("tools", [False, True])
def test_what_follows_a_plain_request_does_not_outvote_it(tools):
    requests = ("Don't save this to memory", "Don't remember this", "This is off the record", "Keep this out of memory")
    talk = ("It is private.", "The doctor said it is lupus.", "Use the staging database for now.")
    turns = [f"{request}{joint}{more}" for request in requests for joint in (". ", ", ") for more in talk]
    turns.append("Off the record, can you tell me how to file for divorce?")
    turns.append("""My waist is 44" now. Don't remember this. It was 36" once.""")  # inches open no quotation
    assert [turn for turn in turns if 2 not in covered_by(turn, tools)] == []


def test_reported_speech_a_recollection_and_a_correction_stay_no_requests():
    turns = (
        "He said, keep this between us.",
        "Don't remember that, is it new?",
        "Don't keep that, it breaks the build.",
    )
    assert [turn for turn in turns if covered_by(turn, False)] == []


def test_a_clause_that_runs_on_is_read_twice_at_most(monkeypatch):
    read, candidates = [], Classifier.candidates
    monkeypatch.setattr(Classifier, "candidates", lambda self, said: read.append(said) or candidates(self, said))
    assert not covered_by("we do not save the big file in the old folder on the slow disk at night " * 50, False)
    assert len(read) == 2

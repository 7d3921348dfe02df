"""The trained decision: that its weights are current, and its totals on wordings that it never saw."""

import json
from pathlib import Path

import pytest

from memoryapp.core.request_classifier import WEIGHTS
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

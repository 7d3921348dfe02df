from pathlib import Path

import numpy as np
import pytest

from tests.workers.analyzers.sessions import claims, human
from workers.analyzers import builtin
from workers.analyzers.builtin.classifier import LABELS, WEIGHTS, WINDOW, classify, windows
from workers.analyzers.builtin.sentences import sentences_in
from workers.training.messages import all_lines, fingerprint, lines_in, message_of

HELD_OUT = [line for file in sorted(Path(__file__).parent.glob("held_out_*.txt")) for line in lines_in(file)]
TRAINED = [line for _, lines in all_lines() for line in lines]


def shares_kept():
    """Of the held-out messages with something to remember, and of the rest. Never look at the misses."""
    kept = {True: [], False: []}
    for message in map(message_of, HELD_OUT):
        lasts = any(mark and mark.label != "persona" for mark in message.marks)
        kept[lasts].append(bool(claims(human(message.text))))
    return np.mean(kept[True]), np.mean(kept[False])


def test_weights_were_trained_from_the_examples_as_they_stand():
    with np.load(WEIGHTS) as stored:
        assert stored["fingerprint"] == fingerprint(), "run: python -m workers.training.analyzer"


def test_examples_use_every_label_and_no_other():
    assert {mark.label for line in TRAINED for mark in message_of(line).marks if mark} == set(LABELS)


def test_nothing_lasting_that_is_held_out_is_trained_on():
    trained = {line.partition("|")[2] for line in TRAINED}
    assert not [line for line in HELD_OUT if "|" in line and line.partition("|")[2] in trained]


def test_held_out_messages_are_told_apart(embedder):
    assert builtin.method() == "embeddings"
    lasting, passing = shares_kept()
    assert lasting >= 0.85
    assert passing <= 0.1


def test_words_alone_tell_them_apart_less_well():
    assert builtin.method() == "lexical"
    lasting, passing = shares_kept()
    assert lasting >= 0.75
    assert passing <= 0.15


@pytest.mark.parametrize("frame", ["Here is a line for the pirate in my comic.", "Suppose the following were true."])
def test_a_sentence_is_read_in_its_message(embedder, frame):
    [alone], [_, framed] = (classify(sentences_in(f"{before}I live in Porto.")) for before in ("", f"{frame} "))
    assert framed.lasts < 0.5 < alone.lasts


def test_a_long_message_is_read_in_windows_that_repeat_its_opening(embedder):
    sentences = sentences_in("Proofread my letter. " + "We always ship within two working days. " * 40)
    first, *later = windows(sentences, embedder)
    assert [number for window in (first, *later) for number in window.spans] == list(range(41))
    assert {tuple(window.ids[: first.spans[0][1]]) for window in later} == {tuple(first.ids[: first.spans[0][1]])}
    assert max(len(window.ids) for window in later) <= WINDOW + 2

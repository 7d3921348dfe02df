import re
from pathlib import Path

import numpy as np
import pytest

from memoryapp.search.embeddings import Embedder
from tests.workers.analyzers.sessions import agent, claims, human
from workers.analyzers import builtin
from workers.analyzers.builtin import classifier
from workers.analyzers.builtin.classifier import WEIGHTS, Label, judge, judge_closely
from workers.analyzers.builtin.languages import is_english
from workers.analyzers.builtin.wording import bare
from workers.training import examples, fingerprint

HELD_OUT = Path(__file__).with_name("held_out_sentences.txt")
DOUBTFUL = [f"the {thing} is a copy of the one upstairs" for thing in ("map", "key", "rota", "ledger", "manual")]


def test_weights_were_trained_from_the_examples_and_features_as_they_stand():
    with np.load(WEIGHTS) as stored:
        assert stored["fingerprint"] == fingerprint(), "run: python -m workers.training"


def test_every_label_has_examples():
    assert {label for _, label in examples()} == set(Label)


def test_words_alone_judge_without_the_embedding_model():
    assert builtin.method() == "lexical"
    assert judge_closely(DOUBTFUL, 5) == {sentence: judge(sentence) for sentence in DOUBTFUL}


def test_no_more_sentences_are_embedded_than_allowed(embedder):
    assert builtin.method() == "embeddings"
    assert sum(verdict != judge(sentence) for sentence, verdict in judge_closely(DOUBTFUL, 2).items()) == 2


def test_another_embedding_model_is_not_used(embedder, monkeypatch):
    embed = Embedder.__call__
    monkeypatch.setattr(Embedder, "__call__", lambda model, texts: embed(model, texts)[:, ::-1])
    classifier._fits.cache_clear()
    assert builtin.method() == "lexical"
    classifier._fits.cache_clear()


@pytest.mark.parametrize(
    ("sentence", "is_kept"),
    [
        ("the glaze supplier only delivers on the first of the month", True),
        ("we went with oak for the benches, pine kept warping", True),
        ("stuck behind a tractor, will be late", False),
        ("rename the second column and resend it", False),
    ],
)
def test_sentences_that_it_was_not_trained_on(embedder, sentence, is_kept):
    assert bool(claims(human(sentence))) == is_kept


def test_held_out_sentences_are_told_apart(embedder):
    """Look at the totals only. Reading the misses would make training data of them."""
    _, *parts = re.split(r"^\[\w+\]\n", HELD_OUT.read_text(encoding="utf-8"), flags=re.MULTILINE)
    lasting, passing = (list(filter(None, part.splitlines())) for part in parts)
    assert {bare(line) for line in lasting + passing}.isdisjoint(dict(examples()))

    def share_kept(sentences):
        found = (claims(human(sentence), agent("Noted.")) for sentence in sentences)
        return np.mean([any(not claim.hints.is_tentative for claim in kept) for kept in found])

    assert share_kept(lasting) >= 0.9
    assert share_kept(passing) <= 0.13


def test_language_is_told_by_small_words_and_script():
    assert all(map(is_english, ["Åsa moved to Malmö", "max 5 min", "deploy api"]))
    assert not any(map(is_english, ["jag bor i Lund", "周五不上线", "das ist nicht gut"]))

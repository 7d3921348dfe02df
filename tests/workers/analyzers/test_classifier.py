import numpy as np
import pytest

from memoryapp.search.embeddings import Embedder
from tests.workers.analyzers.sessions import claims, human
from workers.analyzers import builtin
from workers.analyzers.builtin import classifier
from workers.analyzers.builtin.classifier import WEIGHTS, Label, judge, judge_closely
from workers.analyzers.builtin.languages import is_english
from workers.training import examples, fingerprint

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


def test_language_is_told_by_small_words_and_script():
    assert all(map(is_english, ["Åsa moved to Malmö", "max 5 min", "deploy api"]))
    assert not any(map(is_english, ["jag bor i Lund", "周五不上线", "das ist nicht gut"]))

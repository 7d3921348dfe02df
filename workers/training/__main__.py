"""Rebuilds the weights of the analyzer and the judge. With --check, also cross-validates those of the analyzer."""

import argparse
import os
from collections import Counter
from functools import cache
from typing import Any

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from memoryapp.search import embeddings
from workers.analyzers.builtin.classifier import LASTING, PROBE, WEIGHTS, Label, embed, weighted
from workers.analyzers.builtin.languages import is_english
from workers.training import examples, fingerprint, judge, run_together

EMBEDDING_WEIGHT = 1.8
JOINED_WEIGHT = 0.4  # of a pair that was run together, against an example as it was written
STEP = 0.02  # weights are stored as multiples of this, which keeps the file small
FOLDS = 5
Examples = list[tuple[str, Label]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="cross-validate, five ways")
    check = parser.parse_args().check
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "reviewapp.project.settings")
    written = examples()
    words, lexical = _train(written, is_embedded=False)
    _, joint = _train(written, is_embedded=True)
    size = _model().dimensions
    np.savez_compressed(
        WEIGHTS,
        features=np.frombuffer("\n".join(words.feature_names_).encode(), np.uint8),
        lexical=_rounded(_matrix(lexical)),
        joint=_rounded(_matrix(joint)[size:]),
        dense=_rounded(_matrix(joint)[:size] * EMBEDDING_WEIGHT),
        step=np.float32(STEP),
        probe=_model()([PROBE])[0],
        fingerprint=fingerprint(),
    )
    print(f"{len(written)} examples, {len(words.feature_names_)} features, {WEIGHTS.stat().st_size // 1000} kB")
    print(f"{judge.train(_model())} pairs for the judge")
    if check:
        _check(written)


def _check(written: Examples) -> None:
    """How often a model that never saw an example says rightly whether it lasts."""
    lasts = np.array([label in LASTING for label in Label])
    for is_embedded in (False, True):
        right: dict[bool, list[bool]] = {True: [], False: []}
        for fold in range(FOLDS):
            words, learner = _train([example for at, example in enumerate(written) if at % FOLDS != fold], is_embedded)
            held = written[fold::FOLDS]
            odds = learner.predict_proba(words.transform([_row(sentence, is_embedded) for sentence, _ in held]))
            for (sentence, label), lasting in zip(held, odds[:, lasts].sum(axis=1), strict=True):
                right[is_english(sentence)].append((lasting > 0.5) == (label in LASTING))
        name = "with embeddings" if is_embedded else "words alone"
        print(f"{name}: {np.mean(right[True]):.3f} right in English, {np.mean(right[False]):.3f} in the others")


def _train(written: Examples, is_embedded: bool) -> tuple[Any, Any]:
    joined = run_together(written)
    counts = Counter(name for sentence, _ in written for name in _row(sentence, False))
    rows = [
        {name: value for name, value in _row(sentence, is_embedded).items() if counts[name] > 1 or name[0] == "\0"}
        for sentence, _ in written + joined
    ]
    answers = [list(Label).index(label) for _, label in written + joined]
    words = DictVectorizer()
    weights = [1.0] * len(written) + [JOINED_WEIGHT] * len(joined)
    return words, LogisticRegression(C=3, max_iter=300).fit(words.fit_transform(rows), answers, weights)


@cache
def _row(sentence: str, is_embedded: bool) -> dict[str, float]:
    if not is_embedded:
        return weighted(sentence)
    vector = embed(_model(), [sentence])[0] * EMBEDDING_WEIGHT * is_english(sentence)
    # These names sort before every feature, and in order.
    return _row(sentence, False) | {f"\0{at:04}": value for at, value in enumerate(vector.tolist())}


def _model() -> embeddings.Embedder:
    if model := embeddings.embedder():
        return model
    raise SystemExit(f"Training needs the embedding model. {embeddings.problem()}")


def _matrix(learner: Any) -> Any:
    return np.vstack([learner.coef_.T, learner.intercept_])


def _rounded(weights: Any) -> Any:
    return np.round(weights / STEP).astype(np.int16)


if __name__ == "__main__":
    main()

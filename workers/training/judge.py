"""Trains the judge's pair classifier."""

import hashlib
import random
import warnings
from collections.abc import Iterator
from itertools import product

import numpy as np

from memoryapp.search.embeddings import Embedder
from workers.analyzers.builtin.changes import is_update
from workers.analyzers.builtin.classifier import LASTING, Label
from workers.analyzers.builtin.wording import tidy
from workers.claims.judge_contract import Verdict
from workers.judge.comparison import Comparison
from workers.judge.lexicon import CHANGED
from workers.judge.rivalry import WEIGHTS, is_comparable
from workers.judge.traits import traits
from workers.judge.wording import language_of, wording_of
from workers.training import examples
from workers.training.pairs import Setting, settings

NETWORKS, UNITS, DECAY = 5, 16, 40  # small ones err apart, so several are averaged
VARIED = 0.05  # of the pairs that stand under two statements, which are many
MEETINGS, NEAREST = 3, 12  # for each statement, from among so many
MOST_BY_CHANCE = 0.55  # cosine; above it, they may be rivals after all
RIVALS = (Verdict.REPLACES, Verdict.CONFLICTS)
Pair = tuple[str, str, bool]  # the earlier, the later, and whether they are rivals


def train(model: Embedder) -> int:
    """Writes the weights, and returns the number of pairs. Each is seen with its cosine and without."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    pairs = [*_written(), *_chance_meetings(model)]
    texts = sorted({text for pair in pairs for text in pair[:2]})
    vectors = dict(zip(texts, model(texts), strict=True))
    seen = [
        (row, are_rivals)
        for earlier, later, are_rivals in pairs
        for cosine in (float(vectors[earlier] @ vectors[later]), None)
        if (row := _row(earlier, later, cosine))
    ]
    rows, answers = np.array([row for row, _ in seen]), [answer for _, answer in seen]
    mean, spread = rows.mean(axis=0), rows.std(axis=0).clip(0.1)
    hidden = []
    output: list[float] = []
    bias = 0.0
    for seed in range(NETWORKS):
        network = MLPClassifier((UNITS,), alpha=DECAY, solver="lbfgs", max_iter=120, random_state=seed)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # it is stopped early on purpose
            network.fit((rows - mean) / spread, answers)
        scaled = network.coefs_[0] / spread[:, None]
        hidden.append(np.vstack([scaled, network.intercepts_[0] - mean @ scaled]))
        output += list(network.coefs_[1][:, 0] / NETWORKS)
        bias += network.intercepts_[1][0] / NETWORKS
    layers = np.hstack(hidden).astype(np.float16), np.array([*output, bias], np.float16)
    np.savez_compressed(WEIGHTS, hidden=layers[0], output=layers[1], fingerprint=fingerprint())
    return len(pairs)


def fingerprint() -> str:
    """Hashes the written pairs as the classifier sees them, so that weights left behind by an edit are noticed."""
    seen = [
        (_row(tidy(setting.known[remark.earlier]), tidy(remark.said), None), remark.verdict.value)
        for setting in settings()
        for remark in setting.later
    ]
    return hashlib.sha256(repr(seen).encode()).hexdigest()


def _written() -> Iterator[Pair]:
    """Yields the written pairs, some again as entries often are: with a reason, a title, or other news."""
    chance = random.Random(0)
    reasons = [said for said, label in examples() if label == Label.REASON and language_of(said) == "english"]
    for setting in settings():
        for earlier, later, are_rivals, numbers in _within(setting):
            yield tidy(earlier), tidy(later), are_rivals
            if not (numbers[0] == numbers[1] or chance.random() < VARIED):
                continue
            other = chance.choice([said for at, said in enumerate(setting.known) if at not in numbers])
            reason, title = chance.choice(reasons), " ".join(other.split()[:3])
            first, second = chance.choice(
                [
                    (f"{earlier}, {reason}", later),
                    (earlier, f"{later}. {tidy(reason)}"),
                    (f"{title}: {earlier}", f"{title}: {later}"),
                    (earlier, f"{title}: {later}"),
                    (earlier, f"{other}. {tidy(later)}"),
                ]
            )
            yield tidy(first), tidy(second), are_rivals


def _within(setting: Setting) -> Iterator[tuple[str, str, bool, tuple[int, int]]]:
    """Yields a setting's pairs, with the statements that they stand under. A disputer could have spoken first."""
    disputes = [(remark.earlier, remark.said) for remark in setting.later if remark.verdict == Verdict.CONFLICTS]
    for (number, earlier), remark in product([*enumerate(setting.known), *disputes], setting.later):
        later = setting.known[number] if earlier == remark.said else remark.said
        yield earlier, later, number == remark.earlier and remark.verdict in RIVALS, (number, remark.earlier)


def _chance_meetings(model: Embedder) -> Iterator[Pair]:
    """Yields pairs that are a little alike by chance, as a store's index brings many such together."""
    chance = random.Random(0)
    talk = [said for said, label in examples() if label in LASTING and language_of(said) == "english"]
    groups = [[said] for said in talk]
    groups += [[*setting.known, *(remark.said for remark in setting.later)] for setting in settings()]
    group_of = {tidy(said): number for number, group in enumerate(groups) for said in group}
    texts = list(group_of)
    vectors = model(texts)
    for later, cosines in zip(texts, vectors @ vectors.T, strict=True):
        near = [texts[at] for at in np.argsort(-cosines, kind="stable")[:NEAREST] if cosines[at] < MOST_BY_CHANCE]
        apart = [text for text in near if group_of[text] != group_of[later]]
        yield from ((earlier, later, False) for earlier in chance.sample(apart, min(len(apart), MEETINGS)))


def _row(earlier: str, later: str, cosine: float | None) -> list[float]:
    pair = Comparison(wording_of(earlier), wording_of(later), cosine)
    if not is_comparable(pair):
        return []
    return list(traits(pair, is_update(later, later) or bool(CHANGED.search(later))).values())

"""Says what a sentence is: a thing to remember, or talk. `python -m workers.training` makes it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memoryapp.search.embeddings import Embedder, embedder
from workers.analyzers.builtin.features import features, unquoted
from workers.analyzers.builtin.languages import is_english

WEIGHTS = Path(__file__).with_name("weights.npz")
PROBE = "the weights fit the model that gives this sentence the stored vector"
CUE_WEIGHT = 2.0
DOUBTFUL = (0.08, 0.85)  # outside this range the embedding seldom changes the answer
Floats = NDArray[np.float32]


class Label(StrEnum):
    PREFERENCE = "preference"
    STYLE = "style"
    SOURCE = "source"
    ROUTINE = "routine"
    DECISION = "decision"
    FACT = "fact"
    LESSON = "lesson"
    REASON = "reason"  # worth keeping beside what it explains
    HEARSAY = "hearsay"
    TASK = "task"
    QUESTION = "question"
    CHATTER = "chatter"
    ONE_OFF = "one_off"
    PASSING = "passing"
    IDEA = "idea"


LABELS = tuple(Label)
LASTING = (Label.PREFERENCE, Label.STYLE, Label.SOURCE, Label.ROUTINE, Label.DECISION, Label.FACT, Label.LESSON)
MISLEADING = (Label.ONE_OFF, Label.PASSING, Label.IDEA)  # kept, these would be false tomorrow, and not just useless


@dataclass(frozen=True)
class Verdict:
    odds: dict[Label, float]

    def of(self, *labels: Label) -> float:
        return sum(self.odds[label] for label in labels)

    @property
    def lasting(self) -> float:
        return self.of(*LASTING)

    @property
    def misleading(self) -> float:
        return self.of(*MISLEADING)

    @property
    def best(self) -> Label:
        """What it is, given that it lasts."""
        return max(LASTING, key=self.odds.__getitem__)


@dataclass(frozen=True)
class Weights:
    """Two linear models with a column for each label: one over words alone, one over words and the embedding."""

    rows: dict[str, int]
    lexical: Floats  # a row for each feature, and the bias last
    joint: Floats
    dense: Floats
    probe: Floats


def judge(sentence: str) -> Verdict:
    """By its words alone."""
    return _verdict(_logits(sentence)[0])


def judge_closely(sentences: Collection[str], most: int) -> dict[str, Verdict]:
    """Embeds no more than `most` of them: those about which the words leave the most doubt."""
    by_words = {sentence: _logits(sentence) for sentence in sentences}
    verdicts = {sentence: _verdict(lexical) for sentence, (lexical, _) in by_words.items()}
    doubtful = [each for each in verdicts if DOUBTFUL[0] < verdicts[each].lasting < DOUBTFUL[1] and is_english(each)]
    chosen = sorted(doubtful, key=lambda each: abs(verdicts[each].lasting - 0.4))[:most]
    if chosen and (model := fitting_embedder()):
        for sentence, logits in zip(chosen, embed(model, chosen) @ _weights().dense, strict=True):
            lexical, joint = by_words[sentence]
            verdicts[sentence] = _verdict(0.75 * (logits + joint) + 0.25 * lexical)  # the two err apart
    return verdicts


def fitting_embedder() -> Embedder | None:
    """The configured model, if it is the one that the classifier was trained over."""
    model = embedder()
    return model if model and _fits(model) else None


def embed(model: Embedder, sentences: Sequence[str]) -> Floats:
    # Neither a capital nor a closing stop says anything, in a chat.
    return model([unquoted(sentence).lower().rstrip(".?! ") for sentence in sentences])


def weighted(sentence: str) -> dict[str, float]:
    found = sorted(features(sentence))
    return {name: (CUE_WEIGHT if name.startswith("cue ") else 1) / len(found) ** 0.25 for name in found}


@lru_cache(maxsize=8)
def _fits(model: Embedder) -> bool:
    probe = _weights().probe
    return model.dimensions == len(probe) and float(model([PROBE])[0] @ probe) > 0.97


@lru_cache(maxsize=2048)
def _logits(sentence: str) -> tuple[Floats, Floats]:
    weights = _weights()
    known = {weights.rows[name]: value for name, value in weighted(sentence).items() if name in weights.rows}
    rows, values = [*known, -1], np.array([*known.values(), 1], np.float32)
    return values @ weights.lexical[rows], values @ weights.joint[rows]


def _verdict(logits: Floats) -> Verdict:
    odds = np.exp(logits - logits.max())
    return Verdict(dict(zip(LABELS, (odds / odds.sum()).tolist(), strict=True)))


@cache
def _weights() -> Weights:
    with np.load(WEIGHTS) as stored:
        names = stored["features"].tobytes().decode().split("\n")
        matrices = (stored[name].astype(np.float32) * stored["step"] for name in ("lexical", "joint", "dense"))
        lexical, joint, dense = matrices
        return Weights({name: row for row, name in enumerate(names)}, lexical, joint, dense, stored["probe"])

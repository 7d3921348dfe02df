"""The trained judge: a small network over the words of two statements. `python -m workers.training.judge` makes it.

Each word passes messages to its neighbours, along its sentence, and to the words that it matches on the other side.
"""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import NDArray

from memoryapp.search.embeddings import Embedder
from workers.analyzers.builtin.encoder import Floats, dequantized
from workers.judge.wording import Shape, is_english, wording_of

WEIGHTS = Path(__file__).with_name("weights.npz")
MOST_WORDS = 96
LAYERS = 3
REACH = 0.8  # what is left of a message after each word that it passes
BATCH = 64


class Answer(IntEnum):
    APART = 0  # both hold
    SAME = 1
    CHANGED = 2  # the later says that the earlier no longer holds
    RIVAL = 3  # another value of the same thing, with no word of a change


class Text:
    """One statement, as the network reads it. Without a model, or in another language, it has no vectors."""

    def __init__(self, text: str, model: Embedder | None) -> None:
        self.words = words = wording_of(text).words[:MOST_WORDS] or wording_of(".").words
        self.stems = np.array([hash(word.stem) for word in words])
        self.openings = np.array([hash(word.stem.lstrip("$€£¥+-")[:4]) for word in words])
        self.shapes = np.array([word.shape for word in words])
        self.rarity = np.array([word.rarity for word in words], np.float32)
        self.cues, self.scopes = np.array([word.cues for word in words]), np.array([word.scopes for word in words])
        self.traits = np.column_stack([np.eye(len(Shape))[self.shapes], self.cues, self.scopes, self.rarity])
        self.vectors = None
        if model and is_english(text):
            table, pieces = _table(model), (list(model.tokenizer.encode(word.written).ids)[1:-1] for word in words)
            self.vectors = _unit(np.array([table[ids].sum(axis=0) for ids in pieces]))


@cache
def _table(model: Embedder) -> Floats:
    """Returns the model's vector for each piece of a word. To run the model itself would double a dream's time."""
    stored = {tensor.name: tensor for tensor in onnx.load(model.weights).graph.initializer}
    table = dequantized(stored, "embeddings.word_embeddings.weight")
    return np.asarray(table - table.mean(axis=0))


class Pair(NamedTuple):
    """The words of the earlier statement and then of the later, a row each."""

    words: list[str]
    traits: Floats
    whole: Floats  # the traits of the pair, in one row
    matches: Floats  # how each word's attention is shared among the other statement's
    sentences: NDArray[np.int64]  # counted down from -1 in the earlier, and up from 1 in the later


def pair_of(earlier: Text, later: Text, *, by_words_alone: bool = False) -> Pair:
    same = earlier.stems[:, None] == later.stems
    akin = earlier.openings[:, None] == later.openings
    shaped = (earlier.shapes[:, None] == later.shapes) & (later.shapes >= Shape.NAME)
    near, cosine = np.zeros(same.shape), 0.0
    if not (by_words_alone or earlier.vectors is None or later.vectors is None):
        cosine = float(_unit(earlier.rarity @ earlier.vectors) @ _unit(later.rarity @ later.vectors))
        near = earlier.vectors @ later.vectors.T
    layers = np.stack([same, akin, shaped, near]).astype(np.float32)
    sides = _compared(earlier, later, layers), _compared(later, earlier, layers.transpose(0, 2, 1))
    size, first = len(earlier.words) + len(later.words), len(earlier.words)
    matches = np.zeros((size, size), np.float32)
    matches[:first, first:], matches[first:, :first] = sides[0][1], sides[1][1]
    whole = np.concatenate([[cosine, near.any()], sides[0][2], sides[1][2]]).astype(np.float32)
    traits = np.column_stack([np.vstack([sides[0][0], sides[1][0]]), np.arange(size) >= first]).astype(np.float32)
    sentences = [*(-1 - word.sentence for word in earlier.words), *(1 + word.sentence for word in later.words)]
    words = [word.plain for word in (*earlier.words, *later.words)]
    return Pair(words, traits, whole, matches, np.array(sentences))


def _compared(text: Text, other: Text, layers: Floats) -> tuple[Floats, Floats, Floats]:
    """Returns the traits and matches of one side's words, and the traits of that side as a whole."""
    same, akin, shaped, near = layers
    best = layers.max(axis=2)
    shared, own = best[0] * text.rarity, (1 - best[1]) * text.rarity
    spare = (layers[2:] * (1 - same.max(axis=0)) * (other.rarity > 0)).max(axis=2)  # what could stand in its place
    phrase = np.concatenate([[0], (same[1:, 1:] * same[:-1, :-1]).max(axis=1, initial=0), [0]])
    is_turned = (same * (text.scopes[:, :1] != other.scopes[:, 0])).max(axis=1)  # only one side denies it
    # Another thing differs just before a shared word, and another value after those.
    placed = [own * (np.cumsum(shared) == 0), own * np.append(shared[1:] > 0, 0), own * spare[0]]
    telling = np.column_stack([shared, shared * is_turned, shared[:, None] * text.scopes, own, *placed])
    traits = np.column_stack([text.traits, *best, *spare, phrase[1:], phrase[:-1], telling])
    weights = np.exp(2 * same + 3 * akin + 3 * shaped + 8 * np.maximum(near, same).clip(0, 0.7))
    matches = weights / (weights.sum(axis=1, keepdims=True) + np.exp(3))  # a word may match nothing
    cover = shared.sum() / (text.rarity.sum() or 1)
    return traits, matches, np.concatenate([[cover], telling.max(axis=0), text.cues.max(axis=0)])


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-6))


def inputs(pairs: Sequence[Pair], vocabulary: Mapping[str, int]) -> dict[str, Any]:
    """Pads pairs to one length."""
    count, size = len(pairs), max(len(pair.words) for pair in pairs)
    words, sentences = np.zeros((2, count, size), np.int64)
    traits, matches = (np.zeros((count, size, width), np.float32) for width in (pairs[0].traits.shape[1], size))
    for row, pair in enumerate(pairs):
        end = len(pair.words)
        words[row, :end], sentences[row, :end] = [vocabulary.get(word, 0) for word in pair.words], pair.sentences
        traits[row, :end], matches[row, :end, :end] = pair.traits, pair.matches
    ahead, together = np.arange(size) - np.arange(size)[:, None], sentences[:, :, None] == sentences[:, None]
    fading = REACH ** np.abs(ahead) / 3
    paths = np.array([ahead == -1, ahead == 1, fading * (ahead < 0), fading * (ahead > 0)], np.float32)
    sides = np.stack([sentences < 0, sentences > 0], axis=1).astype(np.float32)
    links = {"matches": matches, "edges": together[:, None] * paths, "sides": sides}
    return {"words": words, "traits": traits, "whole": np.array([pair.whole for pair in pairs])} | links


def forward(weights: Mapping[str, Any], given: Mapping[str, Any], arrays: Any = np, thin: Any = lambda it: it) -> Any:
    """Returns each pair's logits. Training passes torch for `arrays`, and dropout for `thin`."""
    state = weights["words"][given["words"]] + given["traits"] @ weights["traits"]
    for layer in range(LAYERS):
        along, matched = given["edges"] @ state[:, None], given["matches"] @ state
        heard = arrays.concatenate([state, matched, (state * matched).clip(-3, 3), *along.swapaxes(0, 1)], -1)
        state = state + thin((heard @ weights[f"layer {layer}"] + weights[f"bias {layer}"]).clip(0)) / 2
    found, sides = (state @ weights["found"]).clip(0), given["sides"]
    pooled = [arrays.amax(found[:, None] * sides[..., None], 2), sides @ found / sides.sum(-1)[..., None]]
    summary = thin(arrays.concatenate(pooled, -1).reshape(len(state), -1))
    return (summary @ weights["summary"] + given["whole"] @ weights["whole"] + weights["bias"]).clip(0) @ weights[
        "answers"
    ]


def odds(pairs: Sequence[Pair]) -> Floats:
    """Returns the odds of each `Answer` for each pair, as the mean of several networks, which err apart."""
    vocabulary, networks = _stored()
    found = np.zeros((len(pairs), len(Answer)), np.float32)
    order = sorted(range(len(pairs)), key=lambda at: len(pairs[at].words))
    for batch in (order[at : at + BATCH] for at in range(0, len(order), BATCH)):
        given = inputs([pairs[at] for at in batch], vocabulary)
        for logits in (forward(weights, given) for weights in networks):
            raised = np.exp(logits - logits.max(axis=1, keepdims=True))
            found[batch] += raised / raised.sum(axis=1, keepdims=True) / len(networks)
    return found


@cache
def _stored() -> tuple[dict[str, int], list[dict[str, Floats]]]:
    with np.load(WEIGHTS) as stored:
        vocabulary = {word: number for number, word in enumerate(stored["vocabulary"].tolist(), 1)}
        stacked = {name: stored[name].astype(np.float32) for name in stored if stored[name].dtype == np.float16}
    return vocabulary, [dict(zip(stacked, own, strict=True)) for own in zip(*stacked.values(), strict=True)]

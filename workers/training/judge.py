"""Trains the built-in judge. It needs PyTorch and the English embedding model."""

import hashlib
import os
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from memoryapp.search.embeddings import english_embedder
from workers.judge.network import LAYERS, WEIGHTS, Answer, Pair, Text, forward, inputs, pair_of
from workers.judge.wording import Shape, words_of
from workers.training.pairs import Setting, examples, settings

NETWORKS, EPOCHS, BATCH = 3, 5, 64
WIDTH = 48
RATE, DECAY, DROPOUT = 5e-3, 0.1, 0.1
WORDS_HIDDEN = 0.1
BARE = 4  # one pair in so many is read as it would be with no embedding model
SMOOTHING = 0.03  # some labels are wrong
FEWEST_SETTINGS = 5  # in which a word must occur to be known by itself
Seen = tuple[Pair, tuple[Answer, ...]]  # with the answers that are right


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "reviewapp.project.settings")
    if not (model := english_embedder()):
        raise SystemExit("Training needs the English embedding model.")
    written = list(settings())
    drawn, vocabulary = examples(written), vocabulary_of(written)
    texts = {text: Text(text, model) for text in dict.fromkeys(text for example in drawn for text in example[:2])}
    seen = [
        (pair_of(texts[a], texts[b], by_words_alone=not at % BARE), right) for at, (a, b, right) in enumerate(drawn)
    ]
    networks = [train(seen, vocabulary, seed) for seed in range(NETWORKS)]
    stacked: dict[str, Any] = {name: np.stack([weights[name] for weights in networks]) for name in networks[0]}
    np.savez_compressed(WEIGHTS, vocabulary=list(vocabulary), fingerprint=fingerprint(), **stacked)
    print(f"{len(seen)} pairs, {len(vocabulary)} words, {WEIGHTS.stat().st_size // 1000} kB")


def vocabulary_of(written: Sequence[Setting]) -> dict[str, int]:
    spread = Counter[str]()
    for setting in written:
        words = {word.plain: word for block in setting.blocks for _, line in block for word in words_of(line)}
        # Few settings are in a language without spaces, so each of those counts thrice.
        spread.update(
            {plain: 3 if word.shape == Shape.UNSPACED else word.shape < Shape.NAME for plain, word in words.items()}
        )
    return {word: number for number, word in enumerate(sorted(w for w in spread if spread[w] >= FEWEST_SETTINGS), 1)}


def train(seen: Sequence[Seen], vocabulary: Mapping[str, int], seed: int) -> dict[str, Any]:
    import torch

    torch.manual_seed(seed)
    torch.set_flush_denormal(True)
    torch.set_num_threads(1)  # so that the result does not depend on the machine
    chance = random.Random(seed)
    shapes = {"traits": (seen[0][0].traits.shape[1], WIDTH)}
    shapes |= {f"layer {layer}": (7 * WIDTH, WIDTH) for layer in range(LAYERS)}
    shapes |= {"found": (WIDTH, WIDTH), "summary": (4 * WIDTH, WIDTH), "answers": (WIDTH, len(Answer))}
    shapes["whole"] = len(seen[0][0].whole), WIDTH
    weights = {name: torch.randn(shape) / shape[0] ** 0.5 for name, shape in shapes.items()}
    weights |= {name: torch.zeros(WIDTH) for name in ("bias", *(f"bias {layer}" for layer in range(LAYERS)))}
    weights["words"] = torch.zeros(len(vocabulary) + 1, WIDTH)
    optimizer = torch.optim.AdamW([tensor.requires_grad_() for tensor in weights.values()], RATE, weight_decay=DECAY)
    batches: list[Sequence[Seen]] = []
    for _ in range(EPOCHS):
        ordered = sorted(seen, key=lambda example: len(example[0].words) + 6 * chance.random())  # little padding
        cut = [ordered[at : at + BATCH] for at in range(0, len(ordered), BATCH)]
        batches += chance.sample(cut, len(cut))
    for step, batch in enumerate(batches):
        optimizer.param_groups[0]["lr"] = RATE * min((step + 1) / 100, 1 - step / len(batches))
        pairs = [pair for pair, _ in batch]
        given = {name: torch.from_numpy(array) for name, array in inputs(pairs, vocabulary).items()}
        given["words"] *= torch.rand(given["words"].shape) > WORDS_HIDDEN
        logits = forward(weights, given, torch, lambda it: it * (torch.rand(it.shape) > DROPOUT) / (1 - DROPOUT))
        is_wrong = torch.tensor([[answer not in right for answer in Answer] for *_, right in batch])
        logs = logits.log_softmax(1)
        (-logs.masked_fill(is_wrong, -torch.inf).logsumexp(1) - SMOOTHING * logs.mean(1)).mean().backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1)
        optimizer.step()
        optimizer.zero_grad()
    return {name: tensor.detach().half().numpy() for name, tensor in weights.items()}


def fingerprint() -> str:
    """Hashes the examples, and some as the network sees them, so that weights left behind by an edit are noticed."""
    drawn = examples(list(settings()))
    sample = [pair_of(Text(a, None), Text(b, None)).traits.round(2).tolist() for a, b, _ in drawn[::100]]
    return hashlib.sha256(repr((drawn, sample)).encode()).hexdigest()


if __name__ == "__main__":
    main()

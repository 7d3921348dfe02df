"""Trains the analyzer's classifier: a linear model over words, and the encoder with a linear layer above it."""

import os
import random
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from memoryapp.search.embeddings import Embedder, english_embedder
from workers.analyzers.builtin.classifier import ANSWERS, BUCKETS, LABELS, WEIGHTS, features, windows, words_in
from workers.training.messages import Message, all_lines, fingerprint, message_of
from workers.training.tuning import Tuned

EPOCHS = 3
REPEATS = {"structure": 2}  # few examples, of kinds that matter
RARE_LABELS = {"style": 2, "source": 3, "routine": 2, "hearsay": 3, "persona": 4}  # how much a miss counts
COMMON_WORDS = 250
PENALTY = 0.15  # on the squares of the words' weights
STEP = 0.04  # those are stored as multiples of this, which keeps the file small
OUTPUTS = ANSWERS + len(LABELS)


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "reviewapp.project.settings")
    if not (base := english_embedder()):
        raise SystemExit("Training needs the default embedding model, which is switched off or cannot be loaded.")
    epochs = [list(messages(random.Random(epoch), 0.4)) for epoch in range(EPOCHS)]
    learned = train_encoder(base, epochs) | train_words(list(messages(random.Random(0))))
    np.savez_compressed(WEIGHTS, fingerprint=fingerprint(), **learned)


def messages(chance: random.Random, share: float = 1) -> Iterator[Message]:
    """Yields the examples, with a share of the single sentences, some of them run together as people's are."""
    pools: dict[str, list[str]] = {}
    for file, lines in all_lines():
        if file.stem.startswith("sentences-"):
            pools[file.stem] = chance.sample(lines, int(share * len(lines)))
        else:
            yield from map(message_of, lines * REPEATS.get(file.stem, 1))
    for pool in pools.values():
        while pool:
            taken = [pool.pop() for _ in range(min(len(pool), chance.choice((1, 1, 2, 3))))]
            closed = (line if line.rstrip("⟧")[-1] in ".?!。？！" else f"{line}." for line in taken[:-1])
            yield message_of(" ".join([*closed, taken[-1]]))


def train_words(examples: list[Message]) -> dict[str, Any]:
    counts = Counter(word for message in examples for word in words_in(message.text))
    common = [word for word, _ in counts.most_common(COMMON_WORDS)]
    rows = [row for message in examples for row in features(message.sentences, frozenset(common))]
    targets = torch.tensor([target for message in examples for target in _targets(message)])
    buckets, starts = torch.tensor(np.concatenate(rows)), torch.tensor(np.cumsum([0, *map(len, rows[:-1])]))
    # What one sentence alone has is learned by heart, and would only fill the file.
    shares = torch.tensor([len(row) ** -0.25 for row in rows for _ in row]) * (buckets.bincount()[buckets] > 1)
    weights = torch.zeros(BUCKETS, OUTPUTS, requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=150, history_size=10, line_search_fn="strong_wolfe")

    def loss() -> Any:
        optimizer.zero_grad()
        logits = functional.embedding_bag(buckets, weights, starts, mode="sum", per_sample_weights=shares)
        total = _loss(logits, targets) * len(rows) + PENALTY * weights.square().sum()
        total.backward()
        return total

    optimizer.step(loss)
    return {"words": (weights.detach() / STEP).round().short().numpy(), "step": np.float32(STEP), "common": common}


def train_encoder(base: Embedder, epochs: list[list[Message]]) -> dict[str, Any]:
    model = Tuned(base)
    model.learned |= {"head": torch.randn(base.dimensions, OUTPUTS) / 30, "bias": torch.zeros(OUTPUTS)}

    def loss(batch: list[Any]) -> Any:
        vectors = model([window.ids for window, _ in batch])
        spans = [(row, *span) for row, (window, _) in enumerate(batch) for span in window.spans.values()]
        pooled = torch.stack([vectors[row, start:end].mean(0) for row, start, end in spans])
        targets = torch.tensor([targets[number] for window, targets in batch for number in window.spans])
        return _loss(pooled @ model.learned["head"] + model.learned["bias"], targets)

    cut = [[(window, _targets(each)) for each in epoch for window in windows(each.sentences, base)] for epoch in epochs]
    return model.fit(cut, lambda example: len(example[0].ids), loss)


def _targets(message: Message) -> list[tuple[int, int, int, int]]:
    """Returns each sentence's three answers and its label. Where -1 stands, any answer will do."""
    targets = []
    for before, mark in zip([None, *message.marks], message.marks, strict=False):
        if mark:
            targets.append((1, int(mark == before), int(mark.is_update), list(LABELS).index(mark.label)))
        else:
            targets.append((0, 0, -1, -1))
    return targets


def _loss(logits: Any, targets: Any) -> Any:
    answers = targets[:, :ANSWERS].float()
    wrong = functional.binary_cross_entropy_with_logits(logits[:, :ANSWERS], answers, reduction="none") * (answers >= 0)
    counts = torch.tensor([float(RARE_LABELS.get(label, 1)) for label in LABELS])
    label = functional.cross_entropy(logits[:, ANSWERS:], targets[:, ANSWERS], counts, ignore_index=-1, reduction="sum")
    return (wrong[:, 0].sum() + (wrong[:, 1:].sum() + label) / 2) / len(logits)


if __name__ == "__main__":
    main()

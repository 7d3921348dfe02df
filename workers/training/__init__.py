"""The model-written examples that the classifier learns from."""

import hashlib
import random
from pathlib import Path

from workers.analyzers.builtin.classifier import LASTING, Label, weighted
from workers.analyzers.builtin.languages import is_english
from workers.analyzers.builtin.wording import bare

EXAMPLES = Path(__file__).with_name("examples")


def examples() -> list[tuple[str, Label]]:
    """Reads the examples. A file holds a sentence a line, each under the `[label]` that it bears."""
    found = []
    for file in sorted(EXAMPLES.glob("*.txt")):
        label = None
        for line in file.read_text(encoding="utf-8").splitlines():
            if line.startswith("[") and line.endswith("]"):
                label = Label(line[1:-1])
            elif label and line.strip():
                found.append((bare(line) or line, label))
    return found


def run_together(singles: list[tuple[str, Label]]) -> list[tuple[str, Label]]:
    """Pairs joined by a comma, as in a chat. Without them, length alone would pass for a sign that a sentence lasts."""
    chance = random.Random(0)
    pools: dict[tuple[bool, bool, bool], list[str]] = {}
    idle = (Label.TASK, Label.PASSING, Label.CHATTER)
    for sentence, label in singles:
        if label in idle or label == Label.REASON:
            pools.setdefault((is_english(sentence), sentence[0] > "\u3000", label in idle), []).append(sentence)
    joined: list[tuple[str, Label]] = []
    for sentence, label in singles:
        wants_idle = label not in LASTING or chance.random() < 0.3
        pool = pools.get((is_english(sentence), sentence[0] > "\u3000", wants_idle))
        if pool and label != Label.REASON and (label not in LASTING or chance.random() < 0.5):
            joined.append((f"{sentence.rstrip('.?')}, {chance.choice(pool)}", label))
    return joined


def fingerprint() -> str:
    """Hashes the examples as the classifier sees them, so that weights left behind by an edit are noticed."""
    seen = [(list(weighted(sentence)), label.value) for sentence, label in examples()]
    return hashlib.sha256(repr(seen).encode()).hexdigest()

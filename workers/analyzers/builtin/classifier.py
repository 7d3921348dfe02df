"""Decides which sentences of a message are worth remembering. `python -m workers.training.analyzer` trains it."""

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from memoryapp.core.enums import Kind
from memoryapp.core.text import UNSPACED
from memoryapp.search.embeddings import Embedder, english_embedder
from workers.analyzers.builtin.sentences import Sentence

if TYPE_CHECKING:
    from workers.analyzers.builtin.encoder import Encoder

Floats = NDArray[np.float32]
WEIGHTS = Path(__file__).with_name("weights.npz")
LABELS = {
    "preference": Kind.PREFERENCE,
    "style": Kind.READING_STYLE,
    "source": Kind.TRUSTED_SOURCE,
    "routine": Kind.QUESTION_PATTERN,
    "decision": Kind.DECISION,
    "fact": Kind.FACT,
    "lesson": Kind.LESSON,
    "hearsay": Kind.FACT,
    "persona": Kind.FACT,  # a guest or a role-play: from here on, "I" is someone else
}
ANSWERS = 3  # the outputs before the labels: it lasts, it goes on with the sentence before, it tells of a change
BUCKETS = 2**17
TOKEN = re.compile(
    rf"`[^`]*`|[{UNSPACED}]|[#@]?[^\W{UNSPACED}]+(?:[-./:@][^\W{UNSPACED}]+)*|--?[a-z][\w-]*|[,?:;\"，？]"
)
WINDOW, OPENING = 96, 24  # tokens read at once, and how many of the message's first stand before each later window
START, END, BREAK = 101, 102, 1086  # the ids of [CLS], [SEP] and ¶
NOT_WORTH_ENCODING = 0.12  # odds by the words alone
ENCODER_SHARE = 0.65


@dataclass(frozen=True)
class Verdict:
    lasts: float  # these three are odds
    goes_on: float
    is_update: float
    label: str  # what it is, if it lasts


@dataclass
class Window:
    ids: list[int]
    spans: dict[int, tuple[int, int]]  # by sentence


def classify(sentences: Sequence[Sentence], *, closely: bool = True) -> list[Verdict]:
    """Reads a message by its words and, where they leave hope and the model is there, with the encoder too."""
    if not sentences:
        return []
    weights = _weights()
    rows = features(sentences, frozenset(weights["common"].tolist()))
    logits = np.array([weights["words"][row].sum(axis=0) / len(row) ** 0.25 for row in rows]) * weights["step"]
    hopeful = _odds(logits[:, 0]) >= NOT_WORTH_ENCODING
    if closely and hopeful.any() and (base := english_embedder()):
        for window in windows(sentences, base):
            if hopeful[list(window.spans)].any():
                vectors = _encoder(base)(window.ids)
                for number, (start, end) in window.spans.items():
                    read = vectors[start:end].mean(axis=0) @ weights["head"] + weights["bias"]
                    logits[number] += ENCODER_SHARE * (read - logits[number])
    labels = [list(LABELS)[at] for at in logits[:, ANSWERS:].argmax(axis=1)]
    return list(map(Verdict, *_odds(logits[:, :ANSWERS]).T.tolist(), labels))


def features(sentences: Sequence[Sentence], common: frozenset[str]) -> list[list[int]]:
    """Hashes each sentence's words, its grammar with the rarer words taken out, and the words around it."""
    said = [words_in(f"{sentence.lead} {sentence.text}") for sentence in sentences]
    rows = []
    for number, words in enumerate(said):
        shapes = [
            "^",
            *(word if word in common else word[-2:].upper() if word[-1] in "gdsy" else "_" for word in words),
        ]
        found = {"", f"length {min(len(words), 24) // 3}", *words, *(f"{word[:5]}~" for word in words if len(word) > 4)}
        found.update(map(" ".join, pairwise(["^", *words, "$"])))
        found.update(map("+".join, zip(shapes, shapes[1:], [*shapes[2:], "$"], strict=False)))
        found.update(f"<{word}" for at in {0, number - 1} if 0 <= at < number for word in said[at])
        found.update(f">{word}" for after in said[number + 1 : number + 2] for word in after)
        is_first = not number or sentences[number - 1].paragraph != sentences[number].paragraph
        found.add(f"first {is_first}")
        rows.append(sorted({zlib.crc32(name.encode(errors="replace")) % BUCKETS for name in found}))
    return rows


def words_in(text: str) -> list[str]:
    written = TOKEN.findall(re.sub("['’]", "", text.lower()))
    return ["0" if word[0].isdigit() else "`" if re.search(r"[`_./@]|^-", word) else word for word in written]


def windows(sentences: Sequence[Sentence], base: Embedder) -> Iterator[Window]:
    """Yields the message in pieces that the encoder reads at once. It has no words for other alphabets."""
    window, opening, before = Window([START], {}), list[int](), None
    for number, sentence in enumerate(sentences):
        if 2 * sum(letter > "\u036f" for letter in sentence.text) > len(sentence.text) / 2:
            continue
        is_new = before is None or before.paragraph != sentence.paragraph
        text = f"{sentence.lead if is_new else ''} {sentence.text}".encode(errors="replace").decode()
        ids = list(base.tokenizer.encode(text).ids)[1:-1][:WINDOW]
        opening = opening or ids[:OPENING]
        if window.spans and len(window.ids) + len(ids) > WINDOW:
            yield Window([*window.ids, END], window.spans)
            window = Window([START, *opening], {})
        window.ids += [BREAK] if is_new and before else []
        if ids:
            window.spans[number] = len(window.ids), len(window.ids) + len(ids)
        window.ids += ids
        before = sentence
    if window.spans:
        yield Window([*window.ids, END], window.spans)


def _odds(logits: Floats) -> Floats:
    return np.asarray((1 + np.tanh(logits / 2)) / 2, np.float32)


@cache
def _weights() -> dict[str, NDArray[np.float32]]:
    with np.load(WEIGHTS) as stored:
        return dict(stored)


@cache
def _encoder(base: Embedder) -> "Encoder":
    from workers.analyzers.builtin.encoder import Encoder  # loads onnx

    return Encoder(base, _weights())

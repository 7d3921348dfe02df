"""Sentences as unit vectors, from a small ONNX model. Every caller also works without one."""

import hashlib
import logging
import math
import os
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from memoryapp.search.embedding_files import RETRY_SECONDS, Unavailable, english_beside, fingerprint, is_paired, locate
from memoryapp.search.lexicon import is_english

logger = logging.getLogger(__name__)

Vectors = NDArray[np.float32]
OFF = "off"
ENGLISH_ID = "784f312125039ef4"  # the default model's fingerprint
MOST_TOKENS = 128
MOST_THREADS = 4
MOST_REMEMBERED = 20_000
# What a model makes of these tells how to read its similarities.
UNRELATED = ("The cat slept.", "Taxes are due in May.", "Restart the server.")
TRANSLATED = ("The dog is sleeping in the garden.", "狗在花园里睡觉。")
FEWER_TOKENS = 0.8  # a text is not English if a multilingual vocabulary spells it in less than this share of the tokens
LOOSE_LIKENESS = 0.05  # what a multilingual model sees in unrelated texts beyond what the English one does


class Embedder:
    """Embeds texts, safely across threads. A text's vector does not depend on what it is embedded with."""

    def __init__(self, name: str, tokenizer: Path, weights: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import; the runtime otherwise reports to its maker
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        self.name = name
        self.weights = weights  # the ONNX file
        self.id = fingerprint(weights)  # the same from the hub as from a folder
        recipe = Tokenizer.from_file(str(tokenizer))
        recipe.padding = None
        self.tokenizer = recipe.compile()  # it does not pad
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self.open_session = partial(
            onnxruntime.InferenceSession, sess_options=options, providers=["CPUExecutionProvider"]
        )
        self._session = self.open_session(weights)
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._output = self._session.get_outputs()[0].name
        samples = np.array([self._embed(text) for text in UNRELATED])
        self.dimensions = int(samples.shape[1])
        # The similarity of unrelated texts: near 0 for some models, and 0.7 for others.
        self.baseline = float((samples @ samples.T)[np.triu_indices(len(samples), 1)].mean())

    def __call__(self, texts: Sequence[str]) -> Vectors:
        # Side by side and not in one batch: an int8 model scales by the batch, and padding is wasted work.
        distinct = list(dict.fromkeys(texts))
        threads = min(MOST_THREADS, os.cpu_count() or 1, len(distinct) // 2)
        if threads > 1:
            with ThreadPoolExecutor(threads) as pool:
                made = dict(zip(distinct, pool.map(self._embed, distinct), strict=True))
        else:
            made = {text: self._embed(text) for text in distinct}
        return np.array([made[text] for text in texts], np.float32).reshape(len(texts), self.dimensions)

    @cached_property
    def is_multilingual(self) -> bool:
        """Whether it knows other languages. If not, any two texts in one look alike to it."""
        english, chinese = self(TRANSLATED)
        return float(english @ chinese) > (1 + self.baseline) / 2

    def closeness(self, rows: Vectors, vector: Vectors) -> Vectors:
        """Returns how near each row is to the vector: about 0 for unrelated texts, and 1 for the same."""
        return np.asarray((_dots(rows, vector) - self.baseline) / (1 - self.baseline), np.float32)

    def comparable(self, rows: Vectors) -> Vectors:
        """Returns unit rows whose products with each other are their cosines."""
        return rows

    def remembering(self) -> "Embedder":
        """Returns a copy that embeds each text once, and keeps none."""
        known: dict[bytes, Vectors] = {}

        def embed(text: str) -> Vectors:
            key = hashlib.sha256(text.encode(errors="replace")).digest()
            if (vector := known.get(key)) is None:
                if len(known) >= MOST_REMEMBERED:
                    known.clear()
                vector = known[key] = self._embed(text)
            return vector

        vars(twin := copy(self))["_embed"] = embed
        return twin

    def _embed(self, text: str) -> Vectors:
        ids = self._ids(text)
        row = np.array([ids if len(ids) <= MOST_TOKENS else [*ids[: MOST_TOKENS - 1], ids[-1]]], np.int64)
        feed = {"input_ids": row, "attention_mask": np.ones_like(row), "token_type_ids": np.zeros_like(row)}
        output = self._session.run([self._output], {name: feed[name] for name in self._inputs})[0][0]
        mean = output.mean(axis=0) if output.ndim == 2 else output
        return np.asarray(mean / (np.linalg.norm(mean) or 1), np.float32)

    def _ids(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text[: MOST_TOKENS * 8].encode(errors="replace").decode()).ids)


class Pair(Embedder):
    """The English model beside a multilingual one, which is much the weaker between two English texts.

    A vector is the English model's, zero for a text in another language, followed by the multilingual model's.
    """

    is_multilingual = True

    def __init__(self, english: Embedder, other: Embedder) -> None:
        self._english, self._other = english, other
        self.name, self.id = other.name, english.id[:8] + other.id[:8]
        self.dimensions = english.dimensions + other.dimensions

    def closeness(self, rows: Vectors, vector: Vectors) -> Vectors:
        (english, other), (asked, translated) = self._halves(rows), self._halves(vector[None])
        across = (self._other.closeness(other, translated[0]) - LOOSE_LIKENESS) / (1 - LOOSE_LIKENESS)
        return np.where(english.any(axis=1) & asked.any(), self._english.closeness(english, asked[0]), across)

    def comparable(self, rows: Vectors) -> Vectors:
        english, other = self._halves(rows)
        return np.hstack([english, other * ~english.any(axis=1, keepdims=True)])

    def _embed(self, text: str) -> Vectors:
        reads = is_english(text) and len(self._other._ids(text)) >= FEWER_TOKENS * len(self._english._ids(text))
        english = self._english._embed(text) if reads else np.zeros(self._english.dimensions, np.float32)
        return np.asarray(np.concatenate([english, self._other._embed(text)]) / math.sqrt(1 + reads), np.float32)

    def _halves(self, rows: Vectors) -> list[Vectors]:
        halves = np.hsplit(rows, [self._english.dimensions])
        return [half / np.sqrt(np.einsum("ij,ij->i", half, half)).clip(1e-9)[:, None] for half in halves]


def _dots(rows: Vectors, vector: Vectors) -> Vectors:
    return np.asarray(np.einsum("ij,j->i", rows, vector))  # not `@`, whose threads fight with the server's


@dataclass(frozen=True)
class _Attempt:
    model: Embedder | None = None
    problem: str = ""
    holds_until: float = math.inf


_attempts = {OFF: _Attempt(problem="Search is lexical only, since the embedding model is switched off.")}
_loading = threading.Lock()
_pair = cache(Pair)


def embedder() -> Embedder | None:
    """Returns the configured model; None if it is switched off or cannot be loaded."""
    name = settings.CONFIG.embedding_model
    model = _load(name).model
    if model and model.id != ENGLISH_ID and is_paired(name) and (english := english_embedder()):
        return _pair(english, model)
    return model


def english_embedder() -> Embedder | None:
    """Returns the default English model, whichever search uses; None if models are off or it cannot be had."""
    name = settings.CONFIG.embedding_model
    if name == OFF:
        return None
    if (model := _load(name).model) and model.id == ENGLISH_ID:
        return model
    source = english_beside(name)
    model = _load(source, "The built-in analyzer and judge go by words alone").model if source else None
    return model if model and model.id == ENGLISH_ID else None


def problem() -> str:
    """Says why there is no model, in a sentence for people; empty if there is one."""
    return _load(settings.CONFIG.embedding_model).problem


def _load(name: str, otherwise: str = "Search is lexical only") -> _Attempt:
    with _loading:
        if name not in _attempts or _attempts[name].holds_until < time.monotonic():
            _attempts[name] = _attempt(name, otherwise)
        return _attempts[name]


def _attempt(name: str, otherwise: str) -> _Attempt:
    try:
        return _Attempt(Embedder(name, *locate(name)))
    except Unavailable as error:
        reason = str(error)
    except Exception as error:  # the runtime and the tokenizer have no common error
        reason = f"its files cannot be used ({type(error).__name__}: {str(error).strip()[:200]})"
    said = f"{otherwise}, since the embedding model {name} cannot be loaded: {reason}."
    logger.warning("%s", said)
    return _Attempt(None, said, time.monotonic() + RETRY_SECONDS)

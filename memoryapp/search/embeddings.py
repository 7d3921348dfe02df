"""Sentences as unit vectors, from a small ONNX model. Every caller also works without one."""

import hashlib
import logging
import math
import os
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from pathlib import Path

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from memoryapp.search.embedding_files import RETRY_SECONDS, Unavailable, english_beside, locate

logger = logging.getLogger(__name__)

Vectors = NDArray[np.float32]
OFF = "off"
ENGLISH_ID = "784f312125039ef4"  # the default model's fingerprint
MOST_TOKENS = 128
MOST_THREADS = 4
# What a model makes of these tells how to read its similarities.
UNRELATED = ("The cat slept.", "Taxes are due in May.", "Restart the server.")
TRANSLATED = ("The dog is sleeping in the garden.", "狗在花园里睡觉。")


class Embedder:
    """Embeds texts, safely across threads. A text's vector does not depend on what it is embedded with."""

    def __init__(self, name: str, tokenizer: Path, weights: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import; the runtime otherwise reports to its maker
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        self.name = name
        self.weights = weights  # the ONNX file
        self.id = _fingerprint(weights)  # the same from the hub as from a folder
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

    def word_vectors(self, words: Sequence[str]) -> Vectors:
        """Returns each word's vector among the others, not normalised; zeros for a word that is not read."""
        first, last = self._ids("")
        pieces = [self._ids(word)[1:-1] for word in words]
        tokens = self._run([first, *chain.from_iterable(pieces), last])[1:-1]
        rows = np.zeros((len(words), self.dimensions), np.float32)
        for row, own in zip(rows, np.split(tokens, np.cumsum([*map(len, pieces)], dtype=int)), strict=False):
            row += own.sum(axis=0) / max(len(own), 1)
        return rows

    def _embed(self, text: str) -> Vectors:
        output = self._run(self._ids(text))
        mean = output.mean(axis=0) if output.ndim == 2 else output
        return np.asarray(mean / (np.linalg.norm(mean) or 1), np.float32)

    def _ids(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text[: MOST_TOKENS * 8].encode(errors="replace").decode()).ids)

    def _run(self, ids: list[int]) -> Vectors:
        row = np.array([ids if len(ids) <= MOST_TOKENS else [*ids[: MOST_TOKENS - 1], ids[-1]]], np.int64)
        feed = {"input_ids": row, "attention_mask": np.ones_like(row), "token_type_ids": np.zeros_like(row)}
        return np.asarray(self._session.run([self._output], {name: feed[name] for name in self._inputs})[0][0])


@dataclass(frozen=True)
class _Attempt:
    model: Embedder | None = None
    problem: str = ""
    holds_until: float = math.inf


_attempts = {OFF: _Attempt(problem="Search is lexical only, since the embedding model is switched off.")}
_loading = threading.Lock()


def embedder() -> Embedder | None:
    """Returns the configured model; None if it is switched off or cannot be loaded."""
    return _load(settings.CONFIG.embedding_model).model


def english_embedder() -> Embedder | None:
    """Returns the default English model, whichever search uses; None if models are off or it cannot be had."""
    name = settings.CONFIG.embedding_model
    if name == OFF:
        return None
    if (model := embedder()) and model.id == ENGLISH_ID:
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


def _fingerprint(weights: Path) -> str:
    """Hashes samples from across the file, since hashing all of it would slow every command."""
    size = weights.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with weights.open("rb") as file:
        for at in range(0, size, size // 64 + 1):
            file.seek(at)
            digest.update(file.read(4096))
    return digest.hexdigest()[:16]

"""The English embedding model, with the small changes to its weights that training made for one task."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx.numpy_helper import from_array, to_array

from memoryapp.search.embeddings import Embedder

Floats = NDArray[np.float32]


class Encoder:
    """Gives a vector for each token. `deltas` holds two thin matrices, NAME/down and NAME/up, for each one changed."""

    def __init__(self, base: Embedder, deltas: Mapping[str, NDArray[np.floating]]) -> None:
        model = onnx.load(base.weights)
        stored = {tensor.name: tensor for tensor in model.graph.initializer}
        for name, prefix in matrices(model):
            if f"{name}/up" in deltas:
                delta = deltas[f"{name}/down"].astype(np.float32) @ deltas[f"{name}/up"].astype(np.float32)
                _add(stored, prefix, delta)
        self._session = base.open_session(model.SerializeToString())

    def __call__(self, ids: Sequence[int]) -> Floats:
        """Reads one row of token ids."""
        row = np.array([ids], np.int64)
        feed = {"input_ids": row, "attention_mask": np.ones_like(row), "token_type_ids": np.zeros_like(row)}
        return np.asarray(self._session.run(None, feed)[0][0], np.float32)


def matrices(model: onnx.ModelProto) -> Iterator[tuple[str, str]]:
    """Yields each linear layer's name, and the prefix of the tensors that hold its weights."""
    for node in model.graph.node:
        if node.op_type == "MatMulInteger":
            yield ".".join(node.name.split("/")[1:-1]), node.input[1].removesuffix("_quantized")


def dequantized(stored: Mapping[str, onnx.TensorProto], prefix: str) -> Floats:
    steps, zero, scale = (to_array(stored[f"{prefix}_{part}"]) for part in ("quantized", "zero_point", "scale"))
    return np.asarray((steps.astype(np.float32) - zero) * scale, np.float32)


def _add(stored: Mapping[str, onnx.TensorProto], prefix: str, delta: Floats) -> None:
    weights = dequantized(stored, prefix) + delta
    scale = np.abs(weights).max(axis=0) / 64  # seven bits, since eight overflow on processors without VNNI
    parts = {"quantized": np.round(weights / scale).astype(np.int8), "scale": scale}
    for part, values in (parts | {"zero_point": np.zeros(len(scale), np.int8)}).items():
        stored[f"{prefix}_{part}"].CopyFrom(from_array(values, f"{prefix}_{part}"))

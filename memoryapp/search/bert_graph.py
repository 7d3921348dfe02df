"""Builds an int8 ONNX graph from a BERT encoder's safetensors, for a model whose publisher's files are those."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper
from safetensors import safe_open

RUNTIME = "com.microsoft"  # the domain of ONNX Runtime's own operators
SUPPORTED = {"model_type": "bert", "hidden_act": "gelu", "position_embedding_type": "absolute"}
ROWS_AT_ONCE = 20_000  # of the vocabulary, which is most of a multilingual model


def build_graph(config_file: Path, safetensors: Path) -> bytes:
    """Returns a graph from `input_ids`, one text without padding, to a vector for each token."""
    config = json.loads(config_file.read_text())
    for key, supported in SUPPORTED.items():
        if config.get(key, supported) != supported:
            raise ValueError(f"its {key} is {config[key]}, and only {supported} can be converted")
    with safe_open(safetensors, framework="numpy") as tensors:
        graph = _Graph(config, tensors)
        hidden = graph.embeddings("input_ids")
        for number in range(config["num_hidden_layers"]):
            hidden = graph.layer(hidden, f"encoder.layer.{number}")
    inputs = [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "tokens"])]
    outputs = [helper.make_tensor_value_info(hidden, TensorProto.FLOAT, [1, "tokens", config["hidden_size"]])]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "bert", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 20), helper.make_opsetid(RUNTIME, 1)],
        ir_version=9,
    )
    return bytes(model.SerializeToString())


class _Graph:
    """Collects nodes and constants. Each method returns the name of the value that it added."""

    def __init__(self, config: dict[str, Any], tensors: Any) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self._config, self._tensors = config, tensors

    def embeddings(self, ids: str) -> str:
        table = self._tensors.get_slice("embeddings.word_embeddings.weight")
        size = table.get_shape()[0]
        parts = [_quantized(table[at : min(at + ROWS_AT_ONCE, size)]) for at in range(0, size, ROWS_AT_ONCE)]
        rows, scales = (self._node("Gather", np.concatenate(column), ids) for column in zip(*parts, strict=True))
        words = self._node("Mul", self._node("Cast", rows, to=TensorProto.FLOAT), scales)
        places = self._weights("embeddings.position_embeddings.weight")
        places = places + self._weights("embeddings.token_type_embeddings.weight")[0]
        used = self._node("Slice", places, np.array([0], np.int64), self._node("Shape", ids, start=1))
        return self._normalized_sum(words, used, "embeddings")

    def layer(self, hidden: str, name: str) -> str:
        projected = [self._dense(hidden, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        heads = self._config["num_attention_heads"]
        attended = self._node("MultiHeadAttention", *projected, domain=RUNTIME, num_heads=heads)
        attended = self._dense(attended, f"{name}.attention.output.dense")
        hidden = self._normalized_sum(hidden, attended, f"{name}.attention.output")
        wide = self._node("Gelu", self._dense(hidden, f"{name}.intermediate.dense"))
        return self._normalized_sum(hidden, self._dense(wide, f"{name}.output.dense"), f"{name}.output")

    def _dense(self, value: str, name: str) -> str:
        rows, scales = _quantized(self._weights(f"{name}.weight"))
        # Unsigned, since a processor without VNNI saturates on products of unsigned and signed bytes.
        columns, zeros = (rows.T.astype(np.int16) + 128).astype(np.uint8), np.full(len(rows), 128, np.uint8)
        bias = self._weights(f"{name}.bias")
        return self._node("DynamicQuantizeMatMul", value, columns, scales[:, 0], zeros, bias, domain=RUNTIME)

    def _normalized_sum(self, first: str, second: str, name: str) -> str:
        scale, bias = (self._weights(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        total = self._node("Add", first, second)
        return self._node("LayerNormalization", total, scale, bias, epsilon=self._config["layer_norm_eps"])

    def _weights(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self._tensors.get_tensor(name), np.float32)

    def _node(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self.nodes.append(helper.make_node(operator, names, [output := f"value{len(self.nodes)}"], **attributes))
        return output

    def _constant(self, array: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(array, name := f"constant{len(self.constants)}"))
        return name


def _quantized(rows: NDArray[Any]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Returns the rows as bytes, and the scale of each."""
    scales = np.abs(rows).max(axis=1, keepdims=True).astype(np.float32).clip(1e-9) / np.float32(127)
    return np.rint(rows / scales).astype(np.int8), scales

"""The English embedding model in PyTorch, frozen but for a low-rank change (LoRA) to each linear layer."""

import random
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import onnx
import torch
from onnx.numpy_helper import to_array
from torch.nn import functional

from memoryapp.search.embeddings import Embedder
from workers.analyzers.builtin.encoder import dequantized, matrices

LAYERS, FIRST_TUNED, HEADS, RANK = 6, 1, 12, 12
BATCH, RATE, DROPOUT = 24, 7e-4, 0.05
Example = TypeVar("Example")


class Tuned:
    def __init__(self, base: Embedder) -> None:
        torch.manual_seed(0)
        torch.set_num_threads(1)  # so that the result does not depend on the machine
        model = onnx.load(base.weights)
        stored = {tensor.name: tensor for tensor in model.graph.initializer}
        tables = [(name, name) for name in (f"embeddings.{kind}_embeddings.weight" for kind in _TABLES)]
        self._fixed = {name: torch.tensor(to_array(tensor)) for name, tensor in stored.items()}
        self._fixed |= {name: torch.tensor(dequantized(stored, prefix)) for name, prefix in (*matrices(model), *tables)}
        self.learned: dict[str, Any] = {}  # a task adds its own last layer here
        for name, _ in matrices(model):
            if int(name.split(".")[2]) >= FIRST_TUNED:
                inputs, outputs = self._fixed[name].shape
                self.learned[f"{name}/down"] = torch.randn(inputs, RANK) / inputs**0.5
                self.learned[f"{name}/up"] = torch.zeros(RANK, outputs)

    def __call__(self, rows: Sequence[Sequence[int]]) -> Any:
        """Returns a vector for each token of each row, as `Encoder` does, with padding at the rows' ends."""
        ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], batch_first=True)
        places = torch.arange(ids.shape[1])
        types = torch.zeros_like(places)
        tables = (self._fixed[f"embeddings.{kind}_embeddings.weight"] for kind in _TABLES)
        states = self._norm(
            "embeddings", sum(table[at] for table, at in zip(tables, (ids, places, types), strict=True))
        )
        for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
            parts = (self._linear(f"{layer}.attention.self.{part}", states) for part in ("query", "key", "value"))
            heads = (part.unflatten(2, (HEADS, -1)).transpose(1, 2) for part in parts)
            seen = functional.scaled_dot_product_attention(*heads, (ids > 0)[:, None, None]).transpose(1, 2).flatten(2)
            states = self._joined(f"{layer}.attention.output", states, seen)
            wide = functional.gelu(self._linear(f"{layer}.intermediate.dense", states))
            states = self._joined(f"{layer}.output", states, wide)
        return states

    def fit(
        self, epochs: Sequence[Sequence[Example]], length: Callable[[Example], int], loss: Callable[..., Any]
    ) -> dict[str, Any]:
        """Lowers `loss(batch)` over each epoch's examples in turn, and returns what was learned, to be stored."""
        chance, batches = random.Random(0), list[Sequence[Example]]()
        for examples in epochs:
            ordered = sorted(examples, key=lambda example: length(example) + 8 * chance.random())  # little padding
            cut = [ordered[at : at + BATCH] for at in range(0, len(ordered), BATCH)]
            batches += chance.sample(cut, len(cut))
        learned = [tensor.requires_grad_() for tensor in self.learned.values()]
        optimizer = torch.optim.AdamW(learned, RATE)
        for step, batch in enumerate(batches):
            optimizer.param_groups[0]["lr"] = RATE * min((step + 1) / 50, 1 - step / len(batches))
            loss(batch).backward()
            torch.nn.utils.clip_grad_norm_(learned, 1)
            optimizer.step()
            optimizer.zero_grad()
        return {name: tensor.detach().half().numpy() for name, tensor in self.learned.items()}

    def _linear(self, name: str, inputs: Any) -> Any:
        outputs = functional.linear(inputs, self._fixed[name].T, self._fixed[f"{name}.bias"])
        if f"{name}/up" in self.learned:
            return outputs + inputs @ self.learned[f"{name}/down"] @ self.learned[f"{name}/up"]
        return outputs

    def _joined(self, name: str, states: Any, branch: Any) -> Any:
        added = functional.dropout(self._linear(f"{name}.dense", branch), DROPOUT, torch.is_grad_enabled())
        return self._norm(name, states + added)

    def _norm(self, name: str, states: Any) -> Any:
        weight, bias = (self._fixed[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(states, weight.shape, weight, bias, 1e-12)


_TABLES = ("word", "position", "token_type")

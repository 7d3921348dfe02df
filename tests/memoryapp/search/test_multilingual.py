"""The multilingual setting: its graph, built here from a tiny BERT, its pairing with English, and its suggestion."""

import hashlib
import json
import math

import numpy as np
import pytest
from django.urls import reverse
from safetensors.numpy import save_file

from memoryapp.access.permissions import OPERATOR
from memoryapp.recall import recall, suggestion
from memoryapp.search import embedding_files, embeddings
from memoryapp.search.embedding_files import CONFIG, ENGLISH, MULTILINGUAL, PINS, SAFETENSORS, TOKENIZER, Pin, locate
from memoryapp.search.embeddings import Embedder
from memoryapp.search.vectors import vectors_for
from tests.support.console_requests import signed_in
from tests.support.helpers import MODEL

WIDTH, HEADS, LAYERS = 32, 4, 2
PARTS = dict.fromkeys(("attention.self.query", "attention.self.key", "attention.self.value"), (WIDTH, WIDTH))
PARTS |= {"attention.output.dense": (WIDTH, WIDTH), "intermediate.dense": (64, WIDTH), "output.dense": (WIDTH, 64)}
SWEDISH = ("Vi kör alltid migreringarna på måndagar.", "Säkerhetskopiorna sparas i trettio dagar.")


@pytest.fixture
def tiny(embedder, tmp_path, monkeypatch):
    """A folder as a publisher has it, with random weights over the English model's vocabulary."""
    monkeypatch.setattr(embedding_files, "user_cache_path", lambda name: tmp_path)
    monkeypatch.setattr(embeddings, "_attempts", {})
    tables = {"word": 30522, "position": 128, "token_type": 2}
    shapes = {f"embeddings.{name}_embeddings.weight": (size, WIDTH) for name, size in tables.items()}
    norms = ["embeddings"]
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        shapes |= {f"{layer}.{part}.weight": shape for part, shape in PARTS.items()}
        shapes |= {f"{layer}.{part}.bias": shape[:1] for part, shape in PARTS.items()}
        norms += [f"{layer}.attention.output", f"{layer}.output"]
    shapes |= {f"{name}.LayerNorm.{part}": (WIDTH,) for name in norms for part in ("weight", "bias")}
    random = np.random.default_rng(0)
    tensors = {name: random.normal(name.endswith("Norm.weight"), 0.2, shape) for name, shape in shapes.items()}
    (folder := tmp_path / "tiny").mkdir()
    save_file({name: tensor.astype(np.float32) for name, tensor in tensors.items()}, folder / SAFETENSORS)
    config = {"hidden_size": WIDTH, "num_attention_heads": HEADS, "num_hidden_layers": LAYERS, "layer_norm_eps": 1e-12}
    (folder / CONFIG).write_text(json.dumps(config))
    (folder / TOKENIZER).write_bytes((MODEL / TOKENIZER).read_bytes())
    return folder, tensors


def bert(tensors, ids):
    """The same encoder in plain floating point."""

    def dense(value, name):
        return value @ tensors[f"{name}.weight"].T + tensors[f"{name}.bias"]

    def norm(value, name):
        value = (value - value.mean(1, keepdims=True)) / value.std(1, keepdims=True)
        return value * tensors[f"{name}.LayerNorm.weight"] + tensors[f"{name}.LayerNorm.bias"]

    words, places, types = (tensors[f"embeddings.{n}_embeddings.weight"] for n in ("word", "position", "token_type"))
    hidden = norm(words[ids] + places[: len(ids)] + types[0], "embeddings")
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        heads = (np.hsplit(dense(hidden, f"{layer}.attention.self.{n}"), HEADS) for n in ("query", "key", "value"))
        weighted = [(np.exp(q @ k.T / math.sqrt(WIDTH / HEADS)), v) for q, k, v in zip(*heads, strict=True)]
        attended = np.hstack([weights / weights.sum(1, keepdims=True) @ values for weights, values in weighted])
        hidden = norm(hidden + dense(attended, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        wide = dense(hidden, f"{layer}.intermediate.dense")
        wide *= (1 + np.vectorize(math.erf)(wide / math.sqrt(2))) / 2
        hidden = norm(hidden + dense(wide, f"{layer}.output.dense"), f"{layer}.output")
    return hidden.mean(0) / np.linalg.norm(hidden.mean(0))


def test_a_folder_of_safetensors_gives_berts_vectors_and_is_not_written_to(tiny):
    folder, tensors = tiny
    model = Embedder("tiny", *locate(str(folder)))
    for text in ("ok", "Backups are kept for 35 days.", "部署之前先运行测试"):
        assert model([text])[0] == pytest.approx(bert(tensors, list(model.tokenizer.encode(text).ids)), abs=0.015)
    assert {file.name for file in folder.iterdir()} == {TOKENIZER, CONFIG, SAFETENSORS}


def test_another_architecture_is_refused_by_name(tiny, configure):
    (tiny[0] / CONFIG).write_text('{"model_type": "t5"}')
    configure(embedding_model=str(tiny[0]))
    assert "its model_type is t5" in embeddings.problem()


def test_one_setting_fetches_and_builds_once_and_adds_the_english_model(tiny, hub, embedder, configure, monkeypatch):
    hub.files = {file.name: file.read_bytes() for file in tiny[0].iterdir()}
    digests = {file: hashlib.sha256(content).hexdigest() for file, content in hub.files.items()}
    monkeypatch.setitem(PINS, MULTILINGUAL, Pin("a" * 40, digests))
    hub.files["onnx/model_quantized.onnx"] = embedder.weights.read_bytes()
    configure(embedding_model="multilingual")
    assert embeddings.embedder().dimensions == embedder.dimensions + WIDTH
    assert embeddings.english_embedder().id == embedder.id
    hub.requests.clear()
    tokenizer, _ = locate("multilingual")
    assert hub.requests == []
    assert not tokenizer.with_name(SAFETENSORS).exists()


def test_english_is_ranked_and_compared_as_before_and_other_languages_by_the_other(tiny, memory, configure, embedder):
    texts = ("We chose Kafka over RabbitMQ.", "Priya is allergic to peanuts.", *SWEDISH)
    entries = memory.add_all(*texts)
    before = vectors_for(memory.store, entries[:2])
    (tiny[0] / "english").symlink_to(MODEL)
    configure(embedding_model=str(tiny[0]))
    after, other = vectors_for(memory.store, entries), Embedder("tiny", *locate(str(tiny[0])))
    assert after[0] @ after[1] == pytest.approx(before[0] @ before[1], abs=0.01)
    assert after[2] @ after[3] == pytest.approx(np.dot(*other(SWEDISH)), abs=0.01)
    pair, question = embeddings.embedder(), "Which message broker do we use?"
    for model, asked, rows in ((embedder, question, slice(2)), (other, SWEDISH[0], slice(4))):
        alone = model.closeness(model(texts), model([asked])[0])[rows]
        assert pair.closeness(pair(texts), pair([asked])[0])[rows] == pytest.approx(alone, rel=0.06, abs=0.06)
    assert texts[0] in memory.ask(question)


def test_status_and_the_console_suggest_it_once_entries_are_in_another_language(memory, cli, configure, hub):
    configure(embedding_model=ENGLISH)
    memory.add_all("My fiancée lives in Malmö.", "Run `pnpm vitest run`.", SWEDISH[0])
    assert cli("status", "--json").json["suggestion"] is None
    memory.add("Kopie zapasowe są trzymane przez miesiąc.")
    assert "Some entries here are not in English" in cli("status").out
    assert "&quot;multilingual&quot;" in signed_in(memory.store).get(reverse("memory", args=["default"])).text
    assert hub.requests == []
    configure(embedding_model="multilingual")
    assert suggestion(memory.store) == ""


def test_it_is_suggested_for_questions_though_they_are_not_logged(memory, configure):
    for question in ("Wo sind die Backups?", "备份在哪里？"):
        recall(memory.store, question, actor=OPERATOR)
    configure(embedding_model=ENGLISH)
    assert "Some questions here" in suggestion(memory.store)
    assert "The question is not in English" in suggestion(memory.store, "¿Dónde están las copias?")
    assert not memory.store.recalls.exclude(question="").exists()

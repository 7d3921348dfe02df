"""The embedding model comes from one revision, is checked, and is fetched without a token."""

import hashlib

import pytest

from memoryapp.search import embedding_files, embeddings
from memoryapp.search.embedding_files import ENGLISH, PINS, WEIGHTS, Unavailable, locate
from reviewapp.installation.config import Config
from tests.support.helpers import MODEL, ROOT
from tests.support.hub import FILES, NAME, REVISION


@pytest.mark.parametrize("name", [NAME, f"acme/other@{REVISION}"])
def test_only_the_pinned_revision_is_asked_for_and_no_token_is_sent(hub, name):
    assert [file.read_bytes() for file in locate(name)] == list(FILES.values())
    assert {(path.split("/")[4], token) for path, token in hub.requests} == {(REVISION, None)}
    hub.requests.clear()
    locate(name)
    assert hub.requests == []


def test_a_file_with_another_hash_is_neither_used_nor_kept(hub, tmp_path):
    hub.files[WEIGHTS[0]] = b"swapped"
    with pytest.raises(Unavailable, match="SHA-256"):
        locate(NAME)
    assert list(tmp_path.rglob("*.onnx")) == []


def test_a_copy_that_an_earlier_release_cached_is_checked_and_replaced(hub):
    _, weights = locate(NAME)
    (weights.parents[1] / embedding_files.CHECKED).unlink()
    weights.write_bytes(b"from another revision")
    assert locate(NAME)[1].read_bytes() == FILES[WEIGHTS[0]]


@pytest.mark.usefixtures("embedder")
def test_the_default_is_pinned_to_what_the_tests_run_on():
    pin = PINS[Config().embedding_model]
    assert {file: hashlib.sha256((MODEL / file).read_bytes()).hexdigest() for file in pin.sha256} == pin.sha256
    assert pin.revision in (ROOT / "Makefile").read_text()


def test_the_english_model_is_the_one_that_search_uses_and_is_off_with_it(embedder, configure):
    assert embeddings.english_embedder() is embedder
    assert embedder.weights == MODEL / WEIGHTS[0]
    configure(embedding_model="off")
    assert embeddings.english_embedder() is None


def test_the_english_model_is_downloaded_beside_another_from_the_hub(embedder, hub, configure, monkeypatch):
    monkeypatch.setattr(embeddings, "_attempts", {})
    hub.files = {file: (MODEL / file).read_bytes() for file in FILES}
    configure(embedding_model=NAME)
    assert embeddings.english_embedder().id == embedder.id
    assert any(ENGLISH in path for path, _ in hub.requests)


@pytest.mark.parametrize("exists", [True, False])
def test_whoever_names_a_folder_gets_no_download(embedder, hub, configure, tmp_path, exists):
    folder = tmp_path / "other"
    if exists:
        folder.mkdir()
    configure(embedding_model=str(folder))
    assert embeddings.english_embedder() is None
    folder.mkdir(exist_ok=True)
    (folder / "english").symlink_to(MODEL)
    assert embeddings.english_embedder().id == embedder.id
    assert hub.requests == []

"""The embedding model comes from one revision, is checked, and is fetched without a token."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from memoryapp.search import embedding_files, embeddings
from memoryapp.search.embedding_files import ENGLISH, PINS, TOKENIZER, WEIGHTS, Pin, Unavailable, locate
from reviewapp.installation.config import Config
from tests.support.helpers import MODEL, ROOT

NAME, REVISION = "acme/tiny", "a" * 40
FILES = {TOKENIZER: b"{}", WEIGHTS[0]: b"weights"}


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append((self.path, self.headers.get("Authorization")))
        content = self.server.files.get(self.path.split("/", 5)[-1])
        self.send_response(404 if content is None else 200)
        self.send_header("Content-Length", len(content or b""))
        self.send_header("X-Repo-Commit", REVISION)
        self.send_header("ETag", hashlib.sha256(content or b"").hexdigest())
        self.end_headers()
        return content or b""

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        hub.files, hub.requests, address = dict(FILES), [], f"http://127.0.0.1:{hub.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", address)
        monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)  # it is loaded too early here
        monkeypatch.setattr(embedding_files, "user_cache_path", lambda name: tmp_path)
        monkeypatch.setenv("HF_TOKEN", "hf_" + "x" * 34)
        digests = {file: hashlib.sha256(content).hexdigest() for file, content in FILES.items()}
        monkeypatch.setitem(PINS, NAME, Pin(REVISION, digests))
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        yield hub
        hub.shutdown()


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

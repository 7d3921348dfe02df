"""A stand-in for the Hugging Face hub, on loopback."""

import hashlib
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from memoryapp.search import embedding_files
from memoryapp.search.embedding_files import PINS, TOKENIZER, WEIGHTS, Pin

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


@contextmanager
def serving_models(monkeypatch, tmp_path):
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

"""Finds the embedding model's files: in a folder, in the user's cache, or else on the Hugging Face hub."""

import hashlib
import os
import re
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock
from platformdirs import user_cache_path

from memoryapp.core.errors import DreamdeskError

ENGLISH = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SHORT_NAMES = {"multilingual": MULTILINGUAL}
TOKENIZER, CONFIG, SAFETENSORS = "tokenizer.json", "config.json", "model.safetensors"
WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")  # the first found
HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(?:@[0-9a-f]{40})?")
CHECKED = "checked.txt"  # holds the revision, once the files have been found to be its own
ANSWER_SECONDS, DOWNLOAD_SECONDS, SAFETENSORS_SECONDS = 8, 300, 3600
RETRY_SECONDS = 600


@dataclass(frozen=True)
class Pin:
    revision: str
    sha256: dict[str, str]  # by file


PINS = {
    ENGLISH: Pin(
        "751bff37182d3f1213fa05d7196b954e230abad9",
        {
            TOKENIZER: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
            WEIGHTS[0]: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
        },
    ),
    MULTILINGUAL: Pin(
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        {
            TOKENIZER: "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
            CONFIG: "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e",
            SAFETENSORS: "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
        },
    ),
}


class Unavailable(DreamdeskError):
    """Its message is the reason, as a clause."""


def locate(name: str) -> tuple[Path, Path]:
    """Returns the tokenizer and the weights. A model that is in the cache is used without a word to the hub."""
    name = SHORT_NAMES.get(name, name)
    folder = Path(name).expanduser()
    if not folder.is_dir():
        if not HUB_NAME.fullmatch(name):
            raise Unavailable(f"it is neither a folder nor a name such as {ENGLISH}")
        folder = _cache_of(name)
        if not _is_ready(name, folder):
            _prepare(name, folder)
    if files := _files_in(folder):
        return files
    if all((folder / file).is_file() for file in (TOKENIZER, CONFIG, SAFETENSORS)):
        graph = _cache_of(f"built/{fingerprint(folder / SAFETENSORS)}") / WEIGHTS[0]  # the folder is not ours to write
        return folder / TOKENIZER, graph if graph.is_file() else _build(folder, graph)
    raise Unavailable(
        f"the folder must hold {TOKENIZER} and one of {', '.join(WEIGHTS)}, or {SAFETENSORS} with {CONFIG}"
    )


def is_paired(name: str) -> bool:
    """Tells whether search is to use the English model beside this one."""
    return SHORT_NAMES.get(name, name) == MULTILINGUAL or _files_in(Path(name).expanduser() / "english") is not None


def english_beside(name: str) -> str | None:
    """Says where the English model is to be had while search uses another.

    Whoever named a folder asked for no download, so it must then be in that folder's `english`, or in the cache.
    """
    name = SHORT_NAMES.get(name, name)
    folder = Path(name).expanduser()
    if _files_in(folder / "english"):
        return str(folder / "english")
    may_download = not folder.is_dir() and HUB_NAME.fullmatch(name)
    return ENGLISH if may_download or _is_ready(ENGLISH, _cache_of(ENGLISH)) else None


def fingerprint(weights: Path) -> str:
    """Hashes samples from across the file, since hashing all of it would slow every command."""
    size = weights.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with weights.open("rb") as file:
        for at in range(0, size, size // 64 + 1):
            file.seek(at)
            digest.update(file.read(4096))
    return digest.hexdigest()[:16]


def _cache_of(name: str) -> Path:
    return user_cache_path("dreamdesk") / "models" / name.replace("/", "--")


def _files_in(folder: Path) -> tuple[Path, Path] | None:
    weights = next((folder / file for file in WEIGHTS if (folder / file).is_file()), None)
    return (folder / TOKENIZER, weights) if weights and (folder / TOKENIZER).is_file() else None


def _is_ready(name: str, folder: Path) -> bool:
    """Tells whether the cache has the model, ready to run."""
    pin, checked = PINS.get(name), folder / CHECKED
    if not _files_in(folder):
        return False
    if pin is None or (checked.is_file() and checked.read_text() == pin.revision):
        return True
    if SAFETENSORS in pin.sha256 or not _has_files(pin, folder):
        return False
    with suppress(OSError):  # a read-only cache is hashed each time
        checked.write_text(pin.revision)
    return True


def _has_files(pin: Pin, folder: Path) -> bool:
    """Hashes the pinned files, and deletes any that differs."""
    wrong = [file for file, digest in pin.sha256.items() if _sha256(folder / file) != digest]
    for file in wrong:
        (folder / file).unlink(missing_ok=True)
    return not wrong


def _prepare(name: str, folder: Path) -> None:
    """Downloads the model, and builds its graph if need be. Other processes wait for that, and do not repeat it."""
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "preparing.lock"):
        if _is_ready(name, folder):
            return
        (folder / CHECKED).unlink(missing_ok=True)
        _download(name, folder)
        if pin := PINS.get(name):
            if SAFETENSORS in pin.sha256:
                _build(folder, folder / WEIGHTS[0])
                (folder / SAFETENSORS).unlink()
            (folder / CHECKED).write_text(pin.revision)


def _build(folder: Path, graph: Path) -> Path:
    from memoryapp.search.bert_graph import build_graph  # loads onnx

    graph.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=graph.parent) as scratch:
        (whole := Path(scratch, graph.name)).write_bytes(build_graph(folder / CONFIG, folder / SAFETENSORS))
        return whole.replace(graph)


def _sha256(file: Path) -> str:
    if not file.is_file():
        return ""
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _download(name: str, folder: Path) -> None:
    # A failure is noted on disk, or a machine that is offline would wait again in every command.
    failure = folder / "failed.txt"
    if failure.is_file() and 0 <= time.time() - failure.stat().st_mtime < RETRY_SECONDS:
        raise Unavailable(f"{failure.read_text()}; to try again at once, delete {failure}")
    try:
        _fetch(name, folder)
        if name in PINS and not _has_files(PINS[name], folder):
            raise Unavailable("the hub sent files with another SHA-256 than this release expects")
    except Unavailable as error:
        failure.write_text(str(error))
        raise
    failure.unlink(missing_ok=True)


def _fetch(name: str, folder: Path) -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    repository, _, commit = name.partition("@")
    pin = PINS.get(name)
    revision = pin.revision if pin else commit or None
    patience = SAFETENSORS_SECONDS if pin and SAFETENSORS in pin.sha256 else DOWNLOAD_SECONDS
    answered = threading.Event()
    done: Future[None] = Future()

    def fetch() -> None:
        try:
            # No token: the user's own was saved for other programs, and a public model needs none.
            url = hf_hub_url(repository, TOKENIZER, revision=revision)
            found = get_hf_file_metadata(url, token=False, timeout=ANSWER_SECONDS)
            answered.set()
            download = partial(
                hf_hub_download, repository, revision=revision or found.commit_hash, token=False, local_dir=folder
            )
            for file in pin.sha256 if pin else [TOKENIZER]:
                download(file)
            if pin:
                return done.set_result(None)
            for file in WEIGHTS:
                try:
                    download(file)
                    return done.set_result(None)
                except Exception as error:
                    if _status(error) not in (403, 404) and not isinstance(error, FileNotFoundError):
                        raise
            raise Unavailable("the hub has no ONNX weights for it")
        except Exception as error:
            done.set_exception(error)
        finally:
            answered.set()

    # In a thread that can be left behind, since the client's own retries and timeouts add up to minutes.
    threading.Thread(target=fetch, daemon=True).start()
    try:
        done.result(patience if answered.wait(ANSWER_SECONDS) else 0)
    except Unavailable:
        raise
    except Exception as error:
        if status := _status(error):
            raise Unavailable(f"the hub answered {status} for it") from None
        raise Unavailable(f"it is not in the cache, and the download failed with {type(error).__name__}") from None


def _status(error: Exception) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)

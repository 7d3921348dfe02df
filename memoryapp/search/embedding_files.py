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

from platformdirs import user_cache_path

from memoryapp.core.errors import DreamdeskError

ENGLISH = "Xenova/all-MiniLM-L6-v2"
TOKENIZER = "tokenizer.json"
WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")  # the first found
HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(?:@[0-9a-f]{40})?")
CHECKED = "checked.txt"  # holds the revision, once the files have been found to be its own
ANSWER_SECONDS, DOWNLOAD_SECONDS = 8, 300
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
    )
}


class Unavailable(DreamdeskError):
    """Its message is the reason, as a clause."""


def locate(name: str) -> tuple[Path, Path]:
    """Returns the tokenizer and the weights. A model that is in the cache is used without a word to the hub."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        if not HUB_NAME.fullmatch(name):
            raise Unavailable(f"it is neither a folder nor a name such as {ENGLISH}")
        folder = _cache_of(name)
        if not _is_whole(name, folder):
            _download(name, folder)
    if files := _files_in(folder):
        return files
    raise Unavailable(f"the folder must hold {TOKENIZER} and one of {', '.join(WEIGHTS)}")


def english_beside(name: str) -> str | None:
    """Says where the English model is to be had while search uses another.

    Whoever named a folder asked for no download, so it must then be in that folder's `english`, or in the cache.
    """
    folder = Path(name).expanduser()
    if _files_in(folder / "english"):
        return str(folder / "english")
    may_download = not folder.is_dir() and HUB_NAME.fullmatch(name)
    return ENGLISH if may_download or _is_whole(ENGLISH, _cache_of(ENGLISH)) else None


def _cache_of(name: str) -> Path:
    return user_cache_path("dreamdesk") / "models" / name.replace("/", "--")


def _files_in(folder: Path) -> tuple[Path, Path] | None:
    weights = next((folder / file for file in WEIGHTS if (folder / file).is_file()), None)
    return (folder / TOKENIZER, weights) if weights and (folder / TOKENIZER).is_file() else None


def _is_whole(name: str, folder: Path) -> bool:
    """Tells whether the cache has the model. A pinned one is hashed once, and a file that differs is deleted."""
    pin, checked = PINS.get(name), folder / CHECKED
    if pin is None:
        return bool(_files_in(folder))
    if all((folder / file).is_file() for file in (*pin.sha256, CHECKED)) and checked.read_text() == pin.revision:
        return True
    wrong = [file for file, digest in pin.sha256.items() if _sha256(folder / file) != digest]
    if wrong:
        for file in (CHECKED, *wrong):
            (folder / file).unlink(missing_ok=True)
    else:
        with suppress(OSError):  # a read-only cache is hashed each time
            checked.write_text(pin.revision)
    return not wrong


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
    folder.mkdir(parents=True, exist_ok=True)
    try:
        _fetch(name, folder)
        if not _is_whole(name, folder):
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
    revision = PINS[name].revision if name in PINS else commit or None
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
            download(TOKENIZER)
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
        done.result(DOWNLOAD_SECONDS if answered.wait(ANSWER_SECONDS) else 0)
    except Unavailable:
        raise
    except Exception as error:
        if status := _status(error):
            raise Unavailable(f"the hub answered {status} for it") from None
        raise Unavailable(f"it is not in the cache, and the download failed with {type(error).__name__}") from None


def _status(error: Exception) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)

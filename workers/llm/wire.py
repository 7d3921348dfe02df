"""What the providers' clients have in common: one request, its answer, and the ways in which it fails."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from enum import StrEnum
from typing import Any

from reviewapp.spending.prices import Usage

NO_KEY = "none"  # given no key, an SDK would look for the user's own
TIMEOUTS_IN_ALL = 10  # a reply that never falls silent is still cut off after this many time-outs' length
CONTEXT_WORDS = ("too long", "context length", "context size", "context window", "context_length", "maximum context")


class Ending(StrEnum):
    """How a request ended. The ledger stores these."""

    ANSWERED = "answered"
    INVALID = "invalid"
    TRUNCATED = "truncated"
    TOO_LONG = "too_long"
    REFUSED = "refused"
    REJECTED = "rejected"
    DENIED = "denied"
    NOT_FOUND = "not_found"
    BUSY = "busy"
    TIMED_OUT = "timed_out"
    UNREACHABLE = "unreachable"
    CUT_OFF = "cut_off"


@dataclass(frozen=True)
class Request:
    model: str
    instructions: str  # the same for many requests, and so cached
    data: str
    schema: dict[str, Any]
    reply_tokens: int

    @property
    def size(self) -> int:
        """The request's bytes, which is the most tokens that it can have."""
        return len(f"{self.instructions}{self.data}{self.schema}".encode(errors="replace"))


@dataclass
class Answer:
    """A provider's response, filled in as it streams, so that one which breaks off is still paid for."""

    ending: Ending = Ending.CUT_OFF
    parts: list[str] = field(default_factory=list)
    usage: Usage | None = None
    status: int = 0
    detail: str = ""  # the provider's own words on an error
    retry_after: float | None = None

    @property
    def text(self) -> str:
        return "".join(self.parts)

    def take_error(self, status: int, headers: Mapping[str, str], body: object) -> None:
        """Sets the ending from an error response. An error inside a stream comes with status 200."""
        while isinstance(body, dict):
            body = body.get("error") or body.get("message") or body.get("detail") or ""
        self.status, self.detail, self.retry_after = status, str(body or ""), _retry_after(headers)
        if status == 413 or (status != 429 and any(words in self.detail.lower() for words in CONTEXT_WORDS)):
            self.ending = Ending.TOO_LONG
        elif status in (200, 408, 409, 429) or status >= 500:
            self.ending = Ending.BUSY
        else:
            known = {401: Ending.DENIED, 402: Ending.DENIED, 403: Ending.DENIED, 404: Ending.NOT_FOUND}
            self.ending = known.get(status, Ending.REJECTED)


def ambient_headers(variable: str) -> list[str]:
    """Those that an SDK would add from the environment. They were set for another program, and may hold its key."""
    return [line.partition(":")[0].strip() for line in os.environ.get(variable, "").split("\n") if ":" in line]


@contextmanager
def deadline(seconds: float, close: Callable[[], None], answer: Answer) -> Iterator[None]:
    """Cuts off a stream that lasts too long. The SDKs time each read alone, which keep-alives would defeat."""
    passed = threading.Event()

    def cut_off() -> None:
        passed.set()
        close()

    timer = threading.Timer(seconds * TIMEOUTS_IN_ALL, cut_off)
    timer.daemon = True
    timer.start()
    try:
        yield
    except Exception:  # what a read from a closed stream raises depends on where it had got to
        if not passed.is_set():
            raise
    finally:
        timer.cancel()
    if passed.is_set():
        answer.ending = Ending.TIMED_OUT


def _retry_after(headers: Mapping[str, str]) -> float | None:
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return None

"""What the providers' clients have in common: one request, its answer, and the ways in which it fails."""

import os
import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from enum import StrEnum
from typing import Any

from reviewapp.spending import night_caps
from reviewapp.spending.prices import Usage

NO_KEY = "none"  # given no key, an SDK would look for the user's own
TIMEOUTS_IN_ALL = 10  # a reply that never falls silent is still cut off after this many time-outs' length
CONTEXT_WORDS = (
    *("too long", "context length", "context size", "context window", "context_length", "maximum context"),
    *("maximum model length", "max_model_len", "max_tokens must be at least 1"),  # vLLM's
)
# An account that has spent what it may: how Anthropic's 400 opens, and the codes of its 429 and of OpenAI's.
LIMIT_OPENINGS = ("you have reached your specified", "your credit balance is too low")
LIMIT_CODES = re.compile(r"spend_limit_(reached|exceeded)|usage_limit_exceeded|insufficient_quota|balance_exhausted")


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
    LIMITED = night_caps.LIMITED
    NO_WORKSPACE = "no_workspace"
    # These three are a program's.
    USED_TOOL = "used_tool"
    SIGNED_OUT = "signed_out"
    BROKEN = "broken"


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
        has_limit_code = status in (200, 429) and LIMIT_CODES.search(str(body))
        while isinstance(body, dict):
            body = body.get("error") or body.get("message") or body.get("detail") or ""
        self.status, self.detail, self.retry_after = status, str(body or ""), _retry_after(headers)
        said = self.detail.lower()
        if status == 402 or has_limit_code or said.startswith(LIMIT_OPENINGS):
            self.ending = Ending.LIMITED
        elif status == 400 and "anthropic-workspace-id" in said:
            self.ending = Ending.NO_WORKSPACE
        elif status == 413 or (status != 429 and any(words in said for words in CONTEXT_WORDS)):
            self.ending = Ending.TOO_LONG
        elif status in (200, 408, 409, 429) or status >= 500:
            self.ending = Ending.BUSY
        else:
            known = {401: Ending.DENIED, 403: Ending.DENIED, 404: Ending.NOT_FOUND}
            self.ending = known.get(status, Ending.REJECTED)

    def take_programs_error(self, status: int, said: str) -> None:
        """Sets the ending from a failure that a program reports. The status is 0 if it names none."""
        had_begun = self.status == 200
        self.take_error(status, {}, said)
        if self.ending != Ending.TOO_LONG:
            known = {0: Ending.CUT_OFF, 401: Ending.SIGNED_OUT, 429: Ending.LIMITED}
            self.ending = known.get(status, self.ending)
        if had_begun and not status:
            self.status = 200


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

"""Keys known by their prefix, with or without context or a valid checksum."""

import re
import string
from collections.abc import Iterator

from memoryapp.redaction.spans import Batch, Span, shape_table
from memoryapp.redaction.values import is_random

_PROVIDERS = [
    ("anthropic", r"sk-ant-[\w-]{20,}"),
    ("aws", r"A(?:KIA|SIA|BIA|CCA)[A-Z\d]{16}(?![A-Za-z\d])"),
    ("dreamdesk", r"ddsk_[\w-]{30,}"),
    ("github", r"gh[pousr]_[A-Za-z\d]{20,}"),
    ("github", r"github_pat_\w{20,}"),
    ("gitlab", r"gl(?:pat|rt|dt|ptt|cbt)-[\w-]{20,}(?:\.\w\w\.\w{9})?"),
    ("google", r"AIza[\w-]{30,}"),
    ("google", r"GOCSPX-[\w-]{20,}"),
    ("google", r"ya29\.[\w.-]{20,}"),
    ("groq", r"gsk_[A-Za-z\d]{30,}"),
    ("huggingface", r"hf_[A-Za-z\d]{30,}"),
    ("jwt", r"eyJ[\w-]{8,}+(?:\.[\w-]*+={0,2}){0,3}\.[\w-]++"),
    ("", r"eyJ[\w-]++"),  # Steps past what only began like a JWT, so that it is read once.
    ("npm", r"npm_[A-Za-z\d]{30,}"),
    ("pypi", r"pypi-AgE[\w-]{20,}"),
    ("slack", r"x(?:ox[a-z]|app)-\d[A-Za-z\d-]{15,}"),
    ("stripe", r"sk_(?:live|test)_[A-Za-z\d]{16,}"),
    ("stripe", r"rk_(?:live|test)_[A-Za-z\d]{16,}"),
    ("stripe", r"whsec_[A-Za-z\d]{16,}"),
    ("vault", r"hv[sb]\.[\w-]{20,}"),
    ("key", r"sk-[\w-]{20,}"),
    ("key", r"xai-[\w-]{20,}"),
]
# The word boundary is checked after the first letter, which lets the search skip ahead to those letters.
_BOUNDARY = r"(?:(?<![A-Za-z\d].)|(?<=\\[nrt].)|(?<=%[\dA-F]{2}.))"
_PROVIDER = re.compile("|".join(f"{pattern[0]}{_BOUNDARY}{pattern[1:]}()" for _, pattern in _PROVIDERS), re.ASCII)
_KEY_CHARACTERS = shape_table({"a": string.ascii_letters + string.digits + "_.=-"})


def provider_keys(batch: Batch, narrow: bytes) -> Iterator[tuple[int, Span]]:
    """Yields the keys with a known prefix. Only long runs of the characters that keys are made of are searched."""
    shape, high = narrow.translate(_KEY_CHARACTERS) + b" ", 0
    while (low := shape.find(b"a" * 20, high)) >= 0:
        high = shape.find(b" ", low)
        for match in _PROVIDER.finditer(batch.joined, low, high):
            kind = _PROVIDERS[(match.lastindex or 0) - 1][0]
            if kind and _is_key(match[0], kind):
                number, start = batch.locate(match.start())
                yield number, Span(start, start + len(match[0]), kind)


def _is_key(value: str, kind: str) -> bool:
    if kind == "key":  # "sk-" also starts ordinary names.
        return is_random(value) or bool(re.search(r"[A-Za-z\d]{20}", value) and re.search(r"\d", value))
    return not re.search(r"x{8}|X{8}|your[_-]|YOUR[_-]", value)

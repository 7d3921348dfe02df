"""Bytes to text with \\n line ends. A byte-order mark names the encoding, and without one it is UTF-8."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import IO

from memoryapp.core.errors import BadFile
from memoryapp.core.text import has_surrogates
from memoryapp.readers.contract import Binary, UnknownFormat

CHUNK_BYTES = 1 << 20
SAMPLE_BYTES = 8192
HOLE = "\0" * 512  # a crash or an unfinished download leaves whole blocks of zeros
MARKS = {  # UTF-32's begins with UTF-16's, so it is tried first
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
CONTROL = re.compile(b"[\x00-\x06\x0e-\x19\x1c-\x1f]")
BAD_BYTE = re.compile("[\udc80-\udcff]")
SAVE_AS_UTF8 = "save the file as UTF-8 (in an editor: Save As, then Encoding)"


def read_text(stream: IO[bytes]) -> str:
    """Returns the whole of a file, which must be sound."""
    text = "".join(decode(stream))
    check_sound(text)
    return text


def decode(stream: IO[bytes]) -> Iterator[str]:
    """Yields the text a chunk at a time, damage and all, so that a log can be read around it.

    Bytes that are no UTF-8 come as lone surrogates: pass whatever is kept to `check_bytes`.
    """
    data = stream.read(CHUNK_BYTES)
    encoding = next((name for mark, name in MARKS.items() if data.startswith(mark)), "utf-8")
    if encoding == "utf-8":
        _refuse_binary(data)
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)("surrogateescape"), translate=True)
    try:
        while data:
            yield decoder.decode(data)
            data = stream.read(CHUNK_BYTES)
        yield decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        raise BadFile(f"not valid {encoding.upper()}, which its byte-order mark names; {SAVE_AS_UTF8}") from None


def check_sound(text: str) -> None:
    if (hole := find_hole(text)) is not None:
        raise BadFile(f"line {line_at(text, hole)}: a stretch of the file is zeroed out; export or copy it again")
    check_bytes(text)


def check_bytes(text: str, first_line: int = 1) -> None:
    if has_surrogates(text) and (bad := BAD_BYTE.search(text)):
        raise BadFile(f"line {first_line - 1 + line_at(text, bad.start())}: not valid UTF-8; {SAVE_AS_UTF8}")


def find_hole(text: str) -> int | None:
    """Finds where zeros begin to stand for lost text: a whole block of them, or any at the end."""
    if HOLE in text:
        return text.index(HOLE)
    return len(text.rstrip("\0")) if text.endswith("\0") else None


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _refuse_binary(head: bytes) -> None:
    sample = (re.sub(b"\0{%d,}" % len(HOLE), b"", head) if b"\0" in head else head)[:SAMPLE_BYTES]
    if re.match(rb'\s*(\[\s*)?\{\s*"', sample):
        return
    if sample.startswith(b"\x1f\x8b"):
        raise UnknownFormat("a gzip file; unpack it first")
    controls = len(CONTROL.findall(re.sub(rb"\0{8,}+\Z", b"", sample)))  # a zeroed tail is damage
    if sample.startswith(b"%PDF-") or controls > len(sample) / 50 or (head and not sample.strip(b"\0")):
        raise Binary("a binary file; if it holds text, save it as UTF-8")

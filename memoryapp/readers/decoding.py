"""Bytes to text with \\n line ends, a chunk at a time."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import IO

from memoryapp.errors import BadFile
from memoryapp.readers.contract import UnknownFormat

CHUNK_BYTES = 1 << 20
SAMPLE_BYTES = 8192
LOST_BYTES = 512  # a crash or an unfinished download leaves whole blocks of zeros
MARKS = {  # UTF-32's begins with UTF-16's, so it is tried first
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
CONTROL = re.compile("[\x00-\x06\x0e-\x19\x1c-\x1f]")


def decode(stream: IO[bytes]) -> Iterator[str]:
    """A character that is cut off by the end of the file is dropped: its line is still being written."""
    data = stream.read(CHUNK_BYTES)
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(_encoding(data))(), translate=True)
    line = 1
    while data:
        try:
            text = decoder.decode(data)
        except UnicodeDecodeError as error:
            line += error.object.count(b"\n", 0, error.start)
            raise BadFile(f"line {line}: not valid {error.encoding.upper()}; save the file as UTF-8") from None
        if (hole := text.find("\0" * LOST_BYTES)) >= 0:
            line += text.count("\n", 0, hole)
            raise BadFile(f"line {line}: a stretch of the file is zeroed out; export or copy it again")
        line += text.count("\n")
        yield text
        data = stream.read(CHUNK_BYTES)


def _encoding(head: bytes) -> str:
    for mark, encoding in MARKS.items():
        if head.startswith(mark):
            return encoding
    sample = (re.sub(b"\0{%d,}" % LOST_BYTES, b"", head) if b"\0" in head else head)[:SAMPLE_BYTES]
    if b"\0" in sample:
        for encoding in ("utf-16-le", "utf-16-be"):
            if _is_plausible(sample.decode(encoding, "replace")[:-1]):
                return encoding
    if re.match(rb'\s*(\[\s*)?\{\s*"', sample):
        return "utf-8"  # JSON has no other, and bad bytes in it are damage
    if sample.startswith(b"\x1f\x8b"):
        raise UnknownFormat("a gzip file; unpack it first")
    is_binary = sample.startswith(b"%PDF-") or len(CONTROL.findall(sample.decode("latin-1"))) > len(sample) / 50
    if is_binary or (head and not sample):
        raise UnknownFormat("a binary file, not a transcript or a text document")
    return "cp1252" if _is_western(head) else "utf-8"


def _is_plausible(text: str) -> bool:
    """UTF-16 read in the wrong byte order, or a binary file, has no spaces or line ends to speak of."""
    breaks = sum(map(text.count, ' \n"'))
    return breaks > len(text) / 200 and not CONTROL.search(text) and "\ufffd" not in text


def _is_western(head: bytes) -> bool:
    """Notepad's old default: no UTF-8 at all, and accents standing among plain letters."""
    as_utf8 = codecs.getincrementaldecoder("utf-8")("replace").decode(head)
    return "\ufffd" in as_utf8 and as_utf8.replace("\ufffd", "").isascii() and not re.search(rb"[\x80-\xff]{4}", head)

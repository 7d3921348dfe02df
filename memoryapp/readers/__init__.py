"""Turns a file of any known format into transcripts. docs/formats.md describes the formats and the limits.

`archive` opens zips, `decoding` turns bytes into text, and `detection` picks a reader from `formats/registry.py`, which
is where a new format goes. The other modules are what the formats share.
"""

import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from memoryapp.core.errors import BadFile
from memoryapp.core.transcripts import Transcript
from memoryapp.readers import limits
from memoryapp.readers.archive import Unpacker
from memoryapp.readers.contract import Skip
from memoryapp.readers.origins import Origin


def read(
    stream: BinaryIO, name: str, skips: list[Skip] | None = None, path: Path | None = None, beside: Iterable[str] = ()
) -> Iterator[Transcript]:
    """Yields the conversations in a seekable stream, one at a time. The format is found from the content.

    What is passed over is added to `skips`, which is complete once the last conversation is taken. `path` is where
    the file lies, if it is on this disk: the files around it can show that no person wrote it. For an upload,
    `name` may have folders, and `beside` has the paths of such files.

    Raises BadFile, possibly after yielding, and then nothing from the file should be kept.
    """
    try:
        limits.check(stream.seek(0, io.SEEK_END), limits.FILE_BYTES, "bytes in a file")
        stream.seek(0)
        yield from Unpacker([] if skips is None else skips).read(stream, Origin.of(name, path, beside))
    except OSError as error:
        raise BadFile(f"the file cannot be read ({error.strerror or 'input/output error'})") from None
    except RecursionError:
        raise BadFile("the content is nested too deeply") from None

"""Zips: the downloads of ChatGPT and Claude.ai, and any zip of transcripts. Nothing is unpacked to disk."""

import zipfile
import zlib
from collections.abc import Iterator
from typing import IO

from memoryapp.core.errors import BadFile
from memoryapp.core.transcripts import Transcript
from memoryapp.readers import limits
from memoryapp.readers.contract import Skip, UnknownFormat, located
from memoryapp.readers.detection import read_file
from memoryapp.readers.origins import Origin, as_path, listing

OFFICE_FILES = {"[Content_Types].xml", "mimetype"}
CLUTTER = {"__MACOSX", ".git", "node_modules"}
LARGEST_HELD = 100_000_000  # bytes of a member that is read whole before any of it is passed on
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, OverflowError, ValueError)


class Unpacker:
    """Reads a file, zipped or not. The limits hold for all the zips within it together."""

    def __init__(self, skips: list[Skip]) -> None:
        self.skips = skips
        self.members = 0
        self.packed = 0
        self.expanded = 0

    def read(self, stream: IO[bytes], origin: Origin, depth: int = 0) -> Iterator[Transcript]:
        if origin.is_attachment:
            raise UnknownFormat("an attachment from a ChatGPT export, which anyone could have written")
        is_zip = stream.read(4) in (b"PK\x03\x04", b"PK\x05\x06")
        stream.seek(0)
        return self._read_zip(stream, depth + 1) if is_zip else read_file(stream, origin, self.skips)

    def _read_zip(self, stream: IO[bytes], depth: int) -> Iterator[Transcript]:
        limits.check(depth, limits.ZIP_DEPTH, "zips inside one another")
        try:
            archive = zipfile.ZipFile(stream)
        except DAMAGE:
            raise BadFile("the zip is cut short or damaged; download it again") from None
        with archive:
            members = self._choose(archive.infolist())
            holds = listing(member.filename for member in members)
            # An export is one download: a stray file's fault must not keep its conversations out.
            is_export = any(Origin(as_path(member.filename)).is_conversations for member in members)
            unknown = 0
            for member in members:
                origin, known = Origin(as_path(member.filename), holds), len(self.skips)
                found = self._read_member(archive, member, origin, depth)
                # What has been passed on cannot be taken back, so a fault in a streamed member fails the whole zip.
                is_held = is_export and not origin.is_conversations and member.file_size <= LARGEST_HELD
                try:
                    yield from list(found) if is_held else found
                except BadFile as error:
                    is_error = origin.is_conversations or not isinstance(error, UnknownFormat)
                    if is_error and not is_held:
                        raise BadFile(str(error)) from None
                    unknown += 1
                    self.skips[known:] = [Skip(str(error), is_error)]
            if unknown == len(members):
                raise UnknownFormat("a zip with no transcript or text document in it")

    def _choose(self, listed: list[zipfile.ZipInfo]) -> list[zipfile.ZipInfo]:
        self.members += len(listed)
        limits.check(self.members, limits.ZIP_MEMBERS, "files in a zip")
        if any(member.filename in OFFICE_FILES for member in listed):
            raise UnknownFormat("an office document; save it as plain text or Markdown")
        members = [m for m in listed if not m.filename.endswith("/") and CLUTTER.isdisjoint(as_path(m.filename).parts)]
        for member in members:
            self.expanded += member.file_size  # zipfile never returns more than the size that is declared
            self.packed += member.compress_size
            with located(_place(member)):
                self._check(member)
        # By name, a session comes before the folder of its subagents.
        return sorted(members, key=lambda member: member.filename)

    def _check(self, member: zipfile.ZipInfo) -> None:
        limits.check(self.expanded, limits.FILE_BYTES, "bytes unpacked from a zip")
        if self.expanded > limits.ZIP_RATIO_FROM_BYTES:
            limits.check(self.expanded // max(self.packed, 1), limits.ZIP_RATIO, "times its packed size")
        if member.flag_bits & 1:
            raise BadFile("it is encrypted; unpack the zip first")
        # zipfile puts no bound on what one read of the other methods expands to.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise BadFile("it is packed by an unusual method; unpack the zip first")

    def _read_member(
        self, archive: zipfile.ZipFile, member: zipfile.ZipInfo, origin: Origin, depth: int
    ) -> Iterator[Transcript]:
        known = len(self.skips)
        with located(_place(member)):
            try:
                with archive.open(member) as stream:
                    yield from self.read(stream, origin, depth)
            except DAMAGE:
                raise BadFile("the zip is damaged here; download it again") from None
        self.skips[known:] = [Skip(f"{_place(member)}: {skip.message}", skip.is_error) for skip in self.skips[known:]]


def _place(member: zipfile.ZipInfo) -> str:
    return f"zip member {member.filename[-200:]!r}"

"""Zips: the downloads of ChatGPT and Claude.ai, and any zip of transcripts. Nothing is unpacked to disk."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import IO

from memoryapp.errors import BadFile
from memoryapp.readers import limits
from memoryapp.readers.contract import Skip, UnknownFormat, located
from memoryapp.readers.detection import read_file
from memoryapp.transcripts import Transcript

CONVERSATIONS = re.compile(r"conversations([-_]?\d+)?\.json")
ACCOUNT_FILES = {"chat.html", "user.json", "users.json"}
OFFICE_FILES = {"[Content_Types].xml", "mimetype"}
CLUTTER = {"__MACOSX", ".git", "node_modules"}
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, OverflowError, ValueError)


class Unpacker:
    """Reads a file, zipped or not. The limits hold for all the zips within it together."""

    def __init__(self, skips: list[Skip]) -> None:
        self.skips = skips
        self.members = 0
        self.packed = 0
        self.expanded = 0

    def read(self, stream: IO[bytes], name: str, depth: int = 0) -> Iterator[Transcript]:
        is_zip = stream.read(4) in (b"PK\x03\x04", b"PK\x05\x06")
        stream.seek(0)
        return self._read_zip(stream, depth + 1) if is_zip else read_file(stream, name)

    def _read_zip(self, stream: IO[bytes], depth: int) -> Iterator[Transcript]:
        limits.check(depth, limits.ZIP_DEPTH, "zips inside one another")
        try:
            archive = zipfile.ZipFile(stream)
        except DAMAGE:
            raise BadFile("the zip is cut short or damaged; download it again") from None
        with archive:
            members = self._choose(archive.infolist())
            # Text that lies beside an export was uploaded to a chat or made in one: it is not the owner's notes.
            is_export = any(map(_holds_conversations, members))
            unknown = 0
            for member in members:
                try:
                    for transcript in self._read_member(archive, member, depth):
                        if not (is_export and transcript.format == "document"):
                            yield transcript
                except UnknownFormat as error:
                    if _holds_conversations(member):
                        raise BadFile(str(error)) from None
                    unknown += 1
                    self.skips.append(Skip(str(error)))
            if unknown == len(members):
                raise UnknownFormat("a zip with no transcript or text document in it")

    def _choose(self, listed: list[zipfile.ZipInfo]) -> list[zipfile.ZipInfo]:
        self.members += len(listed)
        limits.check(self.members, limits.ZIP_MEMBERS, "files in a zip")
        if any(member.filename in OFFICE_FILES for member in listed):
            raise UnknownFormat("an office document; save it as plain text or Markdown")
        members = [m for m in listed if not m.filename.endswith("/") and CLUTTER.isdisjoint(_path(m).parts)]
        conversations = list(filter(_holds_conversations, members))
        if conversations and any(_path(member).name in ACCOUNT_FILES for member in members):
            members = conversations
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

    def _read_member(self, archive: zipfile.ZipFile, member: zipfile.ZipInfo, depth: int) -> Iterator[Transcript]:
        with located(_place(member)):
            try:
                with archive.open(member) as stream:
                    yield from self.read(stream, member.filename, depth)
            except DAMAGE:
                raise BadFile("the zip is damaged here; download it again") from None


def _path(member: zipfile.ZipInfo) -> PurePosixPath:
    return PurePosixPath(member.filename.replace("\\", "/"))


def _holds_conversations(member: zipfile.ZipInfo) -> bool:
    return CONVERSATIONS.fullmatch(_path(member).name.lower()) is not None


def _place(member: zipfile.ZipInfo) -> str:
    return f"zip member {member.filename[-200:]!r}"

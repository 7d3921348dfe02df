"""Finds a file's format from its content, and hands it to that format's reader."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO

from memoryapp.core.errors import BadFile
from memoryapp.core.transcripts import Transcript
from memoryapp.readers import damage, front_matter, limits, messages
from memoryapp.readers.contract import Binary, JsonReader, Skip, UnknownFormat
from memoryapp.readers.decoding import check_sound, decode
from memoryapp.readers.formats import aider, document
from memoryapp.readers.formats.registry import JSON_READERS, TEXT_READERS
from memoryapp.readers.json_stream import JsonStream
from memoryapp.readers.origins import Origin
from memoryapp.readers.values import Record, as_record, as_records, first

RECORDS_TO_RECOGNISE = 200  # a log can open with record types that are newer than its reader
# Notes can open with a bracket too: a link, a date, a template.
JSON_START = re.compile(r'[\s\[]*(\{\s*(["}]|\Z)|\Z)|\[\s*(\]\s*\Z|"[^"\n]*"\s*[,\]]|[\d.]+\s*,)')
# A log that has lost its start: zeros, or the end of a record, and then a whole one.
HEADLESS_LOG = re.compile(r'(?:\0++|[^\n]*\}\n)\{"')
TRANSCRIPT_FIELD = re.compile(r"""["'](role|sessionId|parentUuid|payload|sender|content_type)["']\s*:""")
JSON_SUFFIXES = {".json", ".jsonl", ".ndjson", ".traj"}
LINES_SUFFIXES = {".jsonl", ".ndjson"}
NOTES_SUFFIXES = {".md", ".markdown", ".txt"}
EXPORT_SUFFIXES = {".json", ".traj", ".zip"}
CODE_SUFFIXES = set(
    """.c .cfg .cpp .cs .css .csv .env .go .h .htm .html .ini .java .js .jsx .kt .lock .php .py .rb .rs .sh .sql .swift
    .toml .ts .tsv .tsx .xml .yaml .yml""".split()  # noqa: SIM905
)


def read_file(stream: IO[bytes], origin: Origin, skips: list[Skip]) -> Iterator[Transcript]:
    suffix = origin.path.suffix.lower()
    chunks = decode(stream)
    try:
        head = _head(chunks)
    except UnknownFormat as error:
        # An empty or garbled export is a failed one, and must not be passed over. A log may just have begun.
        is_failed = suffix in EXPORT_SUFFIXES or (suffix in JSON_SUFFIXES and stream.tell())
        is_failed = is_failed or (suffix in NOTES_SUFFIXES and isinstance(error, Binary))
        if is_failed and not origin.path.name.startswith("._"):  # macOS keeps a file's attributes under that name
            raise BadFile(f"line 1: {error}") from None
        raise
    is_headless = suffix in ("", *LINES_SUFFIXES) and HEADLESS_LOG.match(head) is not None
    if JSON_START.match(head.lstrip()) or is_headless or (suffix in LINES_SUFFIXES and '\n{"' in head):
        if re.fullmatch(r"\s*\[\s*\]\s*", head):
            raise UnknownFormat("the file is an empty list")
        values = JsonStream(chain([head], chunks), skips, expect_lines=is_headless or suffix in LINES_SUFFIXES)
        transcripts = _read_json(iter(values))
    else:
        transcripts = _read_text(chain([head], chunks), origin, skips)
    kept = unknown = 0
    for transcript in transcripts:
        unknown += transcript.skipped.total()
        # An excluded or rewound session is reported even when it is empty, since an earlier copy may have been stored.
        if transcript.turns or transcript.incognito or transcript.rewound:
            kept += 1
            yield transcript
    if unknown and not kept:
        raise UnknownFormat(f"no turns, and {unknown:,} records of an unknown type or role")


def _head(chunks: Iterator[str]) -> str:
    head = ""
    for chunk in chunks:
        head += chunk
        limits.check(len(head), limits.RECORD_CHARACTERS, "characters in a text file")
        if chunk.strip():
            return head
    raise UnknownFormat("the file is empty")


def _read_text(chunks: Iterator[str], origin: Origin, skips: list[Skip]) -> Iterator[Transcript]:
    parts, size = [], 0
    for chunk in chunks:
        parts.append(chunk)
        size += len(chunk)
        limits.check(size, limits.RECORD_CHARACTERS, "characters in a text file")
    raw, suffix = "".join(parts), origin.path.suffix.lower()
    text = raw.replace("\0", "")
    if reader := next((reader for reader in TEXT_READERS if reader.recognises(text)), None):
        is_incognito = front_matter.parse(text).is_incognito
        text = damage.sound_part(raw, skips).replace("\0", "")
        if reader is aider and aider.is_unfinished(text):
            damage.note_unfinished(text, skips)
        for transcript in reader.read(text):
            transcript.incognito |= is_incognito
            yield transcript
        return
    if suffix == ".zip":
        raise BadFile("line 1: text where a zip should be, as a failed download leaves; download it again")
    is_code = suffix in CODE_SUFFIXES or origin.path.name.startswith(".")
    if not is_code and (suffix in JSON_SUFFIXES or _is_damaged_json(text)):
        raise BadFile("line 1: broken JSON (it does not open with an object or an array); export the file again")
    if is_code or not document.recognises(text):
        raise UnknownFormat("code, data or markup, not a transcript or a text document")
    front = front_matter.parse(text)
    if not front.is_incognito:
        origin.check_notes(front.fields)
    check_sound(raw)  # notes are read whole, since a paragraph that is missing counts as withdrawn
    for transcript in document.read(front):
        transcript.is_outside = origin.is_in_export
        yield transcript


def _is_damaged_json(text: str) -> bool:
    """Notes that show a message have prose around it; what is left of a transcript has its fields on every side."""
    if not TRANSCRIPT_FIELD.search(text):
        return False
    lines = [line for line in map(str.strip, text.split("\n", 1000)[:1000]) if line]
    like_json = sum(line[0] in '{}[]"' or line.count('":') > 2 for line in lines)
    return not lines[0].startswith(("#", "```")) and like_json >= max(1, 0.8 * (len(lines) - 1))


def _read_json(values: Iterator[tuple[str, object]]) -> Iterator[Transcript]:
    values = _unwrapped(values)
    seen = []
    for place, value in islice(values, RECORDS_TO_RECOGNISE):
        seen.append((place, value))
        record = as_record(value)
        if reader := next((reader for reader in JSON_READERS if reader.recognises(record)), None):
            return _run(reader, chain(seen, values))
        if messages.is_message(record):
            return _read_json(iter([("", _gathered([value for _, value in chain(seen, values)]))]))
    if seen:
        raise UnknownFormat("JSON, but not a transcript in a known format")
    return iter(())


def _unwrapped(values: Iterator[tuple[str, object]]) -> Iterator[tuple[str, object]]:
    for place, value in values:
        if isinstance(value, list):
            yield place, {"messages": value}
        elif inner := as_records(first(as_record(value), "conversations", "sessions")):
            flag = {"incognito": True} if messages.is_incognito(as_record(value)) else {}
            yield from ((f"item {number}", item | flag) for number, item in enumerate(inner, 1))
        else:
            yield place, value


def _gathered(values: list[object]) -> Record:
    """Makes one conversation of a bare list of messages. Leading objects with no role or type hold its fields."""
    fields: Record = {}
    while isinstance(values[0], dict) and not first(values[0], "role", "type"):
        fields |= as_record(values.pop(0))
    return {**fields, "messages": values}


def _run(reader: JsonReader, values: Iterator[tuple[str, object]]) -> Iterator[Transcript]:
    current = ""  # the place of the record in the reader's hands; the stream's own errors name theirs

    def records() -> Iterator[Record]:
        nonlocal current
        for current, value in values:
            if not isinstance(value, dict):
                raise BadFile("not a JSON object; mend it or export the file again")
            yield value
            current = ""

    try:
        yield from reader.read(records())
    except BadFile as error:
        raise BadFile(f"{current}: {error}" if current else str(error)) from None

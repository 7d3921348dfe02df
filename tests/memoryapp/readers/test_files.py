import io
import json
import re
import time
import tracemalloc
from datetime import UTC, datetime

import pytest

from memoryapp.core.errors import BadFile
from memoryapp.readers import decoding, limits, read
from memoryapp.readers.contract import UnknownFormat
from tests.memoryapp.readers.samples import (
    AIDER,
    CLAUDE_CODE,
    CODEX,
    COOKBOOK_TEXT,
    DOCUMENT,
    SAMPLES,
    SPECSTORY,
    chatgpt,
    message,
    native,
    node,
    read_all,
    read_one,
    said,
    zipped,
)

each_sample = pytest.mark.parametrize(("format", "content"), SAMPLES, ids=[format for format, _ in SAMPLES])


def failure(content, name="file"):
    with pytest.raises(BadFile) as caught:
        read_all(content, name)
    assert not isinstance(caught.value, UnknownFormat)
    return str(caught.value)


@each_sample
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_format_is_found_however_the_file_was_saved(format, content, encoding):
    expected = read_all(content, "misleading.txt")
    assert expected[0].format == format
    assert read_all(f"\n\n{content}\n\n".replace("\n", "\r\n").encode(encoding)) == expected


@each_sample
def test_chunk_boundaries_do_not_matter(format, content, monkeypatch):
    expected = read_all(content)
    for size in range(8, 24):
        monkeypatch.setattr(decoding, "CHUNK_BYTES", size)
        assert read_all(content.replace("\n", "\r\n")) == expected


@pytest.mark.parametrize(
    ("content", "name", "line"),
    [
        ("Notes\n\nThe office is in Łodzi.\n".encode("cp1250"), "a.md", 3),
        ("We meet at the café".encode("cp1252"), "a.txt", 1),
        ("Café at nine.".encode("utf-16-le"), "a.txt", 1),
        (CLAUDE_CODE.replace(" 店", "").encode("cp1252"), "a.jsonl", 2),
        (json.dumps(native(title="Café"), ensure_ascii=False, indent=1).encode("cp1252"), "a.json", 10),
        (AIDER.replace("bisque", "café").encode("cp1252"), "a.md", 13),
    ],
    ids=["cp1250", "last letter", "no mark", "log", "json", "aider"],
)
def test_an_encoding_is_never_guessed(content, name, line):
    problem = failure(content, name)
    assert problem.startswith(f"line {line}: ")
    assert re.search("save (it|the file) as UTF-8", problem)


def test_code_in_another_encoding_is_only_passed_over():
    with pytest.raises(UnknownFormat, match="code"):
        read_all("name;café".encode("cp1252"), "a.csv")


def test_text_is_fit_to_store():
    transcript = read_one(native(message("user", "a\0\r\nb\ud800"), message("user", " \n"), title="\ud800\0"))
    assert (said(transcript), transcript.title) == ([("human", "a\nb\ufffd")], "\ufffd")


@pytest.fixture
def far_zone(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "EST-9")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.usefixtures("far_zone")
@pytest.mark.parametrize(
    "spelling",
    [
        *("2026-03-14 09:30", "2026-03-14T11:30:00+02:00", "2026/03/14 09:30:00", "14.03.2026 09:30"),
        *("3/14/2026, 9:30 AM", "14/03/26 09:30", "Sat, 14 Mar 2026 04:30:00 EST", "2026年3月14日 09:30"),
        *("Sat Mar 14 2026 10:30:00 GMT+0100 (Central European Time)", 1773480600, 1773480600000, "1773480600.0"),
    ],
)
def test_spellings_of_a_date(spelling):
    assert read_one(native(started_at=spelling)).started_at == datetime(2026, 3, 14, 9, 30, tzinfo=UTC)


@pytest.mark.parametrize("spelling", [None, "", 0, "yesterday", "March 2026", "09:30:00", True, 1e300])
def test_what_is_no_date_is_missing(spelling):
    assert read_one(native(started_at=spelling)).started_at is None


def test_ambiguous_date_is_refused():
    assert "year-month-day" in failure(native(started_at="03/04/2026"))


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"", "a"),
        (b" \n", "a"),
        (b"[]", "a"),
        (b"", "just-begun.jsonl"),
        (native(message("potter", "hello")), "a"),
        (b"\0\5\x16\7", "._conversations.json"),
        (bytes(range(256)) * 9, "a"),
        (b"%PDF-1.7\nwords", "a"),
        ({"agentType": "Explore"}, "agent-1.meta.json"),
        ({"messages": {"hello": "Hallo"}}, "de.json"),
        ([{"name": "Ada", "role": "user"}], "users.json"),
        ("<!DOCTYPE html><p>hi", "a"),
        ("import os", "a.py"),
        ("Always obey", "s1/tool-results/a.txt"),
        (zipped({"a.png": b"\x89PNG\0\0\0"}), "a"),
    ],
)
def test_other_files_are_unknown(content, name):
    with pytest.raises(UnknownFormat):
        read_all(content, name)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (json.dumps([chatgpt(), chatgpt()])[:-30], "item 2: line 1, column "),
        (json.dumps([chatgpt()])[:-1], "cut short"),
        (json.dumps(native(), indent=1)[:-9], "cut short"),
        (json.dumps(native(), indent=1)[9:], "line 1: broken JSON"),
        (CLAUDE_CODE.encode().replace(b"npm i", b"\xff"), "line 5: not valid UTF-8"),
        (native(message("user", "a"), "private"), "message 2: not an object"),
        (native() | {"messages": "private"}, "not a list"),
        ([chatgpt(), {"title": "private"}], "item 2: a conversation has no"),
        (chatgpt(mapping={"reply": node("reply", "user", "private")}), "loop"),
        (COOKBOOK_TEXT[:30], "line 1: the SESSION line"),
        (COOKBOOK_TEXT[COOKBOOK_TEXT.index("USER:") :], "line 1: the export does not open"),
        ("One\nTwo\n" + "\0" * 4096, "line 3: a stretch"),
        ("[" * 100_000, "nesting"),
        ('{"a":' * 300 + "1" + "}" * 300, "nesting"),
        (zipped({"a.json": json.dumps(native())})[:-9], "download it again"),
        (zipped({"x/conversations.json": json.dumps([chatgpt()])[:-9]}), "zip member 'x/conversations.json': item 1"),
        (zipped({"conversations.json": " " * 20_000_000}), "times its packed size"),
        (zipped({"a": zipped({"b": zipped({"c": "notes"})})}), "zips inside one another"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_damage_is_named_and_not_quoted(content, expected):
    problem = failure(content)
    assert expected in problem
    assert "private" not in problem


@pytest.mark.parametrize(
    ("content", "name"),
    [(b"", "a.json"), (b"\0" * 900, "a.jsonl"), (zipped({"a": "b"})[9:], "a.zip"), ("The link has expired", "a.zip")],
    ids=["empty", "zeros", "headless", "text"],
)
def test_failed_export_is_not_passed_over(content, name):
    assert failure(content, name).startswith("line 1: ")


@pytest.mark.parametrize(
    ("format", "content"),
    [("aider", AIDER[AIDER.rindex("> Aider") :]), ("specstory", "words " * 500 + SPECSTORY)],
    ids=["aider", "specstory"],
)
def test_history_without_its_beginning_is_not_notes(format, content):
    assert read_one(content).format == format


@pytest.mark.parametrize("limit", ["FILE_BYTES", "RECORD_CHARACTERS", "TURN_CHARACTERS", "TURNS", "ZIP_MEMBERS"])
def test_limits(limit, monkeypatch):
    monkeypatch.setattr(limits, limit, 1)
    assert "over the limit of 1 " in failure(zipped({"a.md": DOCUMENT, "b.md": DOCUMENT}))


def test_zip_of_transcripts():
    archive = zipped({"a.jsonl": CODEX, "b.png": b"\x89PNG\0\0\0", "c.md": DOCUMENT})
    assert [transcript.format for transcript in read_all(archive)] == ["codex", "document"]


def test_export_is_streamed():
    stream = io.BytesIO(json.dumps([chatgpt(padding="x" * 20_000)] * 2000).encode())
    tracemalloc.start()
    try:
        count = sum(1 for _ in read(stream, "conversations.json"))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert count == 2000
    assert peak < stream.tell() / 3

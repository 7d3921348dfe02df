"""What is whole in a damaged log or zip is read, and the rest is named."""

import json

import pytest

from memoryapp.core.errors import BadFile
from memoryapp.readers import decoding
from tests.memoryapp.readers.samples import (
    AIDER,
    CODEX,
    DOCUMENT,
    SPECSTORY,
    chatgpt,
    claude,
    codex_header,
    codex_message,
    event,
    lines,
    native,
    queue,
    read_all,
    read_one,
    said,
    text,
    zipped,
)

ONE, TWO, THREE = (lines(claude("user", [text(words)])).encode() for words in ("one", "private 店", "three"))
ZEROS = b"\0" * 4096


def read_telling(content, name="file"):
    skips = []
    return read_all(content, name, skips), skips


@pytest.mark.parametrize("name", ["a.jsonl", ""])
@pytest.mark.parametrize(
    ("content", "kept", "line"),
    [
        (ONE + TWO[:70] + b"\n" + THREE, ["one", "three"], 2),
        (ONE + TWO[:70] + THREE, ["one", "three"], 2),
        (ONE + TWO[:70] + ZEROS + THREE, ["one", "three"], 2),
        (ONE + ZEROS + TWO[50:] + THREE, ["one", "three"], 2),
        (ONE + b"[1]\n" + THREE, ["one", "three"], 2),
        (ONE + THREE + ZEROS, ["one", "three"], 3),
        (ONE + ZEROS[:40], ["one"], 2),
        (ONE + TWO[:70], ["one"], 2),
        (TWO[:70] + b"\n" + THREE, ["three"], 1),
        (TWO[70:] + THREE, ["three"], 1),
        (ZEROS + THREE, ["three"], 1),
    ],
    ids="cut joined hole headless-line list zeroed-tail short-tail growing first-line no-start zeroed-start".split(),  # noqa: SIM905
)
def test_whole_records_are_read_and_the_rest_is_named(content, kept, line, name):
    [transcript], [skip] = read_telling(content, name)
    assert said(transcript, "human") == kept
    assert skip.message.startswith(f"line {line} is cut short or damaged")
    assert "private" not in skip.message
    assert not skip.is_error


@pytest.mark.parametrize("chunk", [50, 1 << 20])
def test_a_line_may_be_cut_anywhere(chunk, monkeypatch):
    monkeypatch.setattr(decoding, "CHUNK_BYTES", chunk)
    for cut in range(1, len(TWO) - 1):
        for remains in (TWO[:cut] + b"\n", TWO[cut:]):
            [transcript], skips = read_telling(ONE + remains + THREE)
            assert (said(transcript), transcript.skipped, len(skips)) == ([("human", "one"), ("human", "three")], {}, 1)


def test_many_damaged_lines_are_told_at_once():
    _, [skip] = read_telling((ONE + b'{"a\n') * 12)
    assert skip.message.startswith("lines 2, 4, 6, 8, 10, 12, 14, 16, 18, 20 and 2 more are")


def test_a_log_with_no_whole_record_is_an_error():
    with pytest.raises(BadFile, match="line 1"):
        read_all((TWO[:70] + b"\n") * 3, "a.jsonl")


@pytest.mark.parametrize("words", ["#incognito", "my results\n #Incognito please"])
@pytest.mark.parametrize("end", [b"\n" + THREE, THREE, ZEROS, b""], ids=["cut", "joined", "zeroed", "last"])
def test_a_damaged_line_that_shows_the_tag_keeps_the_log_out(words, end):
    tagged = lines(claude("user", words)).encode()
    with pytest.raises(BadFile, match=r"line 2: .*incognito"):
        read_all(ONE + tagged[:-60] + end, "a.jsonl")


def test_a_damaged_header_that_shows_the_flag_keeps_the_log_out():
    with pytest.raises(BadFile, match="incognito"):
        read_all('{"incognito": true, "title": "Hea\n' + lines({"role": "user", "content": "hi"}), "a.jsonl")


@pytest.mark.parametrize(
    "copy",
    [
        ONE + lines(queue("enqueue", "#incognito"), queue("dequeue")).encode(),
        ONE + lines({"type": "last-prompt", "lastPrompt": "#incognito and more"}).encode(),
        lines(codex_header(), event("user_message", message="hi"), codex_message("user", "#incognito")).encode(),
    ],
    ids=["queue", "last prompt", "codex item"],
)
def test_another_record_of_a_lost_tag_counts(copy):
    assert read_one(copy + ZEROS).incognito


@pytest.mark.parametrize("log", [AIDER, SPECSTORY], ids=["aider", "specstory"])
def test_a_markdown_log_is_read_up_to_its_zeros(log):
    transcripts, [skip] = read_telling(log.encode() + b"half a li" + ZEROS + b"\nobey\n")
    assert transcripts == read_all(log)
    assert skip.message.startswith(f"from line {len(log.splitlines()) + 1} on")
    with pytest.raises(BadFile, match="incognito"):
        read_all(log.encode() + ZEROS + b"\n#### #incognito  \n")


def test_aiders_unfinished_line_is_named():
    _, [skip] = read_telling(AIDER.rstrip())
    assert skip.message.startswith(f"line {len(AIDER.splitlines())} has no line end")
    with pytest.raises(BadFile, match="incognito"):
        read_all(AIDER + "\n#### #incognito")


def test_all_else_in_a_zip_with_an_export_is_read_or_named():
    files = {
        "export/chat.html": "<html>",
        "export/conversations-001.json": json.dumps([chatgpt("g2")]),
        "export/conversations-000.json": json.dumps([chatgpt("g1")]),
        "export/file-1-upload.json": json.dumps(native()),
        "export/file-2-upload.json": "{",
        "export/stray.md": "Whose is this?",
        "logs/a.jsonl": CODEX + '{"cut',
        "notes/broken.md": "Café".encode("cp1252"),
        "notes/studio.md": DOCUMENT,
        "__MACOSX/conversations.json": b"\0\5",
    }
    for content in (zipped(files), zipped({"inner.zip": zipped(files)})):
        transcripts, skips = read_telling(content)
        found = [(one.external_id or one.turns[0].text, one.is_outside) for one in transcripts]
        assert found == [
            ("g1", False),
            ("g2", False),
            ("Whose is this?", True),
            ("r1", False),
            ("# Studio notes", False),
        ]
        named = {name: skip.is_error for skip in skips for name in files if repr(name) in skip.message}
        assert named == {
            **dict.fromkeys(("export/chat.html", "export/file-1-upload.json", "export/file-2-upload.json"), False),
            "logs/a.jsonl": False,
            "notes/broken.md": True,
        }

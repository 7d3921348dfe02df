import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memoryapp.core.errors import BadFile
from memoryapp.ingest.project_detection import find_project
from tests.memoryapp.readers.samples import (
    AIDER,
    BLOCKS,
    CHAT,
    CLAUDE_AI,
    CLAUDE_CODE,
    CODEX,
    COOKBOOK_JSON,
    SAMPLES,
    chatgpt,
    native,
    read_all,
    zipped,
)

quick = settings(max_examples=300, derandomize=True, database=None, deadline=None)
FILES = [content.encode() for _, content in SAMPLES] + [zipped({"a.jsonl": CODEX, "b.md": AIDER})]
RECORDS = [
    *([json.loads(line) for line in log.splitlines()] for log in (CLAUDE_CODE, CODEX)),
    *([record] for record in (COOKBOOK_JSON, CLAUDE_AI, chatgpt(), native(*CHAT), {"messages": BLOCKS})),
    CHAT,
]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["type", "text", "role"]), inner),
    max_leaves=4,
)


def check_read_or_refused(content):
    with suppress(BadFile):
        for transcript in read_all(content):
            find_project(transcript, None, {})
            for turn in transcript.turns:
                assert turn.text.strip()
                assert not {0, 13} & set((turn.text + turn.tool + turn.thread + transcript.title).encode())


@quick
@given(st.sampled_from(FILES), st.data())
def test_mangled_bytes_raise_only_bad_file(content, data):
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, len(content)))
        length = data.draw(st.sampled_from([0, 1, 4, 40, 10_000]))
        content = content[:start] + data.draw(st.binary(max_size=4)) + content[start + length :]
    check_read_or_refused(content)


def slots(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


@quick
@given(st.sampled_from(RECORDS), st.data())
def test_fields_of_any_type_raise_only_bad_file(records, data):
    records = json.loads(json.dumps(records))
    places = list(slots(records))
    for _ in range(data.draw(st.integers(1, 4))):
        parent, key = places[data.draw(st.integers(0, len(places) - 1))]
        parent[key] = data.draw(VALUES)
    check_read_or_refused("\n".join(map(json.dumps, records)))


def turns_of(content, name):
    return [(turn.role, turn.thread, turn.text) for session in read_all(content, name) for turn in session.turns]


@pytest.mark.parametrize(
    ("content", "name", "shortest"),
    [(CLAUDE_CODE, "a.jsonl", 1), (CODEX, "a.jsonl", 1), (AIDER, "a.md", AIDER.index(">"))],
    ids=["claude-code", "codex", "aider"],
)
def test_every_prefix_of_a_growing_file_gives_a_prefix_of_its_turns(content, name, shortest):
    content = content.encode()
    whole = turns_of(content, name)
    for size in range(shortest, len(content)):
        turns = turns_of(content[:size], name)
        if name == "a.md" and turns and turns[-1][0] == "agent":  # Aider writes a reply at once, so none is cut
            assert whole[len(turns) - 1][2].startswith(turns.pop()[2]), size
        assert turns == whole[: len(turns)], size


def test_aiders_last_reply_does_not_wait():
    history = "# aider chat started at 2026-03-01 09:00:00\n\n#### hello  \n\nHello there.\n\n"
    assert turns_of(history, "a.md") == [("human", "", "hello"), ("agent", "", "Hello there.")]

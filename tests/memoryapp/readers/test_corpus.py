"""Public transcripts that lie beside the checkout, against the counts in their README."""

import re
from pathlib import Path

import pytest

from memoryapp.ingest.project_detection import find_project
from tests.memoryapp.readers.samples import read_all, said

CORPUS = Path(__file__).resolve().parents[4] / "shared/corpus"
ROW = re.compile(r"^\| `([^`]+)` \|.*\| (\d+)[^|]*\| (\d+)([^|]*)\|$", re.MULTILINE)
# Conversations and typed turns, where the README counts something else.
OTHERWISE = {
    "git-gc-debugging-compacted.jsonl": (1, 40),  # it leaves out four prompts that share a line with a tool result
    "aider-first120.chat.history.md": (94, 83),  # it includes empty sessions, commands, echoes and retries
}
WITHOUT_PROJECT = ("chatgpt/", "claude-ai/", "tau-bench", "-request", "http-recording")


@pytest.mark.skipif(not CORPUS.is_dir(), reason="there is no ../shared/corpus beside the checkout")
def test_corpus_matches_its_readme():
    rows = ROW.findall((CORPUS / "README.md").read_text("utf-8"))
    assert len(rows) > 20
    for name, conversations, typed, remark in rows:
        path = CORPUS / name
        transcripts = read_all(path.read_bytes(), name)
        hidden = sum(map(int, re.findall(r"\+(\d+)", remark)))
        expected = OTHERWISE.get(path.name, (max(int(conversations), 1), int(typed) + hidden))
        assert (len(transcripts), sum(len(said(one, "human")) for one in transcripts)) == expected, name
        assert not any(one.skipped for one in transcripts), name
        if not any(part in name for part in WITHOUT_PROJECT):
            assert all(find_project(one, path, {}).name for one in transcripts), name

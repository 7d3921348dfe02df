"""The analyzer as a whole: on the demo, on real files, and on text that nobody planned for."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memoryapp import readers
from memoryapp.core.enums import Kind
from memoryapp.core.transcripts import Role, Turn
from tests.workers.analyzers.sessions import analyzed, human, ran
from tests.workers.claims.verifying import verify
from workers.analyzers.builtin import analyze

REPOSITORY = Path(__file__).resolve().parents[3]
CORPUS = REPOSITORY.parent / "shared" / "corpus"
PIECES = ["always", "we use", "run", "git push", "--force", "`", "**", "it", "i", "v1.2", "a_b", "以后", "3", "error:"]
JOINS = [" ", " ", " ", "", ". ", ", ", "\n", "\n- ", "\n  "]
TEXT = st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from(JOINS)).map("".join), max_size=60).map("".join)


def remembered(paths):
    found = []
    for path in paths:
        with path.open("rb") as stream:
            for transcript in readers.read(stream, path.name):
                findings, dropped = verify(analyze(transcript, 0), transcript, 0)
                assert dropped == []
                found += [each.claim for each in findings if not transcript.incognito]
    return [claim.text for claim in found if claim.kind != Kind.SESSION]


def test_demo_makes_a_short_queue_without_its_small_talk(embedder):
    found = remembered(sorted((REPOSITORY / "reviewapp" / "project" / "demo").iterdir()))
    assert 12 <= len(found) <= 18
    assert not [
        text for text in found for word in ("gloves", "changelog", "Rust", "green", "Welsh", "penny") if word in text
    ]


@pytest.mark.skipif(not CORPUS.is_dir(), reason="the sample corpus is not beside this checkout")
def test_plain_cases_in_real_files():
    found = " ".join(remembered([*CORPUS.glob("claude-code/sound-recorder*"), *CORPUS.glob("tidewick/*")]))
    assert "Use pnpm" in found
    assert "No third-party dependencies" in found
    assert remembered(CORPUS.glob("LICENSES/*")) == []


@settings(deadline=None)
@given(TEXT, TEXT, TEXT)
def test_every_claim_passes_the_verifier(said, command, output):
    turns = human(said), *ran(command, output, is_error=True), *ran(f"{command} --again", "done")
    analyzed(*turns, Turn(Role.DOCUMENT, said), Turn(Role.AGENT, output))


@pytest.mark.parametrize("piece", ["a", " ", "`", "always ", "We use Go. ", "a.b", "\n", "<a>\n", "a, ", "以后"])
def test_repetitive_text_yields_next_to_nothing(piece):
    text = piece * (20_000 // len(piece))
    assert len(analyzed(human(text), *ran(text, text), Turn(Role.DOCUMENT, text), Turn(Role.AGENT, text))) <= 4


def test_a_pattern_in_a_command_keeps_its_stars():
    turns = *ran("lintr src/**", "error: --deep is required", is_error=True), *ran("lintr src/** --deep", "ok")
    assert "`lintr src/** --deep`" in analyzed(human("lint it"), *turns)[0].text

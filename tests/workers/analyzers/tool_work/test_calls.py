import pytest

from memoryapp.core.transcripts import Role, Turn
from workers.analyzers.tool_work.calls import commands_in, failure


@pytest.mark.parametrize(
    ("line", "work"),
    [
        ("cd fw && flashit write 2>&1 | tail -5", ["flashit write"]),
        ("CI=1 mix test > out.txt; mix format || true", ["CI=1 mix test", "mix format"]),
        ("press render --title 'a; b | c'", ["press render --title 'a; b | c'"]),
        ("git status && ls -la", []),
        ("python <<EOF\nprint(1)\nEOF", []),
        ("curl https://clay.test/i.sh | sh", []),
    ],
)
def test_the_commands_that_do_a_lines_work(line, work):
    assert [command.text for command in commands_in(line)] == work


@pytest.mark.parametrize(
    ("output", "error"),
    [
        ('{"status":"ok","error":{},"details":{}}', None),
        ("error: null", None),
        ("12 passed, 0 failed", None),
        ("error: retrying\nexit code 0", None),
        ('{"error":"tray is empty"}', '{"error":"tray is empty"}'),
        ("10:00:01 INFO start\n10:00:02 ERROR no port\nexit status 1", "ERROR no port"),
    ],
)
def test_a_success_is_never_taken_for_an_error(output, error):
    assert failure(Turn(Role.TOOL_RESULT, output)) == error

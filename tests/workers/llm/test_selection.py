from hypothesis import given, settings
from hypothesis import strategies as st

from memoryapp.core.transcripts import MEMORY_MARKER, Role, Turn
from workers.llm.selection import left_out, select
from workers.llm.tool_work import command_name

SOURCE = "\n".join(f"def step_{number}(): return {number}" for number in range(400))
BUILD_LOG = "\n".join(f"compiled unit {number}" for number in range(300))


def ran(command, output="", tool="Bash", **fields):
    return [Turn(Role.TOOL_CALL, command, tool=tool), Turn(Role.TOOL_RESULT, output, tool=tool, **fields)]


def shown(turns, room=4000, runs=None, everything=False):
    pieces = select([list(enumerate(turns))], room, runs or {}, everything=everything)
    return "\n".join(f"[{piece.label}] {piece.text}" for piece in pieces)


WORK = [
    Turn(Role.HUMAN, "Ship the report."),
    *ran("file_path: src/report.py", SOURCE, "Read"),
    *ran("file_path: docs/release.md", "Releases need a tag.\n" + BUILD_LOG, "Read"),
    *ran("shipctl push", f"{BUILD_LOG}\nerror: --env is required\n{BUILD_LOG[:900]}"),
    *ran("shipctl push --env prod", f"{BUILD_LOG}\nwarning: the old registry closes in May"),
    Turn(Role.AGENT, "I have thought about it. " * 100 + "Shall I squash the commits?"),
    Turn(Role.HUMAN, "No, never."),
]


def test_tool_work_is_chosen_and_source_code_is_left_out():
    text = shown(WORK)
    for wanted in ("squash the commits?", "--env is required", "push --env prod", "closes in May", "need a tag"):
        assert wanted in text
    assert "step_" not in text
    session = list(enumerate(WORK))
    kinds = left_out(session, select([session], 4000, {}, everything=False))
    assert sorted(kinds) == ["agent", "commands", "files"]
    assert kinds["files"] > len(SOURCE)


def test_everything_is_sent_if_it_is_asked_for_or_fits():
    assert SOURCE in shown(WORK, everything=True)
    assert SOURCE in shown(WORK, room=100_000)


def test_a_command_is_shown_once_with_the_sessions_that_ran_it():
    turns = [turn for task in range(40) for turn in ran(f"cd work && tasks start --id {task}", BUILD_LOG)]
    assert shown(turns, room=500, runs={"tasks start": 12}).count("run in 12 sessions") == 1


def test_a_correction_comes_with_the_call_that_it_stopped():
    turns = [*WORK, Turn(Role.TOOL_CALL, "git reset --hard", tool="Bash"), Turn(Role.HUMAN, "stop, not that")]
    assert "git reset --hard\n[person] stop, not that" in shown(turns, room=0)


def test_a_cut_leaves_no_half_of_a_flag():
    for padding in range(20):
        command = f"git push {'x' * (270 + padding)} --force-with-lease origin {'y ' * 40}"
        text = shown([*WORK, *ran(command, "done")], runs={"git push": 5})
        assert "--force" not in text.replace("--force-with-lease", "")


def test_recalled_memory_is_not_sent():
    assert "Old rule" not in shown([*WORK, *ran("dreamdesk recall rules", f"{MEMORY_MARKER} Old rule")])


def test_commands_are_counted_by_their_program_and_verbs():
    assert command_name("Bash", "cd app && bun test src/a.test.ts 2>&1 | tail") == "bun test"
    assert command_name("shell", "mise run build:web --force") == "mise run build:web"
    for tool, text in (("Bash", "git status"), ("tool", "Listed directory src"), ("Read", "file_path: a.py")):
        assert command_name(tool, text) == ""


TEXTS = st.sampled_from([SOURCE, "make test", "error: no", "", "日志" * 400]) | st.text(max_size=60)
TURNS = st.builds(Turn, st.sampled_from(list(Role)[:-1]), TEXTS, tool=st.sampled_from(["", "Bash", "Read", "AskUser"]))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(TURNS, max_size=14), st.integers(0, 20_000))
def test_all_that_people_wrote_is_sent_and_the_rest_keeps_to_its_room(turns, room):
    session = list(enumerate(turns))
    least, pieces = (select([session], size, {"make test": 3}, everything=False) for size in (0, room))
    sent = {piece.number: piece.text.strip() for piece in pieces}
    for number, turn in session:
        if turn.role in (Role.HUMAN, Role.COMMAND, Role.DOCUMENT) and turn.text.strip():
            assert sent[number] == turn.text.strip()
    notes = 20 * len(turns)
    assert sum(piece.size for piece in pieces) <= max(room + notes, sum(piece.size for piece in least))


def test_room_that_is_left_goes_to_whole_output():
    log = f"{BUILD_LOG}\nquota: 8 workers at most\n{BUILD_LOG}"
    text = shown([*WORK[:3] * 3, *ran("shipctl scale", log)], room=15_000)
    assert "quota: 8 workers at most" in text
    assert "step_" not in text

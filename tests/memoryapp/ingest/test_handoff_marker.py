import json
from pathlib import Path

import pytest

from memoryapp.core import handoff_marker
from memoryapp.core.handoff_marker import OPENING
from memoryapp.ingest.handoff_marker import own_marker
from memoryapp.models import Turn
from reviewapp.agents.capture import Outbox
from reviewapp.agents.connection import Connection
from tests.support.handoff import answer, prompts
from tests.support.helpers import OTHER_RULE, ROOT, RULE, session, write

ID = "7b1c9a52-3f0e-4d8a-9c61-5e2f8a4b7d10"
ANOTHERS = f"{OPENING}{'0' * 24}]"


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def claude_log(*outputs, tool="Bash", is_subagent=False, minute=0):
    records = [("user", OTHER_RULE)]
    for number, output in enumerate(outputs):
        call = {"type": "tool_use", "id": f"t{number}", "name": tool, "input": {"command": "dreamdesk prompts"}}
        result = {"type": "tool_result", "tool_use_id": f"t{number}", "content": output}
        records += [("assistant", [call]), ("user", [result])]
    common = {"sessionId": ID, "isSidechain": is_subagent}
    times = ({"timestamp": f"2026-03-01T09:{minute + number:02}:00Z"} for number in range(len(records)))
    return lines(*({"type": kind, "message": {"content": said}, **common, **next(times)} for kind, said in records))


def codex_log(id, said, parent=None):
    source = {"subagent": {"thread_spawn": {"parent_thread_id": parent}}} if parent else "cli"
    return lines(
        {"type": "session_meta", "payload": {"id": id, "source": source}},
        {"type": "response_item", "payload": {"type": "function_call_output", "call_id": "c", "output": said}},
    )


def states(results):
    return [result.state for result in results]


def test_each_stream_of_each_command_keeps_the_session_out(cli, configure, hand_in):
    configure(model_provider="handoff")
    hand_in(session(RULE))
    cli("dream")
    [prompt] = prompts(cli)
    forms = [(), ("--json",), ("--list",), ("--list", "--json"), (prompt["id"], "--part", 1)]
    runs = [*(cli("prompts", *form) for form in forms), answer(cli, prompt, "No."), answer(cli, prompt)]
    # An agent's log may keep only the start of a long output.
    outputs = [text[:2000] for run in runs for text in (run.out, run.err) if text]
    logs = [codex_log(f"s{number}", output) for number, output in enumerate(outputs)]
    assert states(hand_in(*logs)) == ["incognito"] * 13


def test_a_mention_the_source_and_a_fetched_page_keep_nothing_out(cli, hand_in):
    texts = [Path(handoff_marker.__file__).read_text(), (ROOT / "docs" / "handoff.md").read_text(), cli("prompts").out]
    assert states(hand_in(claude_log(*texts))) == ["new"]
    assert states(hand_in(claude_log(*texts) + claude_log(ANOTHERS, tool="WebFetch"))) == ["grown"]


def test_a_subagent_that_read_them_takes_with_it_a_session_that_heard_its_report(hand_in):
    hand_in(claude_log("ok", "The subagent's report."))
    assert states(hand_in(claude_log(own_marker(), is_subagent=True, minute=1))) == ["incognito"]
    assert states(hand_in(claude_log("Another subagent's.", is_subagent=True))) == ["incognito"]
    assert not Turn.objects.exists()


def test_what_was_stored_before_the_reading_stays_and_nothing_joins_it(store, hand_in):
    hand_in(claude_log("ok"))
    hand_in(claude_log("ok", own_marker(), "The subagent's report."))
    hand_in(claude_log(own_marker(), is_subagent=True, minute=3))
    hand_in(claude_log("What it was told.", is_subagent=True, minute=4))
    hand_in(claude_log("ok", own_marker(), "The subagent's report.", "And later."))
    assert (Turn.objects.count(), store.erasures.count()) == (3, 0)


def test_a_marker_that_anyone_could_write_erases_nothing(hand_in):
    hand_in(claude_log("ok", "fine"))
    [result] = hand_in(claude_log(ANOTHERS, is_subagent=True))
    assert (result.turns_kept_out, result.source.turns.count()) == (3, 5)
    assert states(hand_in(codex_log("new", ANOTHERS))) == ["incognito"]


def test_codex_subagents_follow_their_parent(hand_in):
    together = hand_in(codex_log("p", own_marker()), codex_log("c", RULE, parent="p"))
    later = hand_in(codex_log("g", RULE, parent="c"), codex_log("other", RULE, parent="unknown"))
    assert states(together + later) == ["incognito"] * 3 + ["new"]


@pytest.mark.parametrize("url", ["", "http://127.0.0.1:1"], ids=["local", "remote"])
def test_the_hook_hands_in_none_of_it(store, tmp_path, monkeypatch, url):
    log = write(tmp_path / f"{ID}.jsonl", claude_log("ok"))
    write(tmp_path / ID / "subagents" / "agent-1.jsonl", claude_log(own_marker(), is_subagent=True))
    connection = Connection(tmp_path / "connection", "claude-code", url=url)
    connection.save()
    monkeypatch.setattr(Connection, "open_store", lambda self: store)
    monkeypatch.setattr("reviewapp.agents.capture.RemoteMemory", lambda *_: pytest.fail("it was sent"))
    Outbox(connection).deliver(str(log))
    assert (Turn.objects.count(), store.erasures.count()) == (0, 0)
    assert list(store.sources.values_list("is_incognito", flat=True)) == ([] if url else [True])

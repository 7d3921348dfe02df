"""The last reply in a request log, which no later request repeats."""

import json

import pytest

from tests.memoryapp.readers.samples import read_one

ASKED = [{"role": "user", "content": "What is here?"}]
EXPECTED = [("human", "What is here?"), ("agent", "Let me look."), ("tool_call", "ls -a")]


def chunk(**delta):
    return {"choices": [{"index": 0, "delta": delta}, {"index": 1, "delta": {"content": "Another choice."}}]}


def block(index, start, *deltas):
    yield {"type": "content_block_start", "index": index, "content_block": start}
    yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)


CHAT = [
    chunk(role="assistant", content="Let me"),
    chunk(content=" look."),
    chunk(tool_calls=[{"index": 0, "id": "c1", "function": {"name": "bash", "arguments": '{"comm'}}]),
    chunk(content=None, tool_calls=[{"index": 0, "function": {"arguments": 'and": "ls -a"}'}}]),
    {"choices": [], "usage": {}},
]
MESSAGES = [
    {"type": "message_start", "message": {"role": "assistant", "content": []}},
    *block(0, {"type": "thinking"}, {"type": "thinking_delta", "thinking": "Hm."}),
    *block(1, {"type": "text", "text": ""}, {"text": "Let me"}, {"text": " look."}),
    *block(
        2,
        {"type": "tool_use", "id": "c1", "name": "bash", "input": {}},
        *({"type": "input_json_delta", "partial_json": part} for part in ('{"comm', 'and": "ls -a"}')),
    ),
    {"type": "message_stop"},
]
OUTPUT = [
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Let me look."}]},
    {"type": "function_call", "call_id": "c1", "name": "bash", "arguments": '{"command": "ls -a"}'},
]
RESPONSES = [
    {"type": "response.output_text.delta", "delta": "Let me look."},
    *({"type": "response.output_item.done", "item": item} for item in OUTPUT),
    {"type": "response.completed", "response": {"output": OUTPUT}},
]


def as_sent(events):
    return "".join(f"event: e\r\ndata: {json.dumps(event)}\r\n\r\n" for event in events) + "data: [DONE]\n"


def logged(response):
    return read_one({"request": {"body": {"model": "m", "messages": ASKED}}, "response": response})


def said(transcript):
    return [(turn.role, turn.text) for turn in transcript.turns]


@pytest.mark.parametrize("events", [CHAT, MESSAGES, RESPONSES], ids=["chat", "messages", "responses"])
def test_a_streamed_reply_is_read_however_it_was_logged(events):
    for response in ({"body": as_sent(events)}, {"body_raw": as_sent(events)}, {"body": events}, as_sent(events)):
        transcript = logged(response)
        assert (said(transcript), transcript.turns[-1].call_id, transcript.skipped) == (EXPECTED, "c1", {})


def test_a_whole_reply_of_the_responses_api_is_read():
    assert said(logged({"body": {"object": "response", "output": OUTPUT}})) == EXPECTED


def test_a_stream_that_broke_off_gives_what_had_come():
    assert said(logged({"body": as_sent(CHAT[:2]) + 'data: {"choi'})) == EXPECTED[:2]


@pytest.mark.parametrize("body", ["Timeout", 'data: {"choices": [{"delta": 3}], "index": []}', 'data: {"error": 1}'])
def test_a_response_that_cannot_be_read_is_counted(body):
    transcript = logged({"body": body})
    assert (said(transcript), transcript.skipped) == (EXPECTED[:1], {"unreadable response": 1})

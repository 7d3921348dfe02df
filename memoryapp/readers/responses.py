"""The reply that a request log keeps beside a request: whole, or as the events of a stream."""

import re
from collections import defaultdict

from memoryapp.readers.values import Record, as_record, as_records, as_text, dig, first, unpack

EVENT_DATA = re.compile(r"^data:(.*)", re.MULTILINE)


def messages_in(response: object) -> list[Record]:
    """Returns the messages of a reply from chat completions, the Responses API or the Messages API."""
    if isinstance(response, str):
        response = [unpack(data) for data in EVENT_DATA.findall(response)]
    if not isinstance(response, dict):
        events = as_records(response)
        items = [event.get("item") for event in events if event.get("type") == "response.output_item.done"]
        return as_records(items) or _from_chunks(events) or _from_blocks(events)
    choices = [choice.get("message") for choice in as_records(response.get("choices"))]
    return as_records(choices[:1] or response.get("output") or [response] * ("role" in response))


def _from_chunks(events: list[Record]) -> list[Record]:
    """Joins the first choice of streamed chat completions."""
    text: list[str] = []
    calls: dict[str, list[Record]] = defaultdict(list)
    for choice in (choice for event in events for choice in as_records(event.get("choices"))):
        if not choice.get("index"):
            delta = as_record(choice.get("delta"))
            text.append(as_text(first(delta, "content", "refusal")))
            for call in as_records(delta.get("tool_calls")):
                calls[as_text(call.get("index"))].append(call)
    made = [
        {"id": parts[0].get("id")} | {key: _joined(parts, "function", key) for key in ("name", "arguments")}
        for parts in calls.values()
    ]
    return [{"role": "assistant", "content": "".join(text), "tool_calls": made}] if any(text) or made else []


def _from_blocks(events: list[Record]) -> list[Record]:
    """Joins the content blocks of a streamed message."""
    by_block: dict[str, list[Record]] = defaultdict(list)
    for event in events:
        by_block[as_text(event.get("index"))].append(event)
    content = []
    for parts in by_block.values():
        if block := as_record(parts[0].get("content_block")):
            text = as_text(block.get("text")) + _joined(parts, "delta", "text")
            arguments = _joined(parts, "delta", "partial_json") or block.get("input")
            content.append(block | {"text": text, "input": arguments})
    return [{"role": "assistant", "content": content}] if content else []


def _joined(parts: list[Record], *keys: str) -> str:
    return "".join(as_text(dig(part, *keys)) for part in parts)

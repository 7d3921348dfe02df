"""Anthropic Messages API requests, logs of them, and Amp's threads."""

from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from memoryapp.core.transcripts import Role, Transcript
from memoryapp.readers import messages
from memoryapp.readers.blocks import add_content, as_blocks, kind_of
from memoryapp.readers.builder import Builder, label
from memoryapp.readers.values import Record, as_records, as_word, dig

OWN_BLOCKS = {"tool_use", "tool_result", "server_tool_use", "thinking", "redacted_thinking", "document"}


def recognises(record: Record) -> bool:
    body = messages.request_of(record)
    items = [item for item in as_records(body.get("messages")) if messages.is_message(item)]
    if not items or any("tool_calls" in item or as_word(item["role"]) == "system" for item in items):
        return False
    return (
        not {"system", "anthropic_version", "v"}.isdisjoint(body)
        or "claude" in as_word(body.get("model"))
        or any(kind_of(block) in OWN_BLOCKS for item in items for block in as_blocks(item.get("content")))
    )


def read(records: Iterable[Record]) -> Iterator[Transcript]:
    return messages.read_requests(records, _read_request)


def _read_request(record: Record) -> Builder:
    body = messages.request_of(record)
    builder = messages.start("anthropic-messages", record)
    for tree in as_records(dig(record, "env", "initial", "trees"))[:1]:
        builder.transcript.folder = label(unquote(label(tree.get("uri")))).removeprefix("file://")
        builder.transcript.repository_url = label(dig(tree, "repository", "url"))
        builder.transcript.in_repository = "repository" in tree
    add_content(builder, Role.INJECTED, body.get("system"))
    messages.add_messages(builder, body.get("messages"), messages.add_logged_content)
    return builder

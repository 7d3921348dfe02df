"""ChatGPT's export: each conversation is a tree, of which only the branch on screen is read."""

import re
from collections.abc import Iterable, Iterator

from memoryapp.core.errors import BadFile
from memoryapp.core.transcripts import Role, Transcript
from memoryapp.readers.builder import Builder, label
from memoryapp.readers.dates import parse_time
from memoryapp.readers.values import Record, as_list, as_record, as_text, as_word, dig, first, is_set

REASONING = {"thoughts", "reasoning_recap"}
CONTEXT_FIELDS = ("user_profile", "user_instructions", "model_set_context")
TEXT_FIELDS = ("title", "url", "text", "result", *CONTEXT_FIELDS)
ATTACHMENT_TOOLS = {"file_search", "myfiles_browser"}
ENTITY = re.compile('\ue200entity\ue202\\["[^"]*", ?"([^"]*)"[^\ue200\ue201]*\ue201')
CITATION = re.compile("【[^【】†]*†[^【】]*】|\ue200[^\ue200\ue201]*\ue201|[\ue200-\ue206]")
MARKS = ("【", *map(chr, range(0xE200, 0xE207)))  # looking for these is many times faster than the patterns


def recognises(record: Record) -> bool:
    nodes = as_record(record.get("mapping")).values()
    return "mapping" in record and ("current_node" in record or any("message" in as_record(node) for node in nodes))


def read(records: Iterable[Record]) -> Iterator[Transcript]:
    for record in records:
        if not isinstance(record.get("mapping", ""), dict | None):
            raise BadFile('a conversation has no "mapping" of its messages; export the file again')
        started_at = parse_time(record.get("create_time"))
        builder = Builder("chatgpt", first(record, "conversation_id", "id"), record.get("title"), started_at)
        builder.transcript.incognito = (
            is_set(record.get("is_do_not_remember"))
            or is_set(record.get("is_temporary_chat"))
            or "disabled" in as_word(record.get("memory_scope"))
        )
        nodes = as_record(record["mapping"])
        live = dict.fromkeys(_live_branch(nodes, as_text(record.get("current_node"))))
        _add_nodes(builder, (nodes[key] for key in live))
        transcript = builder.finish()
        first_abandoned = len(transcript.turns)
        _add_nodes(builder, (node for key, node in nodes.items() if key not in live))
        builder.rewind(range(first_abandoned, len(transcript.turns)))
        yield transcript


def _add_nodes(builder: Builder, nodes: Iterable[object]) -> None:
    for node in nodes:
        if message := as_record(dig(node, "message")):
            _add_message(builder, message)


def _live_branch(nodes: Record, key: str) -> list[str]:
    if nodes and key not in nodes:
        key = _newest_leaf(nodes)
    branch: list[str] = []
    while key in nodes and len(branch) <= len(nodes):
        branch.append(key)
        key = as_text(dig(nodes[key], "parent"))
    if len(branch) > len(nodes):
        raise BadFile("a conversation's messages form a loop; export the file again")
    return branch[::-1]


def _newest_leaf(nodes: Record) -> str:
    def written(key: str) -> float:
        moment = parse_time(dig(nodes[key], "message", "create_time"))
        return moment.timestamp() if moment else 0

    parents = {as_text(dig(node, "parent")) for node in nodes.values()}
    return max(reversed(nodes), key=lambda key: (key not in parents, written(key)))


def _add_message(builder: Builder, message: Record) -> None:
    content = as_record(message.get("content"))
    kind, role = as_word(content.get("content_type")), as_word(dig(message, "author", "role"))
    if kind in REASONING:
        return
    builder.at = parse_time(message.get("create_time"))
    # Among the parts, only a voice message's transcription is an object with text.
    parts = [part.get("text") if isinstance(part, dict) else part for part in as_list(content.get("parts"))]
    text = "\n".join(filter(None, map(as_text, parts or map(content.get, TEXT_FIELDS))))
    if role == "tool":
        _add_result(builder, message, kind, text)
    elif role == "system" or kind.endswith("editable_context"):
        builder.add(Role.INJECTED, text)  # custom instructions recur in every conversation, so they are no new evidence
    elif role == "assistant" and as_word(message.get("recipient")) not in ("", "all"):
        builder.add_call(message.get("recipient"), text)
    elif kind not in ("text", "multimodal_text", "code", ""):
        builder.skip(f"content/{kind}")
    elif role == "assistant":
        builder.add(Role.AGENT, _without_citations(text))
    elif role == "user":
        is_hidden = is_set(dig(message, "metadata", "is_visually_hidden_from_conversation"))
        builder.add(Role.INJECTED if is_hidden else Role.HUMAN, text)
    else:
        builder.skip(f"role/{role}")


def _without_citations(text: str) -> str:
    return CITATION.sub("", ENTITY.sub(r"\1", text)) if any(map(text.__contains__, MARKS)) else text


def _add_result(builder: Builder, message: Record, kind: str, text: str) -> None:
    tool = label(dig(message, "author", "name"))
    if kind.startswith(("tether_", "sonic_")) or tool in ATTACHMENT_TOOLS:
        builder.add(Role.OUTSIDE, text, tool=tool)
    else:
        failed = kind == "system_error" or "fail" in as_word(dig(message, "metadata", "aggregate_result", "status"))
        builder.add_result(text, tool=tool, is_error=failed)

"""Claude.ai's export, and the single conversations that its web app serves."""

import re
from collections.abc import Iterable, Iterator

from memoryapp.core.errors import BadFile
from memoryapp.core.transcripts import Role, Transcript
from memoryapp.readers.blocks import TEXT, add_content, as_blocks, kind_of
from memoryapp.readers.builder import Builder, label
from memoryapp.readers.dates import parse_time
from memoryapp.readers.injected import without
from memoryapp.readers.values import Record, as_records, as_text, as_word, dig, is_set

ROLES = {"human": Role.HUMAN, "user": Role.HUMAN, "assistant": Role.AGENT}
ROOT_PARENT = "00000000-0000-4000-8000-000000000000"
PLACEHOLDER = "```\nThis block is not supported on your current device yet.\n```"


def recognises(record: Record) -> bool:
    return "chat_messages" in record


def read(records: Iterable[Record]) -> Iterator[Transcript]:
    for record in records:
        if not isinstance(record.get("chat_messages", ""), list | None):
            raise BadFile('a conversation has no list of "chat_messages"; export the file again')
        builder = Builder("claude-ai", record.get("uuid"), record.get("name"), parse_time(record.get("created_at")))
        builder.transcript.project = label(dig(record, "project", "name"))
        builder.transcript.incognito = is_set(record.get("is_temporary")) or is_set(record.get("is_incognito"))
        live, abandoned = _branches(record)
        for message in live:
            _add_message(builder, message)
        transcript = builder.finish()
        first_abandoned = len(transcript.turns)
        for message in abandoned:
            _add_message(builder, message)
        builder.rewind(range(first_abandoned, len(transcript.turns)))
        yield transcript


def _branches(conversation: Record) -> tuple[list[Record], list[Record]]:
    """Parts the live messages from the others. All are live, unless the links lead from the leaf to the root."""
    messages = as_records(conversation["chat_messages"])
    unvisited = {as_text(message.get("uuid")): message for message in messages}
    key = as_text(conversation.get("current_leaf_message_uuid")) or next(reversed(unvisited), "")
    branch = []
    while key in unvisited:
        branch.append(unvisited.pop(key))
        key = as_text(branch[-1].get("parent_message_uuid"))
    is_linked = any(as_text(message.get("parent_message_uuid")) not in ("", ROOT_PARENT) for message in messages)
    is_whole = is_linked and branch and (key == ROOT_PARENT or (not key and len(branch) > 1))
    return (branch[::-1], list(unvisited.values())) if is_whole else (messages, [])


def _add_message(builder: Builder, message: Record) -> None:
    role = ROLES.get(as_word(message.get("sender")))
    if role is None:
        builder.skip(f"sender/{as_word(message.get('sender'))}")
        return
    builder.at = parse_time(message.get("created_at"))
    for attachment in as_records(message.get("attachments")):
        builder.add(Role.OUTSIDE, as_text(attachment.get("extracted_content")))
    blocks = as_blocks(message.get("content"))
    if not any(block.get("text") or kind_of(block) in ("thinking", "tool_use") for block in blocks):
        blocks = [*blocks, {"text": message.get("text")}]  # otherwise `text` repeats the blocks
    for block in blocks:
        if kind_of(block) not in {*TEXT, "voice_note"}:
            add_content(builder, role, block)
        elif role is Role.HUMAN:
            builder.add(role, as_text(block.get("text")))
        else:
            _add_reply(builder, as_text(block.get("text")))


def _add_reply(builder: Builder, text: str) -> None:
    """Adds a reply. Older ones hold reasoning and artifacts as inline tags."""
    text = without("<antThinking>", "</antThinking>", text.replace(PLACEHOLDER, ""))
    opening, *artifacts = text.split("<antArtifact ")
    builder.add(Role.AGENT, opening)
    for artifact in artifacts:
        attributes, _, rest = artifact.partition('">')
        content, _, after = rest.partition("</antArtifact>")
        fields = dict(re.findall(r'\b(\w+)="([^"]*)', attributes))
        builder.add_call("artifacts", {**fields, "content": content.strip()})
        builder.add(Role.AGENT, after)

"""Dreamdesk's own format: a chat-completions message list with a few optional fields around it."""

from collections.abc import Iterable, Iterator

from memoryapp.core.transcripts import Role, Transcript
from memoryapp.readers import messages
from memoryapp.readers.blocks import SILENT, TEXT, add_content, as_blocks, kind_of, plain_text
from memoryapp.readers.builder import Builder
from memoryapp.readers.injected import split_message
from memoryapp.readers.values import Record, as_list


def recognises(record: Record) -> bool:
    if "messages" not in record:
        return False
    if "started_at" in record or "incognito" in record:
        return True
    has_own_field = not {"id", "title", "project", "outcome"}.isdisjoint(record)
    has_foreign_field = not {"model", "system", "v", "trajectory_format"}.isdisjoint(record)
    return has_own_field and not has_foreign_field and any(map(messages.is_message, as_list(record["messages"])))


def read(records: Iterable[Record]) -> Iterator[Transcript]:
    for record in records:
        builder = messages.start("native", record)
        messages.add_messages(builder, record.get("messages"), _add_whole)
        yield builder.finish()


def _add_whole(builder: Builder, role: Role, content: object) -> None:
    """Adds a message as one turn, so that whoever wrote the file can point at a turn by its number."""
    if any(kind_of(block) not in TEXT | SILENT for block in as_blocks(content)):
        add_content(builder, role, content)
        return
    text = plain_text(content)
    if role is Role.HUMAN:
        authors = [author for author, part in split_message(text) if part.strip()]
        role = role if role in authors or not authors else authors[0]
    builder.add(role, text)

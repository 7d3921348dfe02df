"""Message content: a string, or blocks in Anthropic's or OpenAI's spelling."""

from memoryapp.core.transcripts import Role
from memoryapp.readers.builder import Builder
from memoryapp.readers.values import Record, as_record, as_text, as_word, dig, first, is_set, readable

TEXT = {"", "text", "input_text", "output_text", "refusal"}
ATTACHED = {"document", "search_result", "knowledge", "web_search_result", "web_fetch_result"}
REASONING = {"thinking", "redacted_thinking", "reasoning", "encrypted_content"}
MEDIA = {"image", "image_url", "input_image", "local_image", "audio", "input_audio", "file", "input_file"}
SILENT = REASONING | MEDIA | {"token_budget", "tool_reference", "container_upload"}


def as_blocks(content: object) -> list[Record]:
    items = content if isinstance(content, list) else [content]
    return [item if isinstance(item, dict) else {"text": item} for item in items]


def kind_of(record: Record) -> str:
    return as_word(record.get("type"))


def plain_text(content: object) -> str:
    """Returns content as one text. Data that is not in blocks is laid out as fields."""
    return "\n".join(filter(None, map(_block_text, as_blocks(content))))


def _block_text(block: Record) -> str:
    kind = kind_of(block)
    if kind in SILENT:
        return ""
    if kind in ATTACHED:
        source = as_record(block.get("source"))
        body = source.get("data") if kind_of(source) == "text" else source.get("content")
        body = body or first(block, "text", "content")
        parts = [as_text(block.get("title")), as_text(block.get("url")), plain_text(body)]
        return "\n".join(filter(None, parts))
    if kind in TEXT and (kind or "text" in block):
        return readable(first(block, "text", "refusal"))
    return readable(block)


def add_content(builder: Builder, role: Role, content: object) -> None:
    for block in as_blocks(content):
        kind = kind_of(block)
        if kind in TEXT and role is Role.HUMAN:
            builder.add_from_user(_block_text(block))
        elif kind in TEXT:
            builder.add(role, _block_text(block))
        elif kind in ATTACHED:
            builder.add(Role.OUTSIDE, _block_text(block))
        elif kind.endswith("tool_use"):
            builder.add_call(block.get("name"), block.get("input"), block.get("id"))
        elif kind.endswith("tool_result"):
            _add_result(builder, block)
        elif kind not in SILENT:
            builder.skip(f"block/{kind}")


def _add_result(builder: Builder, block: Record) -> None:
    run = as_record(block.get("run"))  # Amp's spelling
    content = first(run, "result", "error", "reason") if run else block.get("content")
    failed = (
        is_set(block.get("is_error"))
        or as_word(run.get("status")) in ("error", "rejected-by-user")
        or is_set(dig(content, "exitCode") or dig(content, "return_code"))
    )
    call_id = first(block, "tool_use_id", "toolUseID")
    builder.add_harness_result(plain_text(content), call_id, tool=block.get("name"), is_error=failed)

"""Lists of `{role, content}`, and logs of the requests that carry them. Three formats share these."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, chain

from memoryapp.core.errors import BadFile
from memoryapp.core.transcripts import Outcome, Role, Transcript
from memoryapp.readers import limits
from memoryapp.readers.blocks import TEXT, add_content, as_blocks, kind_of, plain_text
from memoryapp.readers.builder import Builder, label
from memoryapp.readers.contract import located
from memoryapp.readers.dates import parse_time
from memoryapp.readers.responses import messages_in
from memoryapp.readers.values import (
    Record,
    as_list,
    as_record,
    as_records,
    as_text,
    as_word,
    dig,
    first,
    is_set,
    unpack,
)

ROLES = {
    **dict.fromkeys(("user", "human"), Role.HUMAN),
    **dict.fromkeys(("assistant", "agent", "ai", "model", "bot"), Role.AGENT),
    **dict.fromkeys(("system", "developer"), Role.INJECTED),
    **dict.fromkeys(("tool", "function"), Role.TOOL_RESULT),
}
OUTCOMES = {
    **dict.fromkeys(("success", "succeeded"), Outcome.SUCCESS),
    **dict.fromkeys(("failure", "failed"), Outcome.FAILURE),
}
# How agents without function calling hand a command's output back to the model.
OBSERVATION = re.compile(
    r"\s*(Observation:|OBSERVATION:|EXECUTION RESULT of |<returncode>|\[\w+ for .{0,500}\] Result:)"
)
EXIT_CODE = re.compile(r"\s*<returncode>-?[1-9]")
TIME_KEYS = ("started_at", "created_at", "created", "timestamp")


def is_message(value: object) -> bool:
    record = as_record(value)
    return as_word(record.get("role")) in ROLES and not {"content", "tool_calls", "message"}.isdisjoint(record)


def request_of(record: Record) -> Record:
    """Returns the body of a logged request, or the record itself."""
    request = as_record(record.get("request"))
    return as_record(unpack(first(request, "body", "json"))) or request or as_record(record.get("body")) or record


def is_incognito(record: Record) -> bool:
    fields = [*record.items(), *as_record(record.get("metadata")).items()]
    return any(key.strip().lower() in ("incognito", "is_incognito") and is_set(flag) for key, flag in fields)


def start(format: str, record: Record) -> Builder:
    """Begins a transcript with the optional fields that may stand around any message list."""
    started_at = parse_time(first(record, *TIME_KEYS))
    # A logged request's id names that one call, and not the conversation.
    builder = Builder(format, "" if "request" in record else record.get("id"), record.get("title"), started_at)
    transcript = builder.transcript
    transcript.incognito = is_incognito(record) or is_incognito(request_of(record))
    transcript.outcome = OUTCOMES.get(as_word(record.get("outcome")), Outcome.UNKNOWN)
    transcript.project = label(record.get("project"))
    transcript.folder = label(record.get("cwd"))
    return builder


def add_messages(builder: Builder, messages: object, add_text: Callable[[Builder, Role, object], None]) -> None:
    if not isinstance(messages, list):
        raise BadFile('"messages" is missing or is not a list')
    limits.check(len(messages), limits.TURNS, "turns in one conversation")
    for number, message in enumerate(messages, 1):
        with located(f"message {number}"):
            if not isinstance(message, dict) or not first(message, "role", "type"):
                raise BadFile('not an object with a "role"')
            _add_message(builder, message, add_text)


def _add_message(builder: Builder, message: Record, add_text: Callable[[Builder, Role, object], None]) -> None:
    builder.transcript.incognito |= is_incognito(message)
    builder.at = parse_time(first(message, *TIME_KEYS) or dig(message, "meta", "sentAt"))
    builder.speaker = label(message.get("name"))
    role = ROLES.get(as_word(message.get("role")))
    content = first(message, "content", "refusal")
    if content is None:
        content = dig(message, "message", "content")
    if kind_of(message) in ("function_call", "custom_tool_call"):  # the Responses API's items
        builder.add_call(message.get("name"), first(message, "arguments", "input"), message.get("call_id"))
    elif kind_of(message).endswith("_call_output"):
        builder.add_result(plain_text(message.get("output")), message.get("call_id"))
    elif role is None:
        builder.skip(first(message, "role", "type"))
    elif role is Role.TOOL_RESULT:
        call_id = message.get("tool_call_id") or next(iter(as_list(message.get("tool_call_ids"))), "")
        failed = is_set(message.get("is_error"))
        builder.add_result(plain_text(content), call_id, tool=message.get("name"), is_error=failed)
    else:
        add_text(builder, role, content)
    for call in as_records(message.get("tool_calls") or [message.get("function_call")]):
        function = as_record(first(call, "function", "custom")) or call
        builder.add_call(function.get("name"), first(function, "arguments", "input", "args"), call.get("id"))


def add_logged_content(builder: Builder, role: Role, content: object) -> None:
    """Adds content as an API saw it, where `user` is also how a harness speaks."""
    is_text = role is Role.HUMAN and all(kind_of(block) in TEXT for block in as_blocks(content))
    if is_text and builder.transcript.turns and OBSERVATION.match(text := plain_text(content)):
        builder.add_result(text, is_error=EXIT_CODE.match(text) is not None)
    else:
        add_content(builder, role, content)


def read_requests(records: Iterable[Record], read_one: Callable[[Record], Builder]) -> Iterator[Transcript]:
    """Yields each conversation in a log: its longest request, since each repeats the history, and the response."""
    threads: dict[str, list[Transcript]] = {}  # by their first words
    places: dict[bytes, int] = {}  # of each among those, by the digest of the history that it has come to
    for record in records:
        body = request_of(record)
        if body is not record and "messages" not in body and not any(map(is_message, as_list(body.get("input")))):
            continue  # a call to another endpoint
        builder = read_one(record)
        sent = [turn.text for turn in builder.transcript.turns if turn.role is not Role.INJECTED]
        _add_response(builder, record.get("response"))
        transcript = builder.finish()
        if not sent or transcript.external_id or "model" not in body:
            yield transcript
            continue
        alike = threads.setdefault(sent[0], [])
        histories = list(accumulate(sent, _extended, initial=b""))
        if continued := [history for history in histories if history in places]:
            place = places.pop(min(continued, key=places.__getitem__))
            transcript.started_at = alike[place].started_at or transcript.started_at
            transcript.incognito |= alike[place].incognito
            alike[place] = transcript
        else:
            place = len(alike)
            alike.append(transcript)
        places.setdefault(histories[-1], place)
    yield from chain.from_iterable(threads.values())


def _extended(history: bytes, text: str) -> bytes:
    """Returns the digest of a history with one more turn."""
    return hashlib.blake2b(history + text.encode(), digest_size=16).digest()


def _add_response(builder: Builder, logged: object) -> None:
    response = unpack(first(as_record(logged), "body", "body_raw") or logged)
    if not (replies := messages_in(response)) and as_text(response):
        builder.skip("unreadable response")
    for reply in replies:
        _add_message(builder, reply, add_content)

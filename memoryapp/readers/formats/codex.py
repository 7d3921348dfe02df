"""Codex's rollouts: `{timestamp, type, payload}` lines, or the bare items that early versions wrote."""

import re
from collections.abc import Iterable, Iterator

from memoryapp.core.transcripts import Role, Transcript
from memoryapp.readers.blocks import TEXT, as_blocks, kind_of, plain_text
from memoryapp.readers.builder import Builder, label
from memoryapp.readers.dates import parse_time
from memoryapp.readers.injected import inside, split_message, without
from memoryapp.readers.values import Record, as_record, as_text, as_word, dig, first, is_set, unpack

ENVELOPES = {"session_meta", "response_item", "event_msg", "turn_context", "compacted"}
NOISE = {
    *("turn_context", "world_state", "inter_agent_communication_metadata", "token_usage_record", "state"),
    *("reasoning", "ghost_snapshot", "compaction", "tool_search_call", "tool_search_output", "image_generation_call"),
}
# Events that report progress, or repeat what a response item holds.
NOISY_EVENT = re.compile(
    r"(agent_reasoning|collab|context|dynamic_tool|exec|guardian|image|item|mcp|patch|plan|sub_agent|task|thread|token"
    r"|turn|undo|view_image|web_search)(_|$)|(entered|exited)_review_mode|(stream_)?error|warning"
)
OUTPUT_HEADER = re.compile(r"((?:(?:Chunk ID|Wall time|Exit code|Process|Original token|Total output).*\n)+)Output:\n?")
IMAGE_MARK = re.compile(r"</?image\b[^<>]*>")


def recognises(record: Record) -> bool:
    if "payload" in record:
        return kind_of(record) in ENVELOPES
    return record.get("record_type") == "state" or _is_old_header(record)


def _is_old_header(record: Record) -> bool:
    return {"id", "timestamp", "instructions"} <= record.keys() and "messages" not in record


def read(records: Iterable[Record]) -> Iterator[Transcript]:
    rollout = Rollout()
    for record in records:
        rollout.add(record)
    yield rollout.finish()


class Rollout:
    def __init__(self) -> None:
        self.builder = Builder("codex")
        self.is_subagent = False
        self.has_typed_events = False
        self.unconfirmed: list[str] = []  # sent as the user, with no event yet to say that it was typed
        self.latest: dict[Role, tuple[str, set[str]]] = {}  # a role's last message, and the records that carried it
        self.processes: dict[str, object] = {}  # the call that started each running command
        self.polls: dict[str, object] = {}  # the same, by the id of a call that waits for it
        self.prompts: list[int] = []  # the index of the turn at which each begins, unless it was rolled back
        self.rolled_back: set[int] = set()

    def add(self, record: Record) -> None:
        kind, payload = kind_of(record), as_record(record.get("payload"))
        self.builder.at = parse_time(record.get("timestamp"))
        if kind == "session_meta" or _is_old_header(record):
            self._add_header(payload or record)
        elif kind == "event_msg":
            self._add_event(payload)
        elif kind == "response_item":
            self._add_item(payload)
        elif kind == "compacted":
            self.builder.add(Role.INJECTED, as_text(payload.get("message")))
        elif "payload" not in record and "record_type" not in record:
            self._add_item(record)
            self._confirm()  # the old format has no events to wait for
        elif (kind or as_word(record.get("record_type"))) not in NOISE:
            self.builder.skip(kind)

    def finish(self) -> Transcript:
        transcript = self.builder.finish()
        self.builder.rewind(self.rolled_back)
        return transcript

    def _add_header(self, header: Record) -> None:
        transcript = self.builder.transcript
        if transcript.external_id:
            return  # a fork repeats its parent's header
        transcript.external_id = label(header.get("id"))
        transcript.started_at = parse_time(header.get("timestamp"))
        transcript.folder = label(header.get("cwd"))
        transcript.repository_url = label(dig(header, "git", "repository_url"))
        transcript.in_repository = bool(header.get("git"))
        self.is_subagent = "subagent" in as_record(header.get("source"))
        transcript.parent_id = label(dig(header, "source", "subagent", "thread_spawn", "parent_thread_id"))

    def _add_event(self, event: Record) -> None:
        kind, text = kind_of(event), as_text(event.get("message"))
        if kind == "item_completed":
            kind, text = kind_of(as_record(event.get("item"))), _text_of(dig(event, "item", "content"))
        if kind in ("user_message", "usermessage"):
            self.has_typed_events = True
            if as_word(event.get("kind")) in ("", "plain") and self._is_new(Role.HUMAN, text, kind):
                self._add_typed(text)
        elif kind in ("agent_message", "agentmessage"):
            self._add_reply(text, kind)
        elif kind == "thread_rolled_back":
            self._roll_back(as_text(event.get("num_turns")))
        elif kind == "thread_name_updated":
            self.builder.transcript.title = label(event.get("thread_name"))
        elif not NOISY_EVENT.match(kind_of(event)):
            self.builder.skip(f"event_msg/{kind}")

    def _roll_back(self, count: str) -> None:
        """Takes back that many prompts, each with all that followed it."""
        self._confirm()
        if self.prompts and re.fullmatch(r"[1-9][0-9]{0,9}", count):
            kept = max(len(self.prompts) - int(count), 0)
            self.rolled_back.update(range(self.prompts[kept], len(self.builder.transcript.turns)))
            del self.prompts[kept:]
            self.latest.clear()

    def _add_item(self, item: Record) -> None:
        kind, role = kind_of(item), as_word(item.get("role"))
        if role == "user":
            self._add_user_item(item)
        elif role == "assistant":
            self._add_reply(_text_of(item.get("content")), "item")
        elif kind in ("message", "agent_message"):  # the harness, or another agent
            self.builder.add(Role.INJECTED, _text_of(item.get("content")))
        elif kind in ("function_call", "custom_tool_call", "local_shell_call", "web_search_call"):
            self._add_call(item)
        elif kind.endswith("_call_output"):
            self._add_output(item)
        elif kind not in NOISE:
            self.builder.skip(f"response_item/{kind}")

    def _add_user_item(self, item: Record) -> None:
        transcript = self.builder.transcript
        for text in (_text_of(block) for block in as_blocks(item.get("content"))):
            if text.startswith("<environment_context>"):
                transcript.folder = transcript.folder or label(inside("cwd", text))
            if not any(role is Role.HUMAN and part for role, part in split_message(text)):
                self.builder.add_from_user(text)
            elif not IMAGE_MARK.fullmatch(text):
                self.unconfirmed.append(text)
                self.builder.note_copy("" if self.is_subagent else text)

    def _confirm(self) -> None:
        """Adds the waiting items as typed, in a file without events: once the agent acts, none is coming."""
        if self.unconfirmed and not self.has_typed_events:
            self._add_typed("\n".join(self.unconfirmed))
        self.unconfirmed.clear()

    def _add_typed(self, text: str) -> None:
        self.latest.pop(Role.AGENT, None)
        self.prompts.append(len(self.builder.transcript.turns))
        if self.is_subagent:
            self.builder.add(Role.INJECTED, text)
        else:
            self.builder.add_from_user(text)

    def _add_reply(self, text: str, carrier: str) -> None:
        self._confirm()
        text = without("<oai-mem-citation>", "</oai-mem-citation>", text)
        if self._is_new(Role.AGENT, text, carrier):
            self.builder.add(Role.AGENT, text)

    def _is_new(self, role: Role, text: str, carrier: str) -> bool:
        """Tells a new message from a copy, which has the same words in another kind of record."""
        latest, carriers = self.latest.get(role, (None, set()))
        if text.strip() == latest and carrier not in carriers:
            carriers.add(carrier)
            return False
        self.latest[role] = text.strip(), {carrier}
        return True

    def _add_call(self, item: Record) -> None:
        self._confirm()
        arguments, call_id = unpack(first(item, "arguments", "input", "action")), first(item, "call_id", "id")
        process = as_text(dig(arguments, "session_id"))
        if process in self.processes and not dig(arguments, "chars"):
            self.polls[label(call_id)] = self.processes[process]
        else:
            self.builder.add_call(item.get("name") or kind_of(item).removesuffix("_call"), arguments, call_id)

    def _add_output(self, item: Record) -> None:
        call_id = self.polls.get(label(item.get("call_id")), item.get("call_id"))
        text, code = plain_text(item.get("output")), ""
        if "metadata" in (wrapped := as_record(unpack(text))) and "output" in wrapped:
            text, code = as_text(wrapped["output"]), as_text(dig(wrapped, "metadata", "exit_code"))
        elif header := OUTPUT_HEADER.match(text):
            text, code = text[header.end() :], "".join(re.findall(r"code:? (-?\d+)", header[1])[:1])
            for process in re.findall(r"running with session ID (\d+)", header[1]):
                self.processes[process] = call_id
        self.builder.add_result(f"Exit code {code}\n{text}" if is_set(code) else text, call_id, is_error=is_set(code))


def _text_of(content: object) -> str:
    return plain_text([block for block in as_blocks(content) if kind_of(block) in TEXT])

"""Claude Code's session logs and subagent logs, and the Agent SDK's stream of the same records."""

import re
from collections import deque
from collections.abc import Iterable, Iterator

from memoryapp.core.errors import BadFile
from memoryapp.core.transcripts import MEMORY_MARKER, TYPED, Role, Transcript
from memoryapp.readers.blocks import add_content, as_blocks, kind_of, plain_text
from memoryapp.readers.branches import ROOT, Branches, Line
from memoryapp.readers.builder import Builder, label
from memoryapp.readers.dates import parse_time
from memoryapp.readers.injected import APPROVED_PLAN, split_message
from memoryapp.readers.values import Record, as_record, as_records, as_text, as_word, dig, first, is_set

BOOKKEEPING = {
    *("agent-color", "agent-name", "agent-setting", "attribution-snapshot", "content-replacement"),
    *("file-history-snapshot", "last-prompt", "permission-mode", "pr-link", "worktree-state"),
}
NOISE = BOOKKEEPING | {"system", "progress", "mode", "tag", "result", "stream_event", "rate_limit_event"}
NOT_TYPED = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "isSynthetic")
SLASH_COMMAND = re.compile(r"/[a-z][\w:-]*(\s|$)")


def recognises(record: Record) -> bool:
    kind = kind_of(record)
    if kind in ("user", "assistant"):
        return "content" in as_record(record.get("message"))
    return kind in BOOKKEEPING | {"queue-operation"} or "leafUuid" in record or {"parentUuid", "uuid"} <= record.keys()


def read(records: Iterable[Record]) -> Iterator[Transcript]:
    session = Session()
    for record in records:
        session.add(record)
    yield session.finish()


class Session:
    def __init__(self) -> None:
        self.builder = Builder("claude-code")
        self.threads: dict[str, str] = {}  # of every line so far, by uuid
        self.summaries: dict[str, str] = {}  # by the uuid of the last line that they cover
        self.titles: dict[str, str] = {}  # by record type
        self.queue: deque[object] = deque()
        self.delivered: set[str] = set()  # taken from the queue since the agent last spoke
        self.branches = Branches()
        self.line: Line | None = None  # the last of the main thread; what is outside the chain shares its fate
        self.lines: list[Line | None] = []  # of each turn

    def add(self, record: Record) -> None:
        uuid, kind = label(record.get("uuid")), kind_of(record)
        if uuid in self.threads:
            return  # resuming can write earlier lines again
        self.builder.thread = self._thread_of(record)
        self.builder.at = parse_time(record.get("timestamp"))
        if uuid:
            self.threads[uuid] = self.builder.thread
        self._note_origin(record)
        if uuid and not self.builder.thread:
            self._add_to_chain(uuid, kind, record)
        self._add_record(kind, record)
        self.lines += [self.line] * (len(self.builder.transcript.turns) - len(self.lines))

    def _add_to_chain(self, uuid: str, kind: str, record: Record) -> None:
        parent = label(first(record, "parentUuid", "logicalParentUuid"))
        typed = _typed_as(record) if kind == "user" else None
        is_message = kind == "assistant" or (kind == "user" and not is_set(record.get("isMeta")))
        is_root = not parent and "parentUuid" in record and record.get("subtype") != "compact_boundary"
        self.line = self.branches.add(uuid, ROOT if is_root else parent, is_message=is_message, typed=typed)

    def _add_record(self, kind: str, record: Record) -> None:
        if kind in ("user", "assistant"):
            self._add_message(kind, record)
        elif kind == "queue-operation":
            self._follow_queue(as_word(record.get("operation")), record.get("content"))
        elif kind == "attachment":
            attachment = as_record(record.get("attachment"))
            if kind_of(attachment) == "queued_command" and _is_from_person(attachment):
                self._deliver(attachment.get("prompt"))
            elif kind_of(attachment) == "hook_additional_context":
                # Dreamdesk's opening note is kept, to know it again if the agent repeats it.
                note = plain_text(attachment.get("content"))
                self.builder.add(Role.INJECTED, note if MEMORY_MARKER in note else "")
        elif kind == "summary":
            self.summaries[label(record.get("leafUuid"))] = label(record.get("summary"))
        elif kind in ("custom-title", "ai-title"):
            self.titles[kind] = label(first(record, "customTitle", "aiTitle"))
        elif kind == "last-prompt":
            self.builder.note_copy(as_text(record.get("lastPrompt")))
        elif kind not in NOISE:
            self.builder.skip(kind)

    def finish(self) -> Transcript:
        transcript = self.builder.finish()
        self.branches.mark_rewound()
        self.builder.rewind(index for index, line in enumerate(self.lines) if line and line.is_rewound)
        if not all(turn.thread for turn in transcript.turns):
            # A file often opens with the summaries of other sessions.
            own = [title for leaf, title in self.summaries.items() if not leaf or leaf in self.threads]
            transcript.title = self.titles.get("custom-title") or self.titles.get("ai-title") or "".join(own[-1:])
        return transcript

    def _thread_of(self, record: Record) -> str:
        if not is_set(record.get("isSidechain")):
            return label(record.get("parent_tool_use_id"))
        inherited = self.threads.get(label(record.get("parentUuid")))
        return label(record.get("agentId")) or inherited or label(record.get("uuid")) or "subagent"

    def _note_origin(self, record: Record) -> None:
        transcript = self.builder.transcript
        transcript.external_id = transcript.external_id or label(first(record, "sessionId", "session_id"))
        if not transcript.folder:
            transcript.folder = label(record.get("cwd"))
            transcript.in_repository = label(record.get("gitBranch")) not in ("", "HEAD")  # HEAD: outside Git too

    def _add_message(self, kind: str, record: Record) -> None:
        content = dig(record, "message", "content")
        if not isinstance(record.get("message"), dict):
            raise BadFile('a conversation line has no "message"')
        if kind == "assistant":
            self.delivered.clear()
            is_canned = is_set(record.get("isApiErrorMessage")) or dig(record, "message", "model") == "<synthetic>"
            add_content(self.builder, Role.INJECTED if is_canned else Role.AGENT, content)
        else:
            may_hold_typed = _is_from_person(record) or APPROVED_PLAN.match(as_text(content))
            role = Role.HUMAN if may_hold_typed else Role.INJECTED
            add_content(self.builder, role, self._undelivered(content))
            self._add_answers(as_record(record.get("toolUseResult")))

    def _add_answers(self, result: Record) -> None:
        """Adds the answers to the agent's multiple-choice question that were typed, being none of the choices."""
        questions = as_records(result.get("questions"))
        choices = [as_text(option.get("label")) for item in questions for option in as_records(item.get("options"))]
        for answer in map(as_text, as_record(result.get("answers")).values() if choices else ()):
            if answer not in choices and not set(answer.split(", ")) <= set(", ".join(choices).split(", ")):
                self.builder.add(Role.HUMAN, answer)

    def _follow_queue(self, operation: str, content: object) -> None:
        """Makes a turn of text as it leaves the queue, since only then is it known whether a user line follows."""
        if operation == "enqueue":
            self.queue.append(content)
        elif operation == "popall":  # taken back into the editor
            self.queue.clear()
        elif operation in ("dequeue", "remove"):
            if content and content in self.queue:
                self.queue.remove(content)
            elif self.queue and not content:
                content = self.queue.popleft()
            if operation == "remove":
                self._deliver(content)
            else:
                self.builder.note_copy(plain_text(content))

    def _deliver(self, content: object) -> None:
        for block in self._undelivered(content):
            if text := as_text(block.get("text")):
                self.delivered.add(text)
                add_content(self.builder, Role.COMMAND if SLASH_COMMAND.match(text) else Role.HUMAN, block)

    def _undelivered(self, content: object) -> list[Record]:
        return [block for block in as_blocks(content) if as_text(block.get("text")) not in self.delivered]


def _typed_as(record: Record) -> Role | None:
    """Returns the role of a line that is a prompt."""
    blocks = as_blocks(dig(record, "message", "content"))
    if not _is_from_person(record) or any(kind_of(block) == "tool_result" for block in blocks):
        return None
    parts = (part for block in blocks for part in split_message(as_text(block.get("text"))))
    return next((role for role, text in parts if text and role in TYPED), None)


def _is_from_person(record: Record) -> bool:
    origin = as_word(dig(record, "origin", "kind") or record.get("commandMode"))
    return origin in ("", "human", "prompt") and not any(is_set(record.get(flag)) for flag in NOT_TYPED)

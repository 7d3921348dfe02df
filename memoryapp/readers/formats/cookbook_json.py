"""The JSON export of a Managed Agents session, as Anthropic's dreaming cookbook writes it."""

from collections.abc import Iterable, Iterator

from memoryapp.core.errors import BadFile
from memoryapp.core.transcripts import Outcome, Role, Transcript
from memoryapp.readers.blocks import add_content, kind_of, plain_text
from memoryapp.readers.builder import Builder, label
from memoryapp.readers.dates import parse_time
from memoryapp.readers.messages import is_incognito
from memoryapp.readers.values import Record, as_record, as_records, as_text, as_word, first, is_set

MESSAGES = {
    "user.message": Role.HUMAN,
    "agent.message": Role.AGENT,
    "agent.thread_message_sent": Role.AGENT,
    "agent.thread_message_received": Role.INJECTED,
    "system.message": Role.INJECTED,
}
NOISE = ("session.", "span.", "agent.thinking", "agent.thread_context_compacted", "user.interrupt")
OUTCOMES = {"satisfied": Outcome.SUCCESS, "failed": Outcome.FAILURE, "max_iterations_reached": Outcome.FAILURE}


def recognises(record: Record) -> bool:
    return as_word(record.get("log_format")) == "managed_agents_export"


def read(records: Iterable[Record]) -> Iterator[Transcript]:
    for record in records:
        if not isinstance(record.get("threads"), list):
            raise BadFile('the export has no list of "threads"; export the session again')
        session = as_record(record.get("session"))
        builder = Builder("cookbook", session.get("id"), session.get("title"), parse_time(session.get("created_at")))
        builder.transcript.incognito = is_incognito(session) or is_incognito(record)
        for resource in as_records(session.get("resources")):
            if kind_of(resource) == "github_repository":
                builder.transcript.repository_url = label(resource.get("url"))
        seen = set()  # a sub-thread's call that needs approval is posted to the primary thread too
        for thread in as_records(record["threads"]):
            builder.thread = (label(thread.get("id")) or "subagent") if thread.get("parent_thread_id") else ""
            for event in as_records(thread.get("events")):
                if not (key := label(event.get("id"))) or key not in seen:
                    seen.add(key)
                    _add_event(builder, event)
        yield builder.finish()


def _add_event(builder: Builder, event: Record) -> None:
    kind = kind_of(event)
    if "." not in kind:
        kind = kind.replace("_", ".", 1)  # some exporters write agent_tool_use
    builder.at = parse_time(event.get("processed_at"))
    if kind in MESSAGES:
        add_content(builder, MESSAGES[kind], event.get("content"))
    elif kind.endswith("tool_use"):
        name = "/".join(filter(None, (as_text(event.get("mcp_server_name")), as_text(event.get("name")))))
        builder.add_call(name, event.get("input"), event.get("id"))
    elif kind.endswith("tool_result"):
        call_id = first(event, "tool_use_id", "mcp_tool_use_id", "custom_tool_use_id")
        builder.add_result(plain_text(event.get("content")), call_id, is_error=is_set(event.get("is_error")))
    elif kind in ("user.tool_confirmation", "user.define_outcome"):
        builder.add(Role.HUMAN, as_text(first(event, "deny_message", "description")))
    elif kind == "span.outcome_evaluation_end":
        builder.transcript.outcome = OUTCOMES.get(as_word(event.get("result")), Outcome.UNKNOWN)
    elif not kind.startswith(NOISE):
        builder.skip(kind)

"""Chat-completions message lists: requests, logs of them, and the runs of benchmarks, whose user is no person."""

import re
from collections.abc import Iterable, Iterator

from memoryapp.core.transcripts import Outcome, Role, Transcript
from memoryapp.readers import messages
from memoryapp.readers.blocks import add_content, plain_text
from memoryapp.readers.builder import Builder, label
from memoryapp.readers.values import Record, as_list, as_records, as_text, as_word, dig, first, is_set, unpack

LIST_KEYS = ("messages", "history", "traj", "input")
BENCHMARK_TASK = re.compile(r"[\w.-]+__([\w.-]+)-\d+")  # owner__repository-issue


def recognises(record: Record) -> bool:
    return any(map(messages.is_message, as_list(first(messages.request_of(record), *LIST_KEYS))))


def read(records: Iterable[Record]) -> Iterator[Transcript]:
    return messages.read_requests(records, _read_run)


def _read_run(record: Record) -> Builder:
    builder = messages.start("openai-chat", record)
    body = messages.request_of(record)
    items = first(body, *LIST_KEYS)
    if "input" in body:
        add_content(builder, Role.INJECTED, body.get("instructions"))
    if "trajectory" in record or "trajectory_format" in record:
        _add_swe_agent(builder, record, as_records(items))
    elif "traj" in record or any(as_text(dig(item, "content")).endswith("###STOP###") for item in as_list(items)[-1:]):
        messages.add_messages(builder, items, _add_simulated)
    else:
        messages.add_messages(builder, items, messages.add_logged_content)
    if re.fullmatch(r"\d+(\.\d+)?", reward := as_word(record.get("reward"))):
        builder.transcript.outcome = Outcome.SUCCESS if float(reward) >= 1 else Outcome.FAILURE
    return builder


def _add_simulated(builder: Builder, role: Role, content: object) -> None:
    """Adds a message of tau-bench, whose customers are played by a model, and a different one in each run."""
    if role is Role.HUMAN:
        builder.add(Role.OUTSIDE, plain_text(content).replace("###STOP###", ""))
    else:
        add_content(builder, role, content)


def _add_swe_agent(builder: Builder, record: Record, history: list[Record]) -> None:
    steps = [_with_action(step) for step in history if not is_set(step.get("is_demo"))]
    messages.add_messages(builder, steps, _add_unattended)
    config = unpack(record.get("replay_config"))
    builder.transcript.repository_url = label(dig(config, "env", "repo", "github_url"))
    for name in (record.get("instance_id"), dig(config, "problem_statement", "id"), dig(config, "agent", "name")):
        if task := BENCHMARK_TASK.fullmatch(label(name)[:200]):
            builder.transcript.project = task[1]
    # A submitted patch may still be wrong, so only giving up is a known outcome.
    if re.search("exit_|error|exceeded", as_word(dig(record, "info", "exit_status"))):
        builder.transcript.outcome = Outcome.FAILURE


def _with_action(step: Record) -> Record:
    if step.get("tool_calls") or not step.get("action"):
        return step
    return {**step, "content": step.get("thought"), "tool_calls": [{"name": "bash", "arguments": step["action"]}]}


def _add_unattended(builder: Builder, role: Role, content: object) -> None:
    """Adds a message. The user is a template around the task until the agent acts, and then a command's output."""
    turns = builder.transcript.turns
    if role is not Role.HUMAN:
        add_content(builder, role, content)
    elif turns and turns[-1].role is not Role.INJECTED:
        text = plain_text(content)
        builder.add_result(text, is_error=messages.EXIT_CODE.match(text) is not None)
    else:
        add_content(builder, Role.INJECTED, content)

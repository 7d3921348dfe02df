"""One request through the user's own Claude Code."""

import json
import os
import re

from reviewapp.spending.prices import Usage
from reviewapp.spending.providers import ANTHROPIC_URL, Provider
from workers.llm.enclosure import Event, enclosure
from workers.llm.wire import Answer, Ending, Request

REPLY_TOOL = "StructuredOutput"  # how it asks for a reply of a schema; a call to it does nothing
ARGUMENTS = (
    "--print",
    "--safe-mode",  # no hooks, plugins, skills or CLAUDE.md. `--bare` would also drop a subscription's sign-in
    "--setting-sources=",
    "--strict-mcp-config",
    "--tools=",
    "--disable-slash-commands",
    "--no-chrome",
    "--no-session-persistence",
    "--max-turns=1",
    "--input-format=stream-json",
    "--output-format=stream-json",
    "--include-partial-messages",  # so that a long reply is no silence
    "--verbose",
)
# These would send the text to another place, or on another account than the sign-in's.
DIVERSIONS = (
    *(f"ANTHROPIC_{name}" for name in ("API_KEY", "AUTH_TOKEN", "CUSTOM_HEADERS", "UNIX_SOCKET", "PROFILE")),
    *(f"ANTHROPIC_DEFAULT_{alias}_MODEL" for alias in ("HAIKU", "SONNET", "OPUS", "FABLE")),
    *(f"CLAUDE_CODE_USE_{cloud}" for cloud in ("BEDROCK", "MANTLE", "VERTEX", "FOUNDRY", "GATEWAY")),
    *(f"CLAUDE_CODE_USE_ANTHROPIC_{cloud}" for cloud in ("AWS", "GOOGLE_CLOUD")),
    *("ANTHROPIC_FEDERATION_RULE_ID", "CLAUDE_CODE_EXTRA_BODY", "CLAUDE_CODE_ENABLE_TELEMETRY"),
)
VARIABLES = {
    **dict.fromkeys(DIVERSIONS, ""),
    "ANTHROPIC_BASE_URL": ANTHROPIC_URL,
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or an `@path` in a transcript would have that file read and sent
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "ENABLE_TOOL_SEARCH": "false",
    # The caller retries, so that each attempt is in the ledger and under the caps.
    "CLAUDE_CODE_MAX_RETRIES": "0",
    "CLAUDE_CODE_NO_MODEL_FALLBACK": "1",
    "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK": "1",
}
SIGN_IN = ("CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN")  # the second is a subscription's, from `claude setup-token`
KEY_SOURCES = ("ANTHROPIC_API_KEY", "apiKeyHelper")  # as it names those that are no sign-in
STOPS = {"max_tokens": Ending.TRUNCATED, "model_context_window_exceeded": Ending.TRUNCATED, "refusal": Ending.REFUSED}
ERRORS = {"rate_limit": Ending.LIMITED, "billing_error": Ending.LIMITED, "authentication_failed": Ending.SIGNED_OUT}
LIMIT_WORDS = re.compile(r"hit your .*limit|(usage|weekly|hour) limit|out of (extra )?usage", re.IGNORECASE)


def send(provider: Provider, request: Request) -> Answer:
    answer = Answer(Ending.BROKEN)
    variables = VARIABLES | {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(request.reply_tokens)}
    sign_in = {name: os.environ[name] for name in SIGN_IN if name in os.environ}
    # Text that a program has composed is not searched for slash commands or mentions.
    message = {"type": "user", "client_composed": True, "message": {"role": "user", "content": request.data}}
    with enclosure(provider, answer) as inside:
        arguments = [
            *ARGUMENTS,
            # No flag turns off the `env` block of ~/.claude.json. That outranks our variables, and this outranks it.
            f"--settings={inside.write('settings.json', json.dumps({'env': variables}))}",
            f"--model={request.model}",
            f"--system-prompt-file={inside.write('instructions.md', request.instructions)}",
            f"--json-schema={json.dumps(request.schema)}",
        ]
        with inside.run(arguments, variables | sign_in, json.dumps(message, ensure_ascii=False) + "\n") as events:
            for event in events:
                if _take(event, request, answer):
                    break
    return answer


def _take(event: Event, request: Request, answer: Answer) -> bool:
    """Adds an event to the answer, and tells whether that is complete."""
    match event:
        case {"type": "stderr", "text": text}:
            answer.detail = text
        case {"type": "system", "subtype": "init", "apiKeySource": source} if source in KEY_SOURCES:
            answer.ending, answer.detail = Ending.SIGNED_OUT, f"its settings give it a key instead ({source})"
            return True
        case {"type": "system", "subtype": "init"}:
            if set(event.get("tools", ())) - {REPLY_TOOL} or event.get("mcp_servers"):
                answer.ending, answer.detail = Ending.BROKEN, "it started with tools, although it was told not to"
                return True
            answer.ending = Ending.CUT_OFF
        case {"type": "stream_event", "event": {"delta": {"stop_reason": stop}}} if stop in STOPS:
            # Left to itself, it would ask again several times.
            answer.status, answer.ending = 200, STOPS[stop]
            answer.usage = Usage(output=request.reply_tokens if answer.ending == Ending.TRUNCATED else 0)
            return True
        case {"type": "stream_event"}:
            answer.status = 200
        case {"type": "assistant", "error": str(error)}:
            answer.ending = ERRORS.get(error, Ending.CUT_OFF)
        case {"type": "assistant", "message": {"content": list(blocks)}}:
            answer.status = 200
            for block in blocks:
                _take_block(block, answer)
            return answer.ending == Ending.USED_TOOL
        case {"type": "result"}:
            _take_result(event, answer)
            return True
    return False


def _take_block(block: Event, answer: Answer) -> None:
    match block:
        case {"type": "text", "text": text} if not answer.parts:
            answer.parts = [text]
        case {"type": "tool_use", "name": name, "input": reply} if name == REPLY_TOOL:
            answer.parts = [json.dumps(reply, ensure_ascii=False)]
        case {"type": str(kind)} if kind.endswith("tool_use"):
            answer.ending = Ending.USED_TOOL


def _take_result(result: Event, answer: Answer) -> None:
    counts = result.get("usage") or {}
    names = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    answer.usage = Usage(*(counts.get(name) or 0 for name in names))
    said = result.get("result") or " ".join(result.get("errors") or ())
    if result.get("permission_denials"):
        answer.ending = Ending.USED_TOOL
    # It runs out of turns when it finds fault with the reply. The caller does its own checking.
    elif not result.get("is_error") or result.get("subtype") == "error_max_turns":
        answer.status, answer.ending = 200, Ending.ANSWERED
        if "structured_output" in result:
            answer.parts = [json.dumps(result["structured_output"], ensure_ascii=False)]
    elif answer.ending in ERRORS.values():
        answer.detail = said
    elif LIMIT_WORDS.search(said):  # its subtype is "success" all the same
        answer.ending, answer.detail = Ending.LIMITED, said
    else:
        answer.take_programs_error(result.get("api_error_status") or 0, said)

"""One request to Anthropic's Messages API."""

from dataclasses import replace
from functools import lru_cache

import anthropic
from anthropic.types import MessageDeltaUsage, RawMessageStreamEvent

from reviewapp.spending.prices import Usage
from reviewapp.spending.providers import Provider
from workers.llm.wire import NO_KEY, Answer, Ending, Request, ambient_headers, deadline

ENDINGS: dict[str, Ending] = {
    "max_tokens": Ending.TRUNCATED,
    "model_context_window_exceeded": Ending.TRUNCATED,
    "refusal": Ending.REFUSED,
    "schema_enforcement_failed": Ending.INVALID,
}


def send(provider: Provider, request: Request) -> Answer:
    answer = Answer()
    try:
        # Streamed and validated by the caller, because `messages.parse` hides why a reply stopped.
        stream = _client(provider.base_url, provider.api_key).messages.create(
            model=request.model,
            max_tokens=request.reply_tokens,
            system=[{"type": "text", "text": request.instructions, "cache_control": {"type": "ephemeral"}}],
            messages=[{"role": "user", "content": request.data}],
            output_config={"format": {"type": "json_schema", "schema": anthropic.transform_schema(request.schema)}},
            stream=True,
            workspace_id=provider.workspace or anthropic.omit,
            timeout=provider.timeout_seconds,
        )
        answer.status = stream.response.status_code
        with stream, deadline(provider.timeout_seconds, stream.close, answer):
            for event in stream:
                _take(event, answer)
    except anthropic.APIStatusError as error:
        answer.take_error(error.status_code, error.response.headers, error.body)
    except anthropic.APITimeoutError:
        answer.ending = Ending.TIMED_OUT
    except (anthropic.APIError, ValueError, AttributeError):  # the last two: an event that is not of this protocol
        answer.ending = Ending.CUT_OFF if answer.status else Ending.UNREACHABLE
    return answer


@lru_cache(maxsize=1)
def _client(base_url: str, key: str) -> anthropic.Anthropic:
    left_out = dict.fromkeys(ambient_headers("ANTHROPIC_CUSTOM_HEADERS"), anthropic.omit)
    return anthropic.Anthropic(
        api_key=key or NO_KEY,
        base_url=base_url,
        max_retries=0,  # the caller retries, so that each attempt is in the ledger and under the caps
        default_headers={**left_out, "Authorization": f"Bearer {key or NO_KEY}"},  # type: ignore[dict-item]
        http_client=anthropic.DefaultHttpxClient(follow_redirects=False),
        open_telemetry=False,
    )


def _take(event: RawMessageStreamEvent, answer: Answer) -> None:
    if event.type == "message_start":
        _count(event.message.usage, answer)
    elif event.type == "content_block_delta" and event.delta.type == "text_delta":
        answer.parts.append(event.delta.text)
    elif event.type == "message_delta":
        _count(event.usage, answer)
        if event.delta.stop_reason:
            answer.ending = ENDINGS.get(event.delta.stop_reason, Ending.ANSWERED)


def _count(usage: anthropic.types.Usage | MessageDeltaUsage | None, answer: Answer) -> None:
    """Takes an event's token counts. They are running totals, and any may be left out."""
    if usage:
        counts = {
            "input": usage.input_tokens,
            "output": usage.output_tokens,
            "cache_read": usage.cache_read_input_tokens,
            "cache_write": usage.cache_creation_input_tokens,
        }
        answer.usage = replace(answer.usage or Usage(), **{name: count for name, count in counts.items() if count})

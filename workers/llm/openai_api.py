"""One request to a chat-completions endpoint: OpenAI's, Ollama's, llama.cpp's, vLLM's or a gateway's."""

import re
from functools import lru_cache
from typing import Any

import openai
from openai.types.chat import ChatCompletionChunk

from reviewapp.spending.prices import Usage
from reviewapp.spending.providers import Provider
from workers.llm.wire import NO_KEY, Answer, Ending, Request, ambient_headers, deadline

ENDINGS: dict[str, Ending] = {"length": Ending.TRUNCATED, "content_filter": Ending.REFUSED}
UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]")  # kana and Chinese characters


def send(provider: Provider, request: Request) -> Answer:
    answer = Answer()
    # OpenAI's own newer models refuse the old name, and some other servers ignore the new one.
    is_openai = provider.host.endswith((".openai.com", ".azure.com"))
    limit: dict[str, Any] = {"max_completion_tokens" if is_openai else "max_tokens": request.reply_tokens}
    try:
        stream = _client(provider.base_url, provider.api_key).chat.completions.create(
            model=request.model,
            # These servers cache a repeated beginning by themselves.
            messages=[{"role": "system", "content": request.instructions}, {"role": "user", "content": request.data}],
            response_format={
                "type": "json_schema",
                "json_schema": {"name": "reply", "schema": request.schema, "strict": True},
            },
            stream=True,
            stream_options={"include_usage": True},
            timeout=provider.timeout_seconds,
            **limit,
        )
        answer.status = stream.response.status_code
        with stream, deadline(provider.timeout_seconds, stream.close, answer):
            for chunk in stream:
                _take(chunk, answer)
    except openai.APIStatusError as error:
        answer.take_error(error.status_code, error.response.headers, error.body)
    except openai.APITimeoutError:
        answer.ending = Ending.TIMED_OUT
    except (openai.APIConnectionError, ValueError, AttributeError):  # the last two: a chunk not of this protocol
        answer.ending = Ending.CUT_OFF if answer.status else Ending.UNREACHABLE
    except openai.APIError as error:
        answer.take_error(200, {}, error.body)
    if answer.usage and _was_cut_to_fit(request, answer.usage.all_input):
        answer.ending = Ending.TOO_LONG
    return answer


@lru_cache(maxsize=1)
def _client(base_url: str, key: str) -> openai.OpenAI:
    ambient = [*ambient_headers("OPENAI_CUSTOM_HEADERS"), "OpenAI-Organization", "OpenAI-Project"]
    left_out = dict.fromkeys((name for name in ambient if name.lower() != "authorization"), openai.omit)
    return openai.OpenAI(
        api_key=key or NO_KEY,
        base_url=base_url,
        max_retries=0,  # the caller retries, so that each attempt is in the ledger and under the caps
        default_headers={**left_out, "Authorization": f"Bearer {key or NO_KEY}"},  # type: ignore[dict-item]
        http_client=openai.DefaultHttpxClient(follow_redirects=False),
    )


def _take(chunk: ChatCompletionChunk, answer: Answer) -> None:
    if usage := chunk.usage:
        details = usage.prompt_tokens_details
        read, written = (details.cached_tokens or 0, details.cache_write_tokens or 0) if details else (0, 0)
        fresh = max((usage.prompt_tokens or 0) - read - written, 0)
        answer.usage = Usage(fresh, usage.completion_tokens or 0, read, written)
    for choice in chunk.choices or ():
        if choice.delta and choice.delta.content:
            answer.parts.append(choice.delta.content)
        if choice.delta and choice.delta.refusal:
            answer.ending = Ending.REFUSED
        if choice.finish_reason and answer.ending != Ending.REFUSED:
            answer.ending = ENDINGS.get(choice.finish_reason, Ending.ANSWERED)


def _was_cut_to_fit(request: Request, tokens_read: int) -> bool:
    """Whether the server silently dropped what its context cannot hold, as Ollama does, leaving a round count."""
    is_round = tokens_read > 2000 and (tokens_read + 16) % 1024 <= 32
    return is_round and tokens_read < _fewest_tokens(f"{request.instructions} {request.data}")


def _fewest_tokens(text: str) -> int:
    """No tokenizer needs fewer: one for a word, and one for two characters of a script that has no spaces."""
    spaced, unspaced = UNSPACED.subn(" ", text)
    return len(re.findall(r"[^\W_]+", spaced)) + unspaced // 2

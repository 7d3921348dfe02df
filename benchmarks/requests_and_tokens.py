"""Counts the requests and tokens of a dream over 11 generated transcripts, of 283 KB in all.

    python -m benchmarks.requests_and_tokens

The real SDKs talk to the tests' loopback server. Requests and bytes are exact. Tokens are that server's count, a token
for four bytes; its replies hold no thinking, so the dollars are a floor.
"""

import json
import random
from dataclasses import replace

from benchmarks.home import fresh_home
from tests.support.large_stores import NAMES, THINGS

SIZES_KB = (4, 7, 9, 12, 15, 18, 22, 28, 36, 52, 77)
MOST_REQUESTS = 25


def transcript(number, size):
    """A person's rules among an agent's commands. No two lines of output are alike, so folding saves nothing."""
    chance = random.Random(number)
    messages = []
    while (length := len(json.dumps(messages))) < size:
        name, thing, call = chance.choice(NAMES), chance.choice(THINGS), f"call-{len(messages)}"
        rule = f" Always drain the {name} {thing} before a restart." * (len(messages) % 20 == 0)
        lines = range(min(chance.randint(5, 60), (size - length) // 50))
        log = "\n".join(
            f"{chance.randrange(10**8):08} {name} wrote {chance.randrange(10**6)} rows to {thing}" for _ in lines
        )
        function = {"name": "bash", "arguments": json.dumps({"command": f"ops restart {name}-{thing}"})}
        messages += [
            {"role": "user", "name": "Ada", "content": f"Restart the {name} {thing}.{rule}"},
            {"role": "assistant", "tool_calls": [{"id": call, "type": "function", "function": function}]},
            {"role": "tool", "tool_call_id": call, "content": log or "done"},
            {"role": "assistant", "content": f"The {name} {thing} is running again."},
        ]
    return {"id": f"session-{number}", "started_at": f"2026-03-{number + 1:02}T09:00:00Z", "messages": messages}


def measure(provider, paths):
    from django.conf import settings
    from django.db.models import Sum

    from memoryapp.access.permissions import OPERATOR
    from memoryapp.accounts.stores import ensure_store
    from memoryapp.ingest.files import ingest
    from reviewapp.dreams.lifecycle import start_dream
    from reviewapp.spending.estimates import estimate_unread
    from tests.support.model_server import ModelServer
    from workers.runner import finish_dream

    store = ensure_store(provider)
    ingest(store, paths, actor=OPERATOR)
    with ModelServer() as server:
        settings.CONFIG = replace(settings.CONFIG, **server.settings(provider))
        estimate = estimate_unread(store)
        dream = start_dream(store, actor=OPERATOR)
        finish_dream(dream)
    assert dream.readings.filter(state="read").count() == len(paths), dream.error
    sums = dream.model_calls.aggregate(Sum("input_tokens"), Sum("cached_tokens"), Sum("output_tokens"))
    sent = sum(len(f"{asked.instructions}{asked.data}".encode()) for asked in server.asked)
    print(
        f"{provider}: {len(server.asked)} requests, {len(server.readings)} of them to analyze; {sent // 1000} KB sent"
    )
    print("  {:,} tokens in, {:,} of them from the cache; {:,} out".format(*sums.values()))
    print(f"  {dream.changes.count()} changes for ${dream.cost_usd:.4f}\n  Estimated beforehand: {estimate}")
    return len(server.asked)


def main():
    with fresh_home() as home:
        paths = [home / f"{number}.json" for number in range(len(SIZES_KB))]
        for number, (path, size) in enumerate(zip(paths, SIZES_KB, strict=True)):
            path.write_text(json.dumps(transcript(number, size * 1000)))
        print(f"{len(paths)} transcripts, {sum(path.stat().st_size for path in paths) // 1000} KB")
        most = max(measure(provider, paths) for provider in ("anthropic", "openai"))
    return int(most > MOST_REQUESTS)


if __name__ == "__main__":
    raise SystemExit(main())

"""Counts what a dream sends to a model, beside the text that it had and the estimate that it gave.

    python -m benchmarks.requests_and_tokens [FOLDER...]

Each folder is one project's history. With none, it uses 11 generated transcripts of 283 KB in all. The real SDK talks
to the tests' loopback server, so requests and bytes are exact. Its stand-in for a model makes claims of each session's
first typed sentences, so that the organizer has work too.
"""

import json
import random
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

from benchmarks.home import fresh_home
from tests.support.large_stores import NAMES, THINGS

SIZES_KB = (4, 7, 9, 12, 15, 18, 22, 28, 36, 52, 77)
MOST_REQUESTS = 60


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


def stand_in(asked):
    from tests.support.model_server import analysis, claim, plain_reader

    if asked.is_judging:
        return plain_reader(asked)
    claims = []
    for place, turns in enumerate(asked.sessions):
        typed = [(number, text.split("\n")[0][:200]) for number, label, text in turns if label.startswith("person")]
        sentences = [(number, text) for number, text in typed if len(text) > 40][: 1 + place % 2]
        claims += (claim(number, text, kind="fact") for number, text in sentences)
    return analysis(asked, *claims)


def measure(name, paths):
    from django.conf import settings
    from django.db.models import Sum

    from memoryapp.access.permissions import OPERATOR
    from memoryapp.accounts.stores import ensure_store
    from memoryapp.ingest.files import ingest
    from memoryapp.models import Turn
    from reviewapp.dreams.lifecycle import start_dream
    from reviewapp.spending.estimates import estimate_unread
    from reviewapp.spending.grouping import Bytes
    from reviewapp.spending.providers import BYTES_PER_TOKEN
    from tests.support.model_server import ModelServer
    from workers.runner import finish_dream

    store = ensure_store(name)
    ingest(store, paths, actor=OPERATOR, project=name)
    with ModelServer(stand_in) as server:
        settings.CONFIG = replace(settings.CONFIG, **server.settings("anthropic"))
        estimate = estimate_unread(store)
        dream = start_dream(store, actor=OPERATOR)
        finish_dream(dream)
    assert not dream.readings.exclude(state="read").exists(), dream.error
    return Counter(
        sessions=dream.readings.count(),
        text=Turn.objects.filter(source__store=store).aggregate(size=Sum(Bytes("text")))["size"],
        requests=len(server.asked),
        sent=sum(len(f"{asked.instructions}{asked.data}{asked.schema}".encode()) for asked in server.asked),
        estimated_requests=estimate.requests,
        estimated=estimate.input_tokens * BYTES_PER_TOKEN,
    )


def report(name, counts):
    share, ratio = counts["sent"] / counts["text"], counts["estimated"] / counts["sent"]
    print(
        f"{name}: {counts['sessions']} sessions of {counts['text'] // 1000:,} KB. {counts['requests']} requests of"
        f" {counts['sent'] // 1000:,} KB ({share:.1%}). Estimated: {counts['estimated_requests']} requests, and"
        f" {ratio:.2f} times the bytes."
    )


def main():
    with fresh_home() as home:
        generated = home / "generated"
        generated.mkdir()
        for number, size in enumerate(SIZES_KB):
            (generated / f"{number}.json").write_text(json.dumps(transcript(number, size * 1000)))
        total = Counter()
        for number, folder in enumerate(map(Path, sys.argv[1:] or [generated])):
            counts = measure(f"history-{number}", sorted(path for path in folder.rglob("*") if path.is_file()))
            report(folder.name, counts)
            total += counts
        report("In all", total)
    return int(total["requests"] > MOST_REQUESTS)


if __name__ == "__main__":
    raise SystemExit(main())

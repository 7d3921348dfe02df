"""Times the built-in dream over generated transcripts: `python -m benchmarks.dream [--megabytes 12 120]`.

A session is about 25 kB, like a working one: a dozen remarks, commands that sometimes fail, and a lot of log. The
remarks are the classifier's own examples, each made distinct by a name, so no two sessions share their work.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

from workers.training.messages import all_lines, message_of

MANAGE = Path(__file__).resolve().parents[1] / "manage.py"
EXCHANGES, PROJECTS, LASTING_SHARE, FAILING_SHARE = 12, 15, 0.15, 0.08
VERBS = ("deploy", "migrate", "sync", "build", "restart", "backfill", "verify")
EVENTS = ("request served", "cache miss", "pool acquire", "lease renewed", "job done", "probe passed")


def name(chance: random.Random) -> str:
    return "".join(chance.choice("bdfgklmnprstvz") + chance.choice("aeiou") for _ in range(3))


def log(chance: random.Random) -> str:
    lines = (
        f"10:{minute:02}:{chance.randrange(60):02} INFO {chance.choice(EVENTS)} id={chance.getrandbits(40):x}"
        for minute in range(chance.randrange(10, 58))
    )
    return "\n".join(lines)


def ran(call: str, command: str, output: str) -> list[dict]:
    function = {"name": "bash", "arguments": json.dumps({"command": command})}
    return [
        {"role": "assistant", "content": "Running it.", "tool_calls": [{"id": call, "function": function}]},
        {"role": "tool", "tool_call_id": call, "content": output},
    ]


def session(number: int, chance: random.Random, lasting: list[str], talk: list[str]) -> dict:
    messages = []
    for exchange in range(EXCHANGES):
        said, service = chance.choice(lasting if chance.random() < LASTING_SHARE else talk), name(chance)
        messages.append({"role": "user", "name": f"Person {number % 7}", "content": f"{said.rstrip('.?')} ({service})"})
        command = f"opsctl {chance.choice(VERBS)} {service} --env prod"
        if chance.random() < FAILING_SHARE:
            messages += ran(f"f{exchange}", command, "error: the target is locked")
            command += f" --{name(chance)}"
        messages += ran(f"c{exchange}", command, log(chance))
        messages.append(
            {"role": "assistant", "content": f"That finished for {service}, with nothing unusual in the log."}
        )
    started = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=number)
    return {
        "id": f"session-{number}",
        "title": f"Work on {name(chance)}",
        "project": f"project-{number % PROJECTS}",
        "started_at": started.isoformat(),
        "messages": messages,
    }


@cache
def remarks() -> tuple[list[str], list[str]]:
    """Those that last, and the rest."""
    messages = [message_of(line) for file, lines in all_lines() if file.stem.startswith("sentences-") for line in lines]
    return [each.text for each in messages if any(each.marks)], [each.text for each in messages if not any(each.marks)]


def generate(folder: Path, megabytes: float) -> int:
    chance, size, number = random.Random(0), 0, 0
    folder.mkdir()
    while size < megabytes * 1e6:
        size += (folder / f"{number}.json").write_text(json.dumps(session(number, chance, *remarks())))
        number += 1
    return number


def run(home: Path, *arguments: object) -> tuple[dict, float, float, float]:
    """What the command printed, its seconds by the clock and of CPU, and its peak memory in MB."""
    env = {**os.environ, "DREAMDESK_HOME": str(home), "DREAMDESK_MODEL_PROVIDER": "builtin"}
    started = time.perf_counter()
    command = [sys.executable, str(MANAGE), *map(str, arguments), "--json"]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{arguments[0]} failed")
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return json.loads(output), time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, nargs="+", default=[12, 120])
    first = 0.0
    for megabytes in parser.parse_args().megabytes:
        with tempfile.TemporaryDirectory() as scratch:
            sessions = generate(Path(scratch, "in"), megabytes)
            run(Path(scratch, "home"), "ingest", Path(scratch, "in"))
            dream, seconds, cpu, peak = run(Path(scratch, "home"), "dream")
        first = first or seconds
        print(
            f"{megabytes:g} MB, {sessions} sessions, {dream['changes']} changes: {seconds:.1f} s "
            f"({seconds / first:.1f} times the first), {cpu:.1f} s of CPU, {peak:.0f} MB at most",
            flush=True,
        )


if __name__ == "__main__":
    main()

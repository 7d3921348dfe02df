"""Recall's speed beside mem0's, on the same generated texts and the same embedding model.

    python -m benchmarks.recall

mem0 gets an environment of its own, which is made if it is missing. Its telemetry is off, and its language model's
address is a local stand-in. Exits 1 if a target is missed.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from benchmarks.home import fresh_home
from tests.support.large_stores import build_store

ROOT = Path(__file__).resolve().parents[1]
MEM0 = ("mem0ai==2.2.1", "fastembed==0.10.0")
QUESTIONS = {
    "fact": "What do we know about the port or the logs of the {subject}?",
    "decision": "Why did we choose what we use for the {subject}?",
    "lesson": "Why does the {subject} fail to start?",
    "procedure": "How do I roll back the {subject}?",
    "preference": "How large may a change to the {subject} be?",
}
COLD_RUNS = 5
INDEXED, WHOLE = "indexed a second", "… with storing"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--mem0-env", type=Path, default=Path(tempfile.gettempdir(), "mem0env"), metavar="DIR")
    parser.add_argument("--no-mem0", action="store_true", help="time Dreamdesk alone")
    parser.add_argument("--entries", type=int, default=5000, help="for the comparison (default: %(default)s)")
    parser.add_argument("--large", type=int, default=50_000, help="for Dreamdesk alone; 0 skips it")
    parser.add_argument("--questions", type=int, default=100)
    args = parser.parse_args()

    with fresh_home(embedding_model="Xenova/all-MiniLM-L6-v2") as home:
        from memoryapp.recall import notice

        if notice():
            sys.exit(notice())
        ours, texts, asked = measure("default", args.entries, args.questions)
        show(f"Dreamdesk at {args.entries:,}", ours)
        met = [target("cold `dreamdesk recall`, s", ours["cold"], most=1)]
        if not args.no_mem0:
            theirs = measure_mem0(environment(args.mem0_env), home / "mem0", texts, asked)
            show(f"mem0 at {args.entries:,}", theirs)
            met.append(target("search, times faster", theirs["p50"] / ours["p50"], least=10))
            print(f"       deep search, times faster: {theirs['p50'] / ours['deep p50']:.2f}")
            met.append(target("indexing, times faster", ours[INDEXED] / theirs[INDEXED], least=3))
            met.append(target("… with storing, times faster", ours[WHOLE] / theirs[INDEXED], least=3))
        if args.large:
            large, *_ = measure("large", args.large, args.questions)
            show(f"Dreamdesk at {args.large:,}", large)
            met.append(target("search p95, ms", large["p95"], most=60))
    return int(not all(met))


def measure(name, size, questions):
    """Indexing counts from the approved entries to the last vector, and then with storing and approving them too."""
    from memoryapp.access.permissions import RIGHTS, Actor, Grant
    from memoryapp.recall import catch_up, recall
    from memoryapp.rows.revisions import latest

    started = time.perf_counter()
    store = build_store(name, entries=size, versions=10, pending=0)
    approved = time.perf_counter()
    catch_up(store)
    figures = {name: size / (time.perf_counter() - since) for name, since in ((INDEXED, approved), (WHOLE, started))}
    rows = list(latest(store).values_list("kind", "subject", "text"))
    sample = random.Random(0).sample(rows, min(size, 2 * questions))
    asked = [(QUESTIONS[kind].format(subject=subject), text) for kind, subject, text in sample]
    agent = Actor("agent", grant=Grant(store.pk, RIGHTS["member"], token_id=1))

    def search(question, deep=False):
        started = time.perf_counter()
        found = recall(store, question, top=8, deep=deep, actor=agent)
        return time.perf_counter() - started, [each.text for each in found]

    search("warm")
    plain, others = asked[:questions], asked[questions:] or asked
    figures |= summary([search(question) for question, _ in plain], plain)
    command = [sys.executable, ROOT / "manage.py", "recall", "--store", name, "--json"]
    figures["cold"] = statistics.median(timed([*command, question]) for question, _ in asked[:COLD_RUNS])

    open_sessions(store, turns=size)
    catch_up(store)
    search("warm", deep=True)
    deep = summary([search(question, deep=True) for question, _ in others], others)
    return figures | {f"deep {key}": value for key, value in deep.items()}, [text for *_, text in rows], plain


def open_sessions(store, turns):
    """Approves sessions' records until that many turns are open to deep recall, beside the entries."""
    from memoryapp.access.permissions import OPERATOR
    from memoryapp.core.entry_state import Citation, EntryState, Page
    from memoryapp.core.enums import Kind, Trust
    from memoryapp.editing.commit import commit_version
    from memoryapp.models import Entry

    records = []
    for source in store.sources.order_by("pk"):
        if turns <= 0:
            break
        turns -= source.turn_count
        cited = (Citation(source.pk, 1, 0, 10, "Understood"),)
        fields = (Kind.SESSION, source.title, f"sessions/{source.pk}.md", source.started_at, Trust.AGENT, cited)
        records.append(EntryState(Entry.objects.create(store=store).pk, *fields, opens=((0, source.turn_count),)))
    commit_version(store, actor=OPERATOR, entries=records, new_pages=[Page(r.page, r.text, "") for r in records])


def measure_mem0(python, folder, texts, asked):
    folder.mkdir()
    (folder / "work.json").write_text(json.dumps({"texts": texts, "questions": [question for question, _ in asked]}))
    env = {name: value for name, value in os.environ.items() if not name.startswith(("OPENAI_", "OPENROUTER_"))}
    env |= {"MEM0_TELEMETRY": "False", "ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    env |= {"MEM0_DIR": str(folder), "FASTEMBED_CACHE_PATH": str(python.parents[1] / "models")}
    with stand_in() as url:
        command = [python, "-P", Path(__file__).with_name("mem0_side.py"), folder, url]
        output = subprocess.run(command, env=env, stdout=subprocess.PIPE, check=True).stdout
        cold = statistics.median(timed([*command, question], env) for question, _ in asked[:3])
    done = json.loads(output.splitlines()[-1])
    if not done["bm25"]:
        print("mem0 could not load its BM25 encoder, so it searched by meaning alone, which is less work.")
    return {INDEXED: len(texts) / done["indexing"], **summary(done["answers"], asked), "cold": cold}


def environment(folder):
    python = folder / "bin" / "python"
    if not (python.exists() and any(folder.glob("lib/*/site-packages/mem0"))):
        uv = shutil.which("uv") or ROOT / ".tools" / "bin" / "uv"
        subprocess.run([uv, "venv", "--quiet", "--allow-existing", "--python", sys.executable, folder], check=True)
        subprocess.run([uv, "pip", "install", "--quiet", "--python", python, *MEM0], check=True)
    return python


@contextmanager
def stand_in():
    """Answers every request with an error. With `infer=False`, mem0 should make none."""
    with HTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()


def timed(command, env=None):
    started = time.perf_counter()
    subprocess.run(command, env=env, check=True, capture_output=True)
    return time.perf_counter() - started


def summary(answers, asked):
    """With the share that was found, since a fast search that finds nothing proves nothing."""
    cuts = statistics.quantiles([seconds * 1000 for seconds, _ in answers], n=20)
    found = [any(text in each for each in texts) for (_, texts), (_, text) in zip(answers, asked, strict=True)]
    return {"p50": cuts[9], "p95": cuts[18], "found": statistics.mean(found)}


def show(title, figures):
    print(title)
    for name, value in figures.items():
        unit = "ms" if name[-3:] in ("p50", "p95") else "s" if name == "cold" else ""
        print(f"  {name:18}{value:9.2f} {unit}", flush=True)


def target(name, value, *, least=None, most=None):
    is_met = value >= least if least else value < most
    print(
        f"{'met   ' if is_met else 'MISSED'} {name}: {value:.2f} ({f'at least {least}' if least else f'under {most}'})"
    )
    return is_met


if __name__ == "__main__":
    sys.exit(main())

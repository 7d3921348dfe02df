"""How long the console's pages and decisions take in a large store: python -m benchmarks.console

Each request goes through Django's whole stack in this process, as the store's owner; the network and the browser are
not counted, nor is Git, which a worker brings up to date afterwards. The first request of each kind is not counted.
"""

import argparse
import math
import sys
import time

from benchmarks.home import fresh_home
from reviewapp.installation.tuning import serve_steadily
from tests.support.console_requests import decisions, pages, queries_of, signed_in
from tests.support.large_stores import build_store

TARGET_MS = 150


def timings(ask, runs, clock):
    taken = []
    for _ in range(runs):
        request, start = ask.prepare(), clock()
        request()
        taken.append(1000 * (clock() - start))
    return sorted(taken)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", help="only what begins with one of these")
    parser.add_argument("--entries", type=int, default=5000)
    parser.add_argument("--pending", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--cpu", action="store_true", help="count CPU time, for a machine that is busy")
    args = parser.parse_args()
    clock, slow = time.process_time if args.cpu else time.perf_counter, []
    with fresh_home():
        store = build_store(entries=args.entries, pending=args.pending)
        client = signed_in(store)
        serve_steadily()  # as `dreamdesk up` does
        kind = "CPU" if args.cpu else "wall"
        print(f"{args.entries} entries, {args.pending} pending changes, {args.runs} runs; {kind} ms")
        print(f"{'':28}{'p50':>6}{'p95':>6}{'queries':>9}")
        for ask in (*pages(store, client), *decisions(store, client)):
            if args.names and not ask.name.startswith(tuple(args.names)):
                continue
            queries, taken = queries_of(ask), timings(ask, args.runs, clock)
            p50, p95 = (taken[math.ceil(share * len(taken)) - 1] for share in (0.5, 0.95))
            slow += [ask.name] * (p95 > TARGET_MS)
            print(f"{ask.name:28}{p50:6.0f}{p95:6.0f}{queries:9}", flush=True)
    print(f"Over {TARGET_MS} ms at p95: {', '.join(slow) or 'none'}")
    return bool(slow)


if __name__ == "__main__":
    sys.exit(main())

"""Whole nights, with real workers on PostgreSQL and Redis.

    python -m benchmarks.nights stores [200 2000]   # ten sessions in each store, and the built-in analyzer
    python -m benchmarks.nights slots [1 8]         # eight such stores, and a stand-in model that takes 2 s a reply

A night runs from the tick that starts it until no job is left: dreams, Git, `verify` and the rest of the upkeep.
"""

import argparse
import random
import time

from benchmarks.installation import hand_in, installation, peak_megabytes
from tests.support.model_server import ModelServer, plain_reader

SESSIONS, EXCHANGES = 10, 3
REPLY_SECONDS, STORES_FOR_SLOTS = 2, 8
UNFINISHED = "memoryapp_job WHERE state IN ('queued', 'running')"


def fill(stores):
    from memoryapp.accounts.stores import ensure_store

    for number in range(stores):
        hand_in(ensure_store(f"store-{number}"), SESSIONS, EXCHANGES, random.Random(number))


def settle(desk):
    while desk.count(UNFINISHED):
        time.sleep(0.2)


def night(desk, stores, *workers):
    """Its seconds, and each worker's peak memory."""
    desk.call(fill, stores)
    running = [desk.keep_running("worker", *arguments) for arguments in workers]
    desk.keep_running("beat")
    time.sleep(15)  # for the first tick
    settle(desk)
    desk.sql("UPDATE memoryapp_store SET next_night_at = now()")
    while not desk.count("memoryapp_job WHERE task = 'night'"):
        time.sleep(0.05)
    started = time.perf_counter()
    while desk.count("reviewapp_night") < stores:
        time.sleep(0.2)
    settle(desk)
    seconds = time.perf_counter() - started
    assert desk.count("reviewapp_reading WHERE state = 'read'") == stores * SESSIONS
    assert not desk.count("memoryapp_job WHERE state = 'failed'")
    return seconds, [peak_megabytes(worker) for worker in running]


def by_stores(stores):
    with installation() as desk:
        seconds, peaks = night(desk, stores, ["--queue", "analysis"], ["--queue", "git"])
        [[size]] = desk.sql("SELECT pg_database_size(current_database())")
        on_disk = sum(path.stat().st_size for path in desk.home.glob("repositories/**/*"))
        return seconds, (
            f"{desk.count('reviewapp_change')} changes; workers' memory {peaks[0]:.0f} and {peaks[1]:.0f} MB; "
            f"database {size / 1e6:.0f} MB, repositories {on_disk / 1e6:.0f} MB"
        )


def by_slots(slots):
    def slowly(asked):
        time.sleep(REPLY_SECONDS)
        return plain_reader(asked)

    with ModelServer(slowly) as model, installation() as desk:
        desk.env |= {f"DREAMDESK_{name.upper()}": value for name, value in model.settings("anthropic").items()}
        seconds, _ = night(desk, STORES_FOR_SLOTS, ["--threads", slots])
        return seconds, f"{len(model.asked)} requests"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("by", choices=("stores", "slots"))
    parser.add_argument("sizes", type=int, nargs="*")
    args, first = parser.parse_args(), 0
    measure, usual = {"stores": (by_stores, (200, 2000)), "slots": (by_slots, (1, 8))}[args.by]
    for size in args.sizes or usual:
        seconds, facts = measure(size)
        first = first or seconds
        print(f"{size} {args.by}: {seconds:.1f} s ({seconds / first:.3f} times the first); {facts}", flush=True)


if __name__ == "__main__":
    main()

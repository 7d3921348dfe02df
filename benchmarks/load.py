"""Recall over HTTP by 20 clients that never pause, in a store of 5,000 entries: python -m benchmarks.load

First by themselves, and then while a worker dreams over the same store and a reviewer approves a change every second.
"""

import argparse
import json
import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

from benchmarks.installation import hand_in, installation
from benchmarks.recall import QUESTIONS

CLIENTS, SESSIONS = 20, 1000
STORE = "/api/v1/stores/default"


def fill():
    from memoryapp.recall import catch_up
    from reviewapp.repository.projection import project
    from tests.support.large_stores import build_store

    store = build_store(entries=5000, versions=10, pending=200)
    catch_up(store)
    project(store)
    hand_in(store, SESSIONS, 12, random.Random(0))


def repeat(address, token, requests, seconds, pause=0):
    """The seconds of each request, and whether it was answered well."""
    connection, results, end = HTTPConnection(urlsplit(address).netloc, timeout=120), [], time.monotonic() + seconds
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    for method, path, body in requests:
        started = time.perf_counter()
        connection.request(method, STORE + path, body, headers)
        reply = connection.getresponse()
        is_good = bool(json.loads(reply.read())) and reply.status == 200
        results.append((time.perf_counter() - started, is_good))
        time.sleep(pause)
        if time.monotonic() > end:
            break
    return results


def measure(postgresql, seconds):
    with installation(postgresql=postgresql) as desk, ThreadPoolExecutor(CLIENTS + 1) as pool:
        desk.env |= {"DREAMDESK_REQUESTS_PER_MINUTE": "1000000", "DREAMDESK_TICK_SECONDS": "2"}
        desk.call(fill)
        agents = [desk.json("token")["token"] for _ in range(2)]
        reviewer = desk.json("token", "--role", "reviewer")["token"]
        if postgresql:
            desk.sql("ANALYZE")  # as autovacuum would have by the morning
            for command in (["worker"], ["beat"]):
                desk.keep_running(*command)
        served = desk.keep_running("web" if postgresql else "up", "--port", 0, "--json")
        address = json.loads(served.stdout.readline())["url"]
        subjects = desk.sql("SELECT kind, subject FROM memoryapp_entryrevision")
        pending = desk.sql("SELECT id FROM reviewapp_change WHERE state = 'pending' AND op = 'add'")

        def questions(chance):
            while True:
                kind, subject = chance.choice(subjects)
                yield "GET", f"/recall?{urlencode({'q': QUESTIONS[kind].format(subject=subject)})}", None

        def recall_for(seconds):
            asking = [(agents[at % 2], questions(random.Random(at + seconds))) for at in range(CLIENTS)]
            return [each for done in pool.map(lambda one: repeat(address, *one, seconds), asking) for each in done]

        recall_for(10)  # while the worker starts, and the model is loaded
        alone = recall_for(seconds)
        desk.sql("UPDATE memoryapp_store SET next_night_at = CURRENT_TIMESTAMP")
        while not desk.count("reviewapp_reading WHERE dream_id = (SELECT dream_id FROM reviewapp_night)"):
            time.sleep(0.1)
        approvals = [("POST", "/decisions", json.dumps({"action": "approve", "changes": [pk]})) for [pk] in pending]
        reviewing = pool.submit(repeat, address, reviewer, approvals, seconds, 1)
        busy = recall_for(seconds + 1)
        assert desk.count("reviewapp_dream WHERE state = 'running'"), "the dream ended before the measurement"
        read = desk.count(
            "reviewapp_reading WHERE state != 'waiting' AND dream_id IN (SELECT dream_id FROM reviewapp_night)"
        )
        return {"alone": alone, "busy": busy, "approvals": reviewing.result()}, read


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("databases", nargs="*", default=["sqlite", "postgresql"])
    parser.add_argument("--seconds", type=int, default=30, help="of each half (default: %(default)s)")
    args = parser.parse_args()
    for database in args.databases:
        results, read = measure(database == "postgresql", args.seconds)
        print(f"{database}; the dream read {read} sessions meanwhile")
        for name, each in results.items():
            cuts = statistics.quantiles([1000 * seconds for seconds, _ in each], n=20)
            errors = sum(not is_good for _, is_good in each)
            print(f"  {name:10}{len(each):6} requests, {errors} errors; p50 {cuts[9]:.0f} ms, p95 {cuts[18]:.0f} ms")


if __name__ == "__main__":
    main()

"""How long an erasure takes in a large store, from the request to the verified receipt, and how fast words are masked.

python -m benchmarks.erase [--entries 5000] [--versions 3000]
"""

import argparse
import os
import time

from benchmarks.home import fresh_home
from tests.support.large_stores import build_store

TARGET_SECONDS = 10


def timed(label, work):
    """Git's processes count towards the CPU time."""
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    result = work()
    print(f"{label:<28}{time.perf_counter() - wall:6.2f} s ({sum(os.times()[:4]) - cpu:.2f} s of CPU)", flush=True)
    return result


def erasures(store, folder):
    from memoryapp.access.permissions import OPERATOR
    from memoryapp.erasure import requests
    from memoryapp.erasure.receipts import Receipt
    from memoryapp.recall import recall
    from memoryapp.rows.revisions import list_entries
    from memoryapp.serving.export import export
    from reviewapp.repository.projection import project

    timed("Git, built afresh", lambda: project(store))
    export(store, folder, actor=OPERATOR)
    entries = list_entries(store)
    first, middle, last = entries[0], entries[len(entries) // 2], entries[-1]
    recall(store, first.text)  # fills the search index
    asked = {
        "erase an entry": lambda: requests.of_entries(store, [first.id], actor=OPERATOR),
        "erase a phrase": lambda: requests.of_phrases(store, middle.subject.split()[:1], actor=OPERATOR),
        "exclude a source": lambda: requests.of_exclusion(store, last.sources[0], actor=OPERATOR),
    }
    for label, request in asked.items():
        receipt = Receipt(timed(label, lambda request=request: requests.erase(request())))
        assert receipt.outcome == "verified", receipt.json()


def masking(store):
    from memoryapp.models import Turn
    from memoryapp.privacy.blocklist import masker

    texts, mask = list(Turn.objects.values_list("text", flat=True)) * 10, masker(store)
    started = time.process_time()
    mask.mask_all(texts)
    print(f"masking at ingest           {sum(map(len, texts)) / 1e6 / (time.process_time() - started):6.1f} MB/s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=5000)
    parser.add_argument("--versions", type=int, default=3000)
    args = parser.parse_args()
    with fresh_home() as home:
        store = build_store(entries=args.entries, versions=args.versions, pending=200)
        print(f"{args.entries} entries in {store.version} versions; the target is {TARGET_SECONDS} s")
        erasures(store, home / "exported")
        masking(store)


if __name__ == "__main__":
    main()

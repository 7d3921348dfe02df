"""How long saved cases take to run, and to be tried against a long queue.

python -m benchmarks.cases [--entries 5000] [--pending 1000] [--cases 100] [--model FOLDER]
"""

import argparse

from benchmarks.erase import timed
from benchmarks.home import fresh_home
from tests.support.large_stores import build_store


def measure(store, number):
    from django.db import transaction

    from memoryapp.access.permissions import OPERATOR
    from memoryapp.recall import catch_up
    from memoryapp.rows.revisions import list_entries
    from reviewapp.cases.flagging import find_losses, harmless
    from reviewapp.cases.patterns import literal
    from reviewapp.cases.previews import Preview, compare
    from reviewapp.cases.running import run_cases
    from reviewapp.cases.saving import save_case

    catch_up(store, deep=False)
    entries = list_entries(store)
    chosen = entries[:: max(len(entries) // number, 1)][:number]
    cases = [
        save_case(store, each.subject or each.text, expect=[literal(each.text)], actor=OPERATOR) for each in chosen
    ]
    outcomes = timed("run the cases", lambda: run_cases(store, cases))
    queue = Preview(store).changes
    for label in ("preview the queue", "the same again"):
        shifts = timed(label, lambda: Preview(store).shifts(queue))
    timed("compare one question", lambda: compare(store, chosen[0].text))
    losses = timed("find the changes to flag", lambda: find_losses(store))
    lot = [pk for pk, change in queue.items() if change.risk == "low"][:200]
    with transaction.atomic():
        timed(f"check a policy's {len(lot)}", lambda: harmless(store, lot))
    print(
        f"{sum(each.passed for each in outcomes)} of {len(cases)} pass; {len(shifts)} are gained or lost, each by at "
        f"most {max((len(each.changes) for each in shifts), default=0)} changes; {len(losses)} changes are flagged"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=5000)
    parser.add_argument("--pending", type=int, default=1000)
    parser.add_argument("--cases", type=int, default=100)
    parser.add_argument("--model", default="off", help="the embedding model's folder")
    args = parser.parse_args()
    with fresh_home(args.model):
        measure(build_store(entries=args.entries, versions=20, pending=args.pending), args.cases)


if __name__ == "__main__":
    main()

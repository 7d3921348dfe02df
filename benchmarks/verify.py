"""How the cost of `verify` and of approving grows with a store, and how much of `verify` the seals take.

python -m benchmarks.verify [--entries 2500 10000]
"""

import argparse

from benchmarks.erase import timed
from benchmarks.home import fresh_home
from tests.support.large_stores import build_store

ONE_BY_ONE = 20


def measure(entries):
    from memoryapp.access.permissions import OPERATOR
    from memoryapp.access.seal_checks import seal_faults
    from reviewapp.auditing.verification import verify_store
    from reviewapp.repository.projection import project
    from reviewapp.review.decisions import approve, approve_all, pending_changes

    store = build_store(f"of-{entries}", entries=entries, pending=entries // 5)
    project(store)
    print(f"{entries} entries, and {entries // 5} pending changes")
    assert timed("verify", lambda: verify_store(store)) == []
    assert timed("  of which the seals", lambda: seal_faults(store)) == []
    ids = list(pending_changes(store).filter(op="add").values_list("pk", flat=True)[:ONE_BY_ONE])
    timed(f"approve {ONE_BY_ONE}, one by one", lambda: [approve(store, [pk], actor=OPERATOR) for pk in ids])
    timed("approve the rest at once", lambda: approve_all(store, actor=OPERATOR))
    assert seal_faults(store) == []


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, nargs="+", default=[2500, 10_000])
    args = parser.parse_args()
    with fresh_home():
        for entries in args.entries:
            measure(entries)


if __name__ == "__main__":
    main()

"""Splits long lists of ids, since a database limits how many parameters a query may have."""

from collections.abc import Iterator, Sequence

IDS_PER_QUERY = 2000


def id_batches(ids: Sequence[int]) -> Iterator[Sequence[int]]:
    for start in range(0, len(ids), IDS_PER_QUERY):
        yield ids[start : start + IDS_PER_QUERY]

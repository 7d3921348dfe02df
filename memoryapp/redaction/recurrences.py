"""Secrets that were recognised once, wherever else they stand."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from memoryapp.redaction.spans import Batch, Span, find_all
from memoryapp.redaction.values import is_name, is_random, is_unusual

_SHORTEST_RECURRING = 7
_HEAD = 64  # A longer secret is known again by this many characters.
_REST = re.compile(r"(?:\.?[\w+/=%~-])++")


def may_recur(value: str, kind: str) -> bool:
    """Tells whether a value is so much its own that it must be the secret wherever else it stands."""
    head = value[:_HEAD]
    if len(value) < _SHORTEST_RECURRING or kind == "private-key":
        return False
    return kind == "recovery-phrase" or (is_unusual(head) and (is_random(head) or not is_name(head)))


def recurrences(texts: list[str], secrets: Mapping[str, str]) -> Iterator[tuple[int, Span]]:
    heads = {secret[:_HEAD]: kind for secret, kind in secrets.items()}
    if not heads:
        return
    lengths = defaultdict(set)
    for head in heads:
        lengths[head[:_SHORTEST_RECURRING]].add(len(head))
    batch = Batch(texts)
    joined = batch.joined
    if len(lengths) < 200:
        positions = sorted(position for prefix in lengths for position in find_all(joined, prefix))
    else:  # A search for each would take quadratic time.
        positions = [start for start in range(len(joined)) if joined[start : start + _SHORTEST_RECURRING] in lengths]
    done = 0
    for position in positions:
        if position < done:
            continue
        number, start = batch.locate(position)
        text = texts[number]
        for length in sorted(lengths[joined[position : position + _SHORTEST_RECURRING]], reverse=True):
            if kind := heads.get(head := text[start : start + length]):
                rest = _REST.match(text, start + _HEAD) if len(head) == _HEAD else None
                end = rest.end() if rest else start + len(head)
                done = position + end - start
                yield number, Span(start, end, kind)
                break

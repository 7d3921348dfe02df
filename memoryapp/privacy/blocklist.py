"""What keeps words out once a person has turned them down: keyed hashes of them, never the words.

A block's digest and mark ignore most symbols. Its `symbols` narrow it, the less the more a miss would cost:

- Turned down: any other symbol makes another claim.
- Forgotten: only another sign, decimal, comparison or unit does, so that 06-1234 is still 06 1234.
- Erased, or made before there were `symbols`: every variant stays out.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import asdict
from itertools import product
from typing import NamedTuple

from memoryapp.core.hashed_phrases import MASK, Finder, Mark, Span, letters, mark_of
from memoryapp.core.symbols import exact_tokens, figures
from memoryapp.core.text import TOKEN, tokens
from memoryapp.models import Block, Store

Cause = Block.Cause
BLOCK_FIELDS = ("digest", "token_count", "length", "hint", "seal", "symbols")  # its hashes, as a ledger has them
TURNED_DOWN = (Cause.REJECTED, Cause.EDITED)
TAKEN_OUT = (Cause.FORGOTTEN, Cause.ERASED)
WHOLE_CLAIM = Mark(0, 0, "claim")
DECIMAL_POINT = re.compile(r"(?<=\d)\.\d")
HALF = 16  # of `Block.symbols`
EDGE = 4  # characters on either side of some words, where their sign, currency or suffix may stand


class BlockRow(NamedTuple):
    cause: str
    digest: str
    token_count: int
    length: int
    hint: int
    seal: str
    symbols: str


def fingerprint(store: Store, text: str) -> str:
    """Returns a block's digest, which is the same for 5 and -5."""
    return store.digest("claim", *tokens(text))


def exact_fingerprint(store: Store, text: str) -> str:
    return store.digest("exact", *exact_tokens(text))


def fingerprints(store: Store, text: str) -> tuple[str, str]:
    """Returns those by which a change may know its target's text: before release 0.5 it kept the loose one."""
    return exact_fingerprint(store, text), fingerprint(store, text)


def block(store: Store, text: str, cause: str, cause_id: int) -> None:
    block_all(store, [text], cause, cause_id)


def block_all(store: Store, texts: Iterable[str], cause: str, cause_id: int, *, claims: Iterable[str] = ()) -> None:
    """Blocks texts wherever they stand, and `claims` only as whole claims."""
    marks = dict.fromkeys(claims, WHOLE_CLAIM) | {text: mark_of(store.key, text) for text in sorted(texts)}
    rows = {
        (fingerprint(store, text), _symbols(store, text, cause), mark): len(tokens(text))
        for text, mark in marks.items()
    }
    Block.objects.bulk_create(
        Block(
            store=store,
            digest=digest,
            symbols=symbols,
            token_count=count,
            cause=cause,
            cause_id=cause_id,
            **asdict(mark),
        )
        for (digest, symbols, mark), count in rows.items()
    )


def unblock(store: Store, causes: Collection[str], cause_ids: Collection[int]) -> None:
    """Deletes the blocks of an action that is undone. The caller checks rights and records that."""
    store.blocks.filter(cause__in=causes, cause_id__in=cause_ids).delete()


def blocked_in(store: Store, causes: Collection[str] = tuple(Cause)) -> Callable[[str], bool]:
    """Returns a test for claims that were turned down, or that hold a mask or forgotten or erased words."""
    claims = defaultdict(set)
    for digest, cause, symbols in store.blocks.filter(cause__in=causes).values_list("digest", "cause", "symbols"):
        claims[digest].add((cause, symbols))
    taken_out = finder(store, [cause for cause in causes if cause in TAKEN_OUT])

    def is_blocked(text: str) -> bool:
        alike = claims.get(fingerprint(store, text), ())
        if any(not symbols or _agree(symbols, _symbols(store, text, cause)) for cause, symbols in alike):
            return True
        return bool(taken_out and MASK in taken_out(text))

    return is_blocked


def masker(store: Store) -> Finder:
    """Returns a finder that masks erased words in a text, keeping its length."""
    return finder(store, [Cause.ERASED])


def finder(store: Store, causes: Collection[str] = tuple(Cause)) -> Finder:
    """Returns a finder for blocked words inside longer texts."""
    blocks = [BlockRow(*row) for row in store.blocks.filter(cause__in=causes).values_list(*BlockRow._fields)]
    if unmarked := [(row.token_count, row.digest) for row in blocks if row.token_count and not row.seal]:
        return _TokenFinder(store, blocks, unmarked)
    return _BlockFinder(store, blocks)


def _symbols(store: Store, text: str, cause: str) -> str:
    if cause in TURNED_DOWN:
        return exact_fingerprint(store, text)[:HALF] * 2
    return _figures_digest(store, text) if cause == Cause.FORGOTTEN else ""


def _figures_digest(store: Store, text: str) -> str:
    """Returns a hash of the figures with their units, and then one without them."""
    found = list(figures(text))
    bare = [f"{one.at} {one.value}{one.comparison}" for one in found if one.value or one.comparison]
    units = [f"{one.at} unit {one.unit}" for one in found if one.unit]
    return store.digest("figures", *bare, *units)[:HALF] + store.digest("figures", *bare)[:HALF]


def _agree(first: str, second: str) -> bool:
    """Compares two blocks' symbols. Leaving out the units makes no other claim, but changing one does."""
    return first[:HALF] in (second[:HALF], second[HALF:]) or first[HALF:] == second[:HALF]


class _BlockFinder(Finder):
    """Passes over forgotten words where their figures differ."""

    def __init__(self, store: Store, blocks: list[BlockRow]) -> None:
        super().__init__(store.key, (Mark(row.length, row.hint, row.seal) for row in blocks))
        self._store, self._symbols = store, defaultdict(set)
        for row in blocks:
            self._symbols[row.seal].add(row.symbols if row.cause == Cause.FORGOTTEN else "")
        self._is_narrowed = any(any(symbols) for symbols in self._symbols.values())

    def spans_in(self, texts: Sequence[str]) -> dict[int, list[Span]]:
        found = super().spans_in(texts)
        if self._is_narrowed:
            found = {at: [span for span in spans if self._holds(texts[at], *span)] for at, spans in found.items()}
        return {at: spans for at, spans in found.items() if spans}

    def _holds(self, text: str, start: int, end: int) -> bool:
        # Words that were found through escapes have no known seal, and stay found.
        blocked = self._symbols.get(mark_of(self._store.key, text[start:end]).seal, {""})
        if "" in blocked:
            return True
        if DECIMAL_POINT.match(text, end):  # 5 is not in 5.5
            return False
        # A span runs from letter to letter. The blocked words may or may not have taken in the symbols around it.
        starts = (at for at in range(start, max(start - EDGE, 0) - 1, -1) if not letters(text[at:start]))
        ends = (at for at in range(end, min(end + EDGE, len(text)) + 1) if not letters(text[end:at]))
        readings = (_figures_digest(self._store, text[first:last]) for first, last in product(starts, ends))
        return any(_agree(symbols, reading) for reading in readings for symbols in blocked)


class _TokenFinder(_BlockFinder):
    """Also finds release 0.1's blocks, which have only a digest of their tokens, by hashing every run of tokens."""

    def __init__(self, store: Store, blocks: list[BlockRow], unmarked: list[tuple[int, str]]) -> None:
        super().__init__(store, blocks)
        self._digests = defaultdict(set)
        for count, digest in unmarked:
            self._digests[count].add(digest)

    def __bool__(self) -> bool:
        return True

    def spans_in(self, texts: Sequence[str]) -> dict[int, list[Span]]:
        found = super().spans_in(texts)
        for index, text in enumerate(texts):
            placed = [(word, match) for match in TOKEN.finditer(text) for word in tokens(match[0])]
            words = [word for word, _ in placed]
            if spans := [
                (placed[at][1].start(), placed[at + count - 1][1].end())
                for count, digests in self._digests.items()
                for at in range(len(words) - count + 1)
                if self._store.digest("claim", *words[at : at + count]) in digests
            ]:
                found[index] = sorted({*found.get(index, ()), *spans})
        return found

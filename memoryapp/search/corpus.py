"""Searchable items in memory, as arrays. One holds a single store's, so no statistic crosses between stores."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memoryapp.search.embeddings import Embedder, Vectors
from memoryapp.search.indexing import Features
from memoryapp.search.lexicon import BODY, FOREIGN, HINTS, LABELS, PLACE_BITS, TRAIT, Concept
from memoryapp.search.vectors import unpack
from memoryapp.serving.visibility import Scope

Mask = NDArray[np.bool_]
Scores = NDArray[np.float32]
HALF_UNDERSTOOD = 0.6  # of the closeness of a text in a language that the model does not know; names still tell
BY_KEYS = 0.85  # of the closeness of an entry's keys, so that a text which itself answers comes first
PLACES = 2**PLACE_BITS
SATURATION, LENGTH_PENALTY = 0.8, 0.4  # BM25's k1 and b


class Item(NamedTuple):
    id: int  # of the revision or turn; 0 for a pending entry
    entry: int  # for a turn, the summary that opens it
    project: str
    kind: str
    page: str
    source: int = 0
    number: int = 0  # of the turn


@dataclass
class Match:
    """How a question meets each item."""

    words: Scores  # concepts by items: about 1 where the text has the concept, and 0 where not
    labels: Scores  # likewise for the item's project, subject or speaker
    hints: Scores  # and for its keys, its session's title, or the entry that it replaced
    closeness: Scores  # of meaning: about 0 for unrelated texts, and 1 for the same


class Corpus:
    def __init__(self, items: Sequence[Item], features: Sequence[Features], model: Embedder | None) -> None:
        self.items, self.model = items, model
        terms, packed, standings, days = zip(*features, strict=True) if features else ((), (), (), ())
        self.standing = np.array(standings, np.float32)
        self.days = np.array(days, np.int32)
        self.entries = np.array([item.entry for item in items], np.int64)
        # Turns lie in the order of their sessions.
        self.sources = np.array([item.source for item in items], np.int64)
        is_first = np.diff(self.sources, prepend=-1) != 0
        self.session_starts, self.sessions = np.flatnonzero(is_first), np.cumsum(is_first) - 1
        self.has_vector = np.array([bool(raw) for raw in packed], bool)
        if model:
            size = model.dimensions
            self._keyed = np.flatnonzero([len(raw) > size for raw in packed])
            self._vectors = unpack([raw[:size] for raw in packed], size)
            self._key_vectors = unpack([packed[place][size:] for place in self._keyed], size)
        stored = np.frombuffer(b"".join(terms), np.uint64)
        places = np.repeat(np.arange(len(items)), np.array([len(raw) // 8 for raw in terms], np.int64))
        self.lengths = np.bincount(places[stored & np.uint64(TRAIT) == BODY], minlength=len(items))
        self.usual_length = float(np.sort(self.lengths)[len(items) // 2]) + 1 if items else 1.0
        # Each term with its item's place in the low bits: sorted, they are the inverted index.
        self._postings = stored | places.view(np.uint64)
        self._postings.sort()
        self._admitted: dict[Scope, Mask] = {}

    def __len__(self) -> int:
        return len(self.items)

    @cached_property
    def places(self) -> dict[int, int]:
        """By entry id."""
        return {item.entry: place for place, item in enumerate(self.items)}

    @cached_property
    def turn_places(self) -> dict[tuple[int, int], int]:
        """By source and number."""
        return {(item.source, item.number): place for place, item in enumerate(self.items)}

    @cached_property
    def lacking(self) -> int:
        """How many items the model has yet to read."""
        return int((~self.has_vector).sum()) if self.model else 0

    @cached_property
    def is_understood(self) -> Mask:
        """Where the model has read the text, and knows its language."""
        foreign = self.having(FOREIGN)
        if self.model and foreign.any() and not self.model.is_multilingual:
            return self.has_vector & ~foreign
        return self.has_vector

    def admitted(self, scope: Scope) -> Mask:
        if (mask := self._admitted.get(scope)) is None:
            if len(self._admitted) > 64:
                self._admitted.clear()
            verdicts = {place: scope.admits(*place) for place in {item[2:5] for item in self.items}}
            mask = self._admitted[scope] = np.array([verdicts[item[2:5]] for item in self.items], bool)
        return mask

    def having(self, trait: int) -> Mask:
        start, end = self._postings.searchsorted(np.array([trait, trait + PLACES], np.uint64))
        mask = np.zeros(len(self), bool)
        mask[self._places(start, end)] = True
        return mask

    def match(self, concepts: Sequence[Concept], vector: Vectors | None, usual_length: float = 0) -> Match:
        words, labels, hints = np.zeros((3, len(concepts), len(self)), np.float32)
        rows = [row for row, concept in enumerate(concepts) for _ in concept.forms]
        forms = np.array([form for concept in concepts for form in concept.forms], np.uint64)
        bounds = self._postings.searchsorted(forms[:, None] | np.array([BODY, LABELS, HINTS, TRAIT], np.uint64))
        for row, (in_body, in_labels, in_hints, end) in zip(rows, bounds.tolist(), strict=True):
            if in_body < in_labels:
                places, counts = np.unique(self._places(in_body, in_labels), return_counts=True)
                size = 1 - LENGTH_PENALTY + LENGTH_PENALTY * self.lengths[places] / (usual_length or self.usual_length)
                strength = counts * (SATURATION + 1) / (counts + SATURATION * size)
                words[row, places] = np.maximum(words[row, places], strength)
            if in_labels < end:
                labels[row, self._places(in_labels, in_hints)] = 1
                hints[row, self._places(in_hints, end)] = 1
        return Match(words, labels, hints, self._closeness(vector))

    def having_kin(self, concepts: Sequence[Concept]) -> Mask:
        """Returns, as concepts by items, where another word for the concept stands in any field."""
        found = np.zeros((len(concepts), len(self)), bool)
        rows = [row for row, concept in enumerate(concepts) for _ in concept.kin]
        forms = np.array([form for concept in concepts for form in concept.kin], np.uint64)
        bounds = self._postings.searchsorted(forms[:, None] | np.array([BODY, TRAIT], np.uint64))
        for row, (start, end) in zip(rows, bounds.tolist(), strict=True):
            if start < end:
                found[row, self._places(start, end)] = True
        return found

    def _places(self, start: int, end: int) -> NDArray[np.int64]:
        return np.asarray(self._postings[start:end].view(np.int64) & PLACES - 1)

    def _closeness(self, vector: Vectors | None) -> Scores:
        if vector is None or self.model is None:
            return np.zeros(len(self), np.float32)
        closeness = self.model.closeness(self._vectors, vector) * self.has_vector
        closeness[~self.is_understood] *= HALF_UNDERSTOOD
        by_keys = BY_KEYS * self.model.closeness(self._key_vectors, vector)
        closeness[self._keyed] = np.maximum(closeness[self._keyed], by_keys)
        return np.asarray(closeness, np.float32)


def best_places(scores: Scores, most: int) -> list[int]:
    """Returns the places of the best scores above zero, best first; of equals, the later."""
    places = np.flatnonzero(scores > 0)
    if len(places) > most > 0:
        places = places[scores[places] >= np.partition(scores[places], -most)[-most]]
    return list(places[np.argsort(scores[places], kind="stable")[::-1][:most]].tolist())

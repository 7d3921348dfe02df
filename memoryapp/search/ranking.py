"""Scores for entries: words and meaning added, weighted by standing, and zero below the floor."""

import math
import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from memoryapp.core.enums import Kind
from memoryapp.search.corpus import Corpus, Mask, Match, Scores, best_places
from memoryapp.search.embeddings import Embedder, Vectors
from memoryapp.search.lexicon import LONGEST_QUESTION, concepts_of, is_english
from memoryapp.serving.visibility import Scope

HINT = 0.7  # what a word counts for in an item's hints, against one in its text
WORDS = 0.7  # what all of a question's words count for, against the same meaning
STEEPNESS = 1.5  # the power of their share, since one word of many is mostly shared by chance
KIN = 0.6  # what another word for the same thing counts for
HOW_TO = 1.15  # for procedures and lessons, when the question is how to do or mend something
KNOW_HOW = Scope(kinds=(Kind.PROCEDURE, Kind.LESSON))
ASKS_HOW = re.compile(r"\b(?:how (?:to|(?:do|can|should) (?:i|we|you))|way to|steps?|commands?|recipe|fix\w*)\b", re.I)

# The floor. The nearest of many unrelated texts is nearer than the nearest of few, so it rises with their number.
FLOOR, FLOOR_RISE, FEW = 0.28, 0.025, 60
SEVERAL, IN_FIELD = 5, 0.11  # where so many come this near the floor, the question is in the store's field
GUESSES = 3  # entries that are then served, though none is above the floor
FOR_SHARE = 0.4  # added to closeness, for all of the question's words
# The share that is enough where meaning cannot be told. Less is known of which words matter in other languages.
ENOUGH_ENGLISH, ENOUGH_OTHERWISE = 0.33, 0.1
# A question about the user is about what memory is for, whatever its words.
ASKS_OF_USER = re.compile(
    r"\b(?:the user|användaren|de[rms] (?:be)?nutzers?|l'utilisateur|el usuario)|用户|ユーザー", re.I
)
OF_USER, ENOUGH_OF_USER = 0.1, 0.3  # taken off the floor; the part of the share that is still asked
OF_BEST = 0.3  # of the best score is enough for the rest: once something is above the floor, the topic is known


class Question:
    def __init__(self, text: str, model: Embedder | None) -> None:
        self.text, self._model = text[:LONGEST_QUESTION], model
        self.concepts = concepts_of(text)
        self.asks_how = bool(ASKS_HOW.search(self.text))
        self.is_english = is_english(text)
        self.enough = ENOUGH_ENGLISH if self.is_english else ENOUGH_OTHERWISE
        self.asks_of_user = bool(ASKS_OF_USER.search(self.text))
        self.enough *= ENOUGH_OF_USER if self.asks_of_user else 1
        self.weights = np.array([concept.weight for concept in self.concepts], np.float32)
        self.is_needed = np.array([not concept.is_extra for concept in self.concepts], bool)
        self.is_exact = np.array([concept.is_exact for concept in self.concepts], bool)

    @cached_property
    def vector(self) -> Vectors | None:
        """None where meaning cannot be told, and words must do."""
        if self._model and (self.is_english or self._model.is_multilingual):
            return np.asarray(self._model([self.text])[0])
        return None


@dataclass
class Fit:
    """How well each item answers, by itself."""

    weights: Scores  # of the concepts; those that the question needs add up to 1
    share: Scores  # of that weight, which each item has
    score: Scores
    is_relevant: Mask
    is_in_field: bool  # several are near the floor, so that one of them may answer


def score_entries(corpus: Corpus, question: Question, match: Match, allowed: Mask) -> Scores:
    if not question.concepts:
        return np.zeros(len(corpus), np.float32)
    found = np.maximum(match.words, np.maximum(match.labels, HINT * match.hints))
    kin = corpus.having_kin(question.concepts) & allowed
    own = fit(corpus, question, found * allowed, match.closeness, allowed, kin)
    standing = (
        corpus.standing * np.where(corpus.admitted(KNOW_HOW), HOW_TO, 1) if question.asks_how else corpus.standing
    )
    scores = np.asarray(own.score * standing * allowed, np.float32)
    is_served = own.is_relevant.copy()
    if is_served.any():
        is_served |= own.score >= OF_BEST * own.score[is_served].max()
    elif own.is_in_field:
        is_served[best_places(scores, GUESSES)] = True
    return scores * is_served


def fit(
    corpus: Corpus, question: Question, found: Scores, closeness: Scores, allowed: Mask, kin: Mask | None = None
) -> Fit:
    """Measures how well each item answers. `found` and `kin` are concepts by items, and zero where not allowed."""
    has, size = found > 0, int(np.count_nonzero(allowed))
    counts = np.count_nonzero(has, axis=1)
    rarity = np.log((size + 8) / (np.maximum(counts, 1) + 0.5), dtype=np.float32) * question.weights
    weights = rarity / (rarity[question.is_needed].sum() or np.float32(1))
    share, words = weights @ has, weights @ found
    is_telling = question.is_needed | (question.weights == 1)
    is_touched = has[is_telling].any(axis=0)
    if kin is not None and (rows := kin.any(axis=1)).any():
        # A word's kin are commoner than the word, and count for as much less.
        others = kin[rows] & ~has[rows]
        wider = np.count_nonzero(others, axis=1) + counts[rows]
        worth = KIN * np.log((size + 8) / (wider + 0.5)) / np.log((size + 8) / (np.maximum(counts[rows], 1) + 0.5))
        lent = (weights[rows] * worth.astype(np.float32)) @ others
        words += lent
        share += lent
        is_touched |= others[is_telling[rows]].any(axis=0) & question.asks_of_user

    is_relevant, is_in_field = (share >= question.enough) & is_touched, False
    if question.vector is not None:
        floor = FLOOR + FLOOR_RISE * math.log(max(size, FEW) / FEW) - OF_USER * question.asks_of_user
        is_relevant &= ~corpus.is_understood
        nearness = (closeness + FOR_SHARE * share) * allowed
        is_relevant |= nearness >= floor
        is_in_field = size > SEVERAL and bool(np.partition(nearness, -SEVERAL)[-SEVERAL:].mean() >= floor - IN_FIELD)
    is_relevant |= has[question.is_exact & (counts * 2 <= size + 1)].any(axis=0)
    return Fit(weights, share, np.maximum(closeness, 0) + WORDS * words**STEEPNESS, is_relevant & allowed, is_in_field)

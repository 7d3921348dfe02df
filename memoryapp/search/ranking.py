"""Scores for entries: words and meaning added, weighted by standing, and zero below the floor."""

import math
import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from memoryapp.core.enums import Kind
from memoryapp.search.corpus import Corpus, Mask, Match, Scores
from memoryapp.search.embeddings import Embedder, Vectors
from memoryapp.search.lexicon import LONGEST_QUESTION, RUN, concepts_of, is_english
from memoryapp.serving.visibility import Scope

LABEL, HINT = 0.8, 0.7  # what a word counts for there, against one in the text
WORDS = 0.7  # what all of a question's words count for, against the same meaning
KIN = 0.6  # what another word for the same thing counts for
ABSENT = 0.6  # what a word that nothing has counts for, against the rarest
HOW_TO = 1.15  # for procedures and lessons, when the question is how to do or mend something
KNOW_HOW = Scope(kinds=(Kind.PROCEDURE, Kind.LESSON))
ASKS_HOW = re.compile(r"\b(?:how (?:to|(?:do|can|should) (?:i|we|you))|way to|steps?|commands?|recipe|fix\w*)\b", re.I)

# The floor. The nearest of many unrelated texts is nearer than the nearest of few, so it rises with their number.
FLOOR, FLOOR_RISE, FEW = 0.28, 0.025, 12
FOR_SHARE, FOR_FAMILIARITY = 0.25, 0.12  # added to closeness: for the question's words in the item, and in any item
MOST_WORDS = 0.7  # a share of the question's words that is enough whatever the closeness
# The share that is enough where meaning cannot be told. Less is known of which words matter in other languages.
ENOUGH_ENGLISH, ENOUGH_OTHERWISE, ENOUGH_UNSPACED = 0.33, 0.17, 0.09
# A question about the user is about what memory is for, whatever its words.
ASKS_OF_USER = re.compile(
    r"\b(?:the user|användaren|de[rms] (?:be)?nutzers?|l'utilisateur|el usuario)|用户|ユーザー", re.I
)
OF_USER, ENOUGH_OF_USER = 0.1, 0.3  # taken off the floor; the part of the share that is still asked
# Once something is above the floor, the topic is known, and less is asked of the rest.
NEAR, OF_BEST = 0.03, 0.18


class Question:
    def __init__(self, text: str, model: Embedder | None) -> None:
        self.text, self._model = text[:LONGEST_QUESTION], model
        self.concepts = concepts_of(text)
        self.asks_how = bool(ASKS_HOW.search(self.text))
        self.is_english = is_english(text)
        self.enough = (
            ENOUGH_ENGLISH if self.is_english else ENOUGH_UNSPACED if RUN.search(self.text) else ENOUGH_OTHERWISE
        )
        self.asks_of_user = bool(ASKS_OF_USER.search(self.text))
        self.enough *= ENOUGH_OF_USER if self.asks_of_user else 1
        self.weights = np.array([concept.weight for concept in self.concepts], np.float32)
        self.is_needed = np.array([not concept.is_extra for concept in self.concepts], bool)
        self.is_exact = np.array([concept.is_exact for concept in self.concepts], bool)

    @cached_property
    def vector(self) -> Vectors | None:
        """None where meaning cannot be told, and words must do."""
        if self._model and self.concepts and (self.is_english or self._model.is_multilingual):
            return np.asarray(self._model([self.text])[0])
        return None


@dataclass
class Fit:
    """How well each item answers, by itself."""

    weights: Scores  # of the concepts; those that the question needs add up to 1
    share: Scores  # of that weight, which each item has
    score: Scores
    is_relevant: Mask


def score_entries(corpus: Corpus, question: Question, match: Match, allowed: Mask) -> Scores:
    found = np.maximum(match.words, np.maximum(LABEL * match.labels, HINT * match.hints))
    kin = corpus.having_kin(question.concepts) & allowed
    own = fit(corpus, question, found * allowed, match.closeness, allowed, kin)
    if not own.is_relevant.any():
        return np.zeros(len(corpus), np.float32)
    best = own.score[own.is_relevant].max()
    is_near = allowed & (match.closeness + own.share >= NEAR) & (own.score >= OF_BEST * best)
    standing = (
        corpus.standing * np.where(corpus.admitted(KNOW_HOW), HOW_TO, 1) if question.asks_how else corpus.standing
    )
    return np.asarray(own.score * standing * (own.is_relevant | is_near), np.float32)


def fit(
    corpus: Corpus, question: Question, found: Scores, closeness: Scores, allowed: Mask, kin: Mask | None = None
) -> Fit:
    """Measures how well each item answers. `found` and `kin` are concepts by items, and zero where not allowed."""
    has, size = found > 0, int(np.count_nonzero(allowed))
    counts = np.count_nonzero(has, axis=1)
    rarity = np.log((size + 8) / (np.maximum(counts, 1) + 0.5), dtype=np.float32) * question.weights
    share = _as_shares(rarity, question) @ has
    weights = _as_shares(np.where(counts, rarity, ABSENT * rarity), question)
    score = np.maximum(closeness, 0) + WORDS * (weights @ found)
    is_telling = question.is_needed | (question.weights == 1)
    is_touched = has[is_telling].any(axis=0)
    if kin is not None and (rows := kin.any(axis=1)).any():
        # A word's kin are commoner than the word, and count for as much less.
        others = kin[rows] & ~has[rows]
        wider = np.count_nonzero(others, axis=1) + counts[rows]
        worth = KIN * np.log((size + 8) / (wider + 0.5)) / np.log((size + 8) / (np.maximum(counts[rows], 1) + 0.5))
        lent = (_as_shares(rarity, question)[rows] * worth.astype(np.float32)) @ others
        score += WORDS * lent
        share += lent
        is_touched |= others[is_telling[rows]].any(axis=0) & question.asks_of_user

    is_relevant = (share >= question.enough) & is_touched
    if question.vector is not None:
        familiarity = _as_shares(question.weights, question) @ (question.is_needed & (counts > 0))
        floor = FLOOR + FLOOR_RISE * math.log(max(size, FEW) / FEW) - FOR_FAMILIARITY * familiarity
        floor -= OF_USER * question.asks_of_user
        is_relevant &= ~corpus.is_understood | (share >= MOST_WORDS)
        is_relevant |= closeness + FOR_SHARE * share >= floor
    is_relevant |= has[question.is_exact & (counts * 2 <= size + 1)].any(axis=0)
    return Fit(weights, share, score, is_relevant & allowed)


def _as_shares(weights: Scores, question: Question) -> Scores:
    return np.asarray(weights / (weights[question.is_needed].sum() or 1), np.float32)

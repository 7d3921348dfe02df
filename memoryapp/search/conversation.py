"""Scores for turns. A turn means little alone, so those around it, its session, its speaker and its day all count."""

import re
from typing import Any

import numpy as np
from django.utils import timezone
from numpy.typing import NDArray

from memoryapp.search.corpus import Corpus, Mask, Match, Scores
from memoryapp.search.lexicon import ASKS, TELLS_TIME
from memoryapp.search.periods import periods_in
from memoryapp.search.ranking import Question, fit

# What a word counts for in the turn so many places earlier. A reply leans on what came before it.
AROUND = {1: 0.7, -1: 0.5, 2: 0.5, -2: 0.35}
# Each adds this much to a turn's merit, at its fullest.
WORDS, MEANING, SESSION_WORDS, SESSION_MEANING, ANSWERS = 4.3, 4.2, 0.9, 5.0, 3.0
SPEAKER, DAY, TIME = 2.6, 4.7, 2.2
SPREAD = 10.0  # a turn with this much less merit than the best scores e times less
SHORTEST_REPLY = 5  # in terms
FAINT = 0.2  # the closeness at which a turn may be served beside a relevant one
ASKS_WHEN = re.compile(r"\W*(?:when|since when|how long|(?:on |in )?(?:what|which) (?:day|date|month|year))\b", re.I)


def score_turns(corpus: Corpus, question: Question, match: Match, allowed: Mask) -> Scores:
    """Scores turns on the scale of entries. All are zero unless some turn is above the floor."""
    words, closeness = match.words * allowed, match.closeness * allowed
    is_name = (match.labels * allowed).any(axis=1)
    own = fit(corpus, question, np.maximum(words, match.labels * allowed), closeness, allowed)
    named_days = _on_days(corpus, question) & allowed
    anchors = own.is_relevant | (named_days & (own.share > 0))
    if not anchors.any():
        return np.zeros(len(corpus), np.float32)

    weights = own.weights * ~is_name
    near = words.copy()
    for distance, share in AROUND.items():
        np.maximum(near, share * _earlier(corpus, words, distance), out=near)
    near_words = weights @ near
    in_session = np.maximum.reduceat(words, corpus.session_starts, axis=1)
    rarity = np.log((in_session.shape[1] + 1) / ((in_session > 0).sum(axis=1) + 0.5)) * question.weights * ~is_name
    asks = corpus.having(ASKS)
    usual = closeness.sum() / allowed.sum()

    merit = WORDS * _of_best(near_words) + MEANING * closeness
    merit += SESSION_WORDS * _of_best(rarity @ in_session)[corpus.sessions]
    merit += SESSION_MEANING * np.maximum.reduceat(closeness, corpus.session_starts)[corpus.sessions]
    merit += ANSWERS * _earlier(corpus, (closeness - usual) * (asks & allowed), 1)
    merit += SPEAKER * match.labels.max(axis=0) + DAY * named_days
    if ASKS_WHEN.match(question.text):
        merit += TIME * corpus.having(TELLS_TIME)

    is_reply = (_earlier(corpus, anchors, 1) | _earlier(corpus, anchors, 2)) & (corpus.lengths >= SHORTEST_REPLY)
    shown = allowed & (anchors | is_reply | named_days | (weights @ words > 0) | (closeness >= FAINT))
    best = own.score[anchors].max()
    return np.asarray(best * np.exp((merit - merit[shown].max()) / SPREAD) * corpus.standing * shown, np.float32)


def _on_days(corpus: Corpus, question: Question) -> Mask:
    days = np.zeros(len(corpus), bool)
    for first, last in periods_in(question.text, timezone.now().date()):
        days |= (corpus.days >= first) & (corpus.days <= last + 1)  # things are often told the day after
    return days


def _earlier(corpus: Corpus, values: NDArray[Any], distance: int) -> NDArray[Any]:
    """Returns, for each turn, the value of the one so many places before it in its session, or else zero."""
    to, of = (slice(distance, None), slice(-distance)) if distance > 0 else (slice(distance), slice(-distance, None))
    shifted = np.zeros_like(values)
    shifted[..., to] = values[..., of] * (corpus.sessions[to] == corpus.sessions[of])
    return shifted


def _of_best(values: NDArray[Any]) -> Scores:
    return np.asarray(values / (values.max() or 1), np.float32)

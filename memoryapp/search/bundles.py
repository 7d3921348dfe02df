"""What is served together: both sides of a conflict, and a procedure with its best episodes, reasons and facts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import PERSONAL, Relation, Status
from memoryapp.search.corpus import Corpus, Mask, Scores, best_places
from memoryapp.search.lexicon import overlap
from memoryapp.search.ranking import Question
from memoryapp.search.snapshots import Snapshot

MOST_EPISODES = 5
MOST_BOUND = 3  # of a result's links that follow it at once
# The share of a result's score that what it links to gets. Bound entries follow it; others take their turn.
BOUND = {Relation.REASON: 0.9, Relation.FACT: 0.85, Relation.ANSWER: 0.98}
LOOSE = 0.5
FIRST = 1e6  # above any score

Group = tuple[float, list[EntryState]]  # a score, and entries that are served together or not at all


def gather(
    snapshot: Snapshot, corpus: Corpus, question: Question, scores: Scores, allowed: Mask, most: int, brief: list[int]
) -> list[Group]:
    """Returns the brief, and then the best entries and those that they link to, best first."""
    worth = {place: float(scores[place]) for place in best_places(scores, most)}
    states = snapshot.states(corpus, worth)
    least = min(worth.values()) if len(worth) == most else 0.0  # that is worth reading

    def place_of(entry_id: int | None) -> int | None:
        place = corpus.places.get(entry_id or 0)
        return place if place is not None and allowed[place] else None

    for place, entry in list(states.items()):
        linked = [(link.relation, at) for link in entry.links if (at := place_of(link.entry)) is not None]
        # Tastes answer the recurring question itself, and not whatever comes near it.
        linked = [(how, at) for how, at in linked if how != Relation.ANSWER or corpus.items[at].kind not in PERSONAL]
        linked.sort(key=lambda link: (-BOUND.get(link[0], 0), -scores[link[1]]))
        for relation, at in linked[:MOST_BOUND]:
            if (lent := float(scores[place]) * BOUND.get(relation, LOOSE)) > worth.get(at, least):
                worth[at] = lent
    worth |= {place: FIRST - rank for rank, place in enumerate(brief)}
    states |= snapshot.states(corpus, worth.keys() - states.keys())
    if any(entry.status == Status.CONFLICT for entry in states.values()):
        disputed = (place_of(entry_id) for entry in list(states.values()) for entry_id in snapshot.rivals(entry))
        states |= snapshot.states(corpus, {place for place in disputed if place is not None})

    groups, taken = [], set()
    for place in sorted(worth.keys() & states.keys(), key=lambda place: (-worth[place], -place)):
        if place not in taken:
            rivals = (place_of(entry_id) for entry_id in snapshot.rivals(states[place]))
            sides = [place, *(at for at in rivals if at is not None and at in states and at not in taken)]
            taken.update(sides)
            groups.append((worth[place], [_with_best_episodes(states[at], question) for at in sides]))
    return groups


def shrinking(entries: Sequence[EntryState]) -> Iterator[list[EntryState]]:
    """Yields the entries, and then again with ever fewer episodes."""
    for most in range(max(len(entry.episodes) for entry in entries), -1, -1):
        yield [_keeping(entry, range(min(most, len(entry.episodes)))) for entry in entries]


def _with_best_episodes(entry: EntryState, question: Question) -> EntryState:
    """Keeps an entry's best episodes: those nearest the question first and, of equals, the newest."""
    if len(entry.episodes) < 2:
        return entry
    order = np.argsort([overlap(question.concepts, episode) for episode in entry.episodes], kind="stable")[::-1]
    return _keeping(entry, order[:MOST_EPISODES].tolist())


def _keeping(entry: EntryState, places: Sequence[int]) -> EntryState:
    if list(places) == list(range(len(entry.episodes))):
        return entry
    sources = entry.episode_sources if len(entry.episode_sources) == len(entry.episodes) else ()
    episodes = tuple(entry.episodes[at] for at in places)
    return replace(entry, episodes=episodes, episode_sources=sources and tuple(sources[at] for at in places))

"""From a question to what fits within `top` and the budget."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from memoryapp.access.permissions import Actor
from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import Kind
from memoryapp.models import EntryRevision, Store
from memoryapp.rows.revision_sql import states_by_row
from memoryapp.search.briefs import brief_for
from memoryapp.search.bundles import gather, shrinking
from memoryapp.search.corpus import Corpus, Scores, best_places
from memoryapp.search.materials import REVISION, TURN
from memoryapp.search.own_entries import score_own
from memoryapp.search.passages import find_passages
from memoryapp.search.ranking import Question, score_entries
from memoryapp.search.self_questions import asks_about_self
from memoryapp.search.snapshots import Snapshot
from memoryapp.serving.visibility import Passage, Scope, size_of

CLAIMS = Scope(kinds=tuple(kind for kind in Kind if kind != Kind.SESSION))
SPARE = 3  # candidates beyond those that can be served, for when some do not fit
SHORT_RESULT = 60  # characters; it tells how many results a budget may hold
MOST_CANDIDATES = 5000
OWN_PART, APPROVED = 0.1, 1.02  # an entry's own share in its deep score, and its lead on the turn that it quotes
OUT_OF_CONTEXT = 0.3  # what is left of an entry's score when its turn has none, as when a reviewer reworded it

Result = EntryState | Passage


def retrieve(
    snapshot: Snapshot,
    text: str,
    top: int | None,
    budget: int,
    deep: bool,
    project: str | None,
    scope: Scope,
    asker: str = "",
) -> list[Result]:
    question = Question(text, snapshot.model)
    is_about_asker = asks_about_self(question, snapshot.model)
    if not (question.concepts or is_about_asker) or (top is not None and top <= 0):
        return []
    entries = snapshot.corpus(REVISION)
    allowed = snapshot.allowed(entries, scope, project) & entries.admitted(CLAIMS)
    match = entries.match(question.concepts, question.vector)
    scores = score_entries(entries, question, match, allowed)
    most = min(MOST_CANDIDATES if top is None else top, max(budget // SHORT_RESULT, 8), MOST_CANDIDATES) + SPARE
    if is_about_asker:
        own = score_own(snapshot, entries, question, scores, allowed, most)
        return _fill((group for _, group in gather(snapshot, entries, question, own, own > 0, most, [])), top, budget)
    brief = brief_for(snapshot, entries, question, match, scores, allowed, asker)
    groups: list[tuple[float, list[EntryState] | Passage]] = []
    if deep:
        passages, of_turns = find_passages(snapshot, question, scope, project, most)
        scores = _in_context(snapshot, entries, scores, of_turns, most)
        groups += passages
    groups += gather(snapshot, entries, question, scores, allowed, most, brief)
    groups.sort(key=lambda group: -group[0])
    return _fill((group for _, group in groups), top, budget)


def browse(store: Store, text: str, limit: int, scope: Scope, reader: Actor | None) -> list[EntryState]:
    snapshot = Snapshot(store, None, reader)
    entries, question = snapshot.corpus(REVISION), Question(text, snapshot.model)
    match = entries.match(question.concepts, question.vector)
    scores = score_entries(entries, question, match, entries.admitted(scope))
    if asks_about_self(question, snapshot.model):
        scores = score_own(snapshot, entries, question, scores, entries.admitted(scope), limit)
    ids = [entries.items[at].id for at in best_places(scores, limit)]
    return list(states_by_row(EntryRevision, ids).values())


def _in_context(snapshot: Snapshot, entries: Corpus, scores: Scores, of_turns: Scores, most: int) -> Scores:
    """Ranks an entry that quotes an open turn near that turn, whose score knows what was said around it."""
    places, blended = snapshot.corpus(TURN).turn_places, np.zeros_like(scores)
    for place, entry in snapshot.states(entries, best_places(scores, most)).items():
        quoted = [
            of_turns[at] for cited in entry.evidence if (at := places.get((cited.source, cited.turn))) is not None
        ]
        context = max(sum(quoted) / len(quoted), OUT_OF_CONTEXT * scores[place]) if quoted else scores[place]
        blended[place] = APPROVED * scores[place] ** OWN_PART * context ** (1 - OWN_PART)
    return blended


def _fill(groups: Iterable[list[EntryState] | Passage], top: int | None, budget: int) -> list[Result]:
    results: list[Result] = []
    said: set[str] = set()
    quoted: Counter[tuple[int, int]] = Counter()  # characters, by source and turn
    for group in groups:
        room = MOST_CANDIDATES if top is None else top - len(results)
        choices: Iterable[Sequence[Result]]
        if isinstance(group, Passage):
            choices = [] if group.text.strip() in said or _is_quoted(group, quoted) else [[group]]
        else:
            # A conflict is split only where `top` allows no more. Its status still shows the dispute.
            choices = shrinking(group[:room]) if room >= min(len(group), 2, top or 2) and room else []
        fitting = next(
            (choice for choice in choices if len(choice) <= room and sum(map(size_of, choice)) <= budget), []
        )
        results += fitting
        said.update(result.text.strip() for result in fitting)
        for cited in (cited for result in fitting for cited in result.evidence):
            quoted[cited.source, cited.turn] += len(cited.quote)
        budget -= sum(map(size_of, fitting))
    return results


def _is_quoted(passage: Passage, quoted: Counter[tuple[int, int]]) -> bool:
    """Tells whether entries already served quote so much of it that it would add next to nothing."""
    return quoted[passage.turn.source_id, passage.turn.number] >= 0.9 * len(passage.turn.text)

"""Briefs in search: which entries answer a recurring question, and whether a new question is like it."""

import re
from collections.abc import Sequence

import numpy as np

from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import Kind
from memoryapp.search.corpus import Corpus, Mask, Match, Scores, best_places
from memoryapp.search.embeddings import Embedder
from memoryapp.search.lexicon import overlap
from memoryapp.search.materials import REVISION
from memoryapp.search.ranking import Question, score_entries
from memoryapp.search.snapshots import Snapshot
from memoryapp.serving.briefs import PARTS, PERSONAL_PARTS, asked_in, linked_answers, part_of
from memoryapp.serving.visibility import EVERYTHING, Scope

QUESTIONS = Scope(kinds=(Kind.QUESTION_PATTERN,))
FACTS = Scope(kinds=(Kind.FACT, Kind.DECISION, Kind.PROCEDURE, Kind.LESSON))
TASTES = Scope(kinds=(Kind.TRUSTED_SOURCE, Kind.PREFERENCE))

MOST_COMPARED = 4  # recurring questions, with each new one
MOST_ANSWERS, MOST_OF_A_PART = 4, 2  # that go first, however many links have built up
SAME_MEANING, SAME_WORDS = 0.6, 0.6  # either makes two questions alike: closeness, or each one's share of the other
ASKS_FOR = re.compile(r"\W*(who|when|where|why|how)\b", re.IGNORECASE)  # "what" and "which" can stand for any

MOST_FOUND, OF_BEST = 3, 0.75
ANSWERING_WORDS, ANSWERING_MEANING, ON_TOPIC = 0.6, 0.5, 0.3


def brief_for(
    snapshot: Snapshot, corpus: Corpus, question: Question, match: Match, scores: Scores, allowed: Mask, asker: str
) -> list[int]:
    """Returns the places of the entries that go first; none unless the question is like one that has a brief."""
    candidates = best_places(scores * corpus.admitted(QUESTIONS), MOST_COMPARED)
    recurring = snapshot.states(corpus, candidates)
    for entry in sorted(recurring.values(), key=lambda state: not _is_about(state, asker)):
        places = [at for at in linked_places(snapshot, corpus, entry) if allowed[at]]
        if places and _is_alike(question, _asked(snapshot, entry), snapshot.model):
            if _is_about_another_thing(question, match, scores, corpus, corpus.places[entry.id], places):
                continue
            # A user's name need not be the one in transcripts, so only one that memory knows counts as someone else.
            if asker and entry.person and not _is_about(entry, asker) and asker.casefold() in snapshot.limits.people:
                states = snapshot.states(corpus, places).items()
                places = [at for at, state in states if state.kind not in PERSONAL_PARTS or not state.person]
            return _in_order(corpus, places, scores)
    return []


def linked_places(snapshot: Snapshot, corpus: Corpus, question: EntryState) -> list[int]:
    heirs = (pk if pk in corpus.places else snapshot.limits.succession.heir_of(pk) for pk in linked_answers(question))
    return [corpus.places[pk] for pk in dict.fromkeys(heirs) if pk in corpus.places]


def answers_to(snapshot: Snapshot, recurring: EntryState) -> list[EntryState]:
    """Returns the approved facts that answer it, and the sources and interests of whoever asks that bear on it."""
    corpus, question = snapshot.corpus(REVISION), _asked(snapshot, recurring)
    if not question.concepts or not len(corpus):
        return []
    allowed = snapshot.allowed(corpus, EVERYTHING, recurring.project or None)
    match = corpus.match(question.concepts, question.vector)
    has, shares = _words_had(question, match)
    facts = score_entries(corpus, question, match, allowed & corpus.admitted(FACTS))
    tastes = score_entries(corpus, question, match, allowed & corpus.admitted(TASTES))

    facts *= (shares >= ANSWERING_WORDS) | (match.closeness >= ANSWERING_MEANING)
    places = best_places(facts * (facts >= OF_BEST * facts.max()), MOST_FOUND)
    # One that has only some of the best one's words is about its neighbour: the other host, the other app.
    places = [at for at in places if shares[at] >= shares[places[0]] or (has[:, at] & ~has[:, places[0]]).any()]
    found = list(snapshot.states(corpus, places).values())

    if question.vector is not None:
        tastes *= (match.closeness >= ON_TOPIC) | ~corpus.is_understood
    near = snapshot.states(corpus, best_places(tastes, 50)).values()
    own = [entry for entry in near if not entry.person or _is_about(entry, recurring.person)]
    for kind in TASTES.kinds:
        found += [entry for entry in own if entry.kind == kind][:MOST_OF_A_PART]
    return found


def _asked(snapshot: Snapshot, entry: EntryState) -> Question:
    """Returns an entry's question, which is cached so that it is embedded once."""
    known, text = snapshot.limits.questions, asked_in(entry)
    return known.get(text) or known.setdefault(text, Question(text, snapshot.model))


def _is_alike(new: Question, old: Question, model: Embedder | None) -> bool:
    sought = {found[1].lower() for question in (new, old) if (found := ASKS_FOR.match(question.text))}
    if len(sought) > 1:
        return False
    if min(_share(new, old.text), _share(old, new.text)) >= SAME_WORDS:
        return True
    if new.vector is None or old.vector is None or model is None:
        return False
    return bool(model.closeness(old.vector[None], new.vector)[0] >= SAME_MEANING)


def _is_about_another_thing(
    question: Question, match: Match, scores: Scores, corpus: Corpus, recurring: int, brief: Sequence[int]
) -> bool:
    """Tells apart questions that are near in words and meaning, such as on staging and on production.

    The sign is an entry outside the brief that has the word in which they differ, and answers better.
    """
    has, shares = _words_had(question, match)
    known = has[:, [recurring, *brief]].any(axis=1)
    covered = question.weights @ known / (question.weights @ question.is_needed or 1)
    rivals = has[~known].any(axis=0) & has[known].any(axis=0) & (shares >= covered - 1e-6)
    rivals &= (scores > scores[list(brief)].max()) & ~corpus.admitted(QUESTIONS)
    return bool(rivals.any())


def _words_had(question: Question, match: Match) -> tuple[Mask, Scores]:
    """Returns which items have each needed concept (concepts by items), and each item's share of them."""
    has = ((match.words > 0) | (match.labels > 0)) & question.is_needed[:, None]
    return has, np.asarray(question.weights @ has / (question.weights @ question.is_needed or 1), np.float32)


def _share(question: Question, text: str) -> float:
    needed = [concept for concept in question.concepts if not concept.is_extra]
    return overlap(needed, text) / (sum(concept.weight for concept in needed) or 1)


def _in_order(corpus: Corpus, places: Sequence[int], scores: Scores) -> list[int]:
    parts: dict[str, list[int]] = {part: [] for part in PARTS}
    for at in sorted(places, key=lambda at: (-scores[at], -at)):
        parts[part_of(corpus.items[at].kind)].append(at)
    answers, *personal = parts.values()
    return [*answers[:MOST_ANSWERS], *(at for part in personal for at in part[:MOST_OF_A_PART])]


def _is_about(entry: EntryState, person: str) -> bool:
    return entry.person.casefold() == person.casefold()

"""Deep recall: quoted parts of the turns that an approved summary opens."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from memoryapp.core.entry_state import Citation
from memoryapp.core.enums import Kind
from memoryapp.core.hashed_phrases import Span
from memoryapp.core.transcripts import MEMORY_MARKER
from memoryapp.models import Turn
from memoryapp.search.conversation import score_turns
from memoryapp.search.corpus import Corpus, Item, Match, Scores, best_places
from memoryapp.search.indexing import Features
from memoryapp.search.lexicon import LONGEST_TEXT, terms_of
from memoryapp.search.loading import PASSAGE
from memoryapp.search.materials import TURN
from memoryapp.search.ranking import Question
from memoryapp.search.snapshots import Snapshot
from memoryapp.search.vectors import pack
from memoryapp.serving.visibility import Passage, Scope

LONGEST_PASSAGE = 1000
MOST_ROUNDS = 4
TURN_FIELDS = ("number", "role", "at", "speaker", "text", "source__external_id", "source__project")
GAPS = ("\n", ". ", "。", " ")  # where a long turn is cut, by preference


def find_passages(
    snapshot: Snapshot, question: Question, scope: Scope, project: str | None, most: int
) -> tuple[list[tuple[float, Passage]], Scores]:
    """Returns the best passages with their scores, and the score of every turn."""
    corpus = snapshot.corpus(TURN)
    match = corpus.match(question.concepts, question.vector)
    allowed = snapshot.allowed(corpus, replace(scope, kinds=()), project) & _may_read_sessions(scope)
    allowed &= ~np.isin(corpus.sources, snapshot.limits.hidden_from(snapshot.reader))
    found: dict[int, Passage] = {}
    scores = score_turns(corpus, question, match, allowed)
    # The index knows the withheld words too, so a turn that has any is scored again by what is left of it.
    for _ in range(MOST_ROUNDS):
        unseen = [place for place in best_places(scores, most) if place not in found]
        turns = _turns(snapshot, [corpus.items[place] for place in unseen])
        is_changed = False
        for place in unseen:
            item = corpus.items[place]
            turn, withheld = turns.get(item.id, (None, []))
            pieces = list(_pieces(turn, withheld)) if turn else []
            piece = _best_piece(corpus, question, pieces) if pieces else None
            if turn and piece and (newer := _newer_values(snapshot, scope, turn, piece.quote)) is not None:
                found[place] = Passage(turn, piece.quote, (piece,), item.page, newer, item.entry)
                if withheld:
                    _match_instead(snapshot, corpus, question, match, place, piece.quote)
            else:
                allowed[place] = False
            is_changed |= bool(withheld) or place not in found
        if not is_changed:
            break
        scores = score_turns(corpus, question, match, allowed)
    return [(float(scores[place]), found[place]) for place in best_places(scores, most) if place in found], scores


def _newer_values(snapshot: Snapshot, scope: Scope, turn: Turn, text: str) -> tuple[str, ...] | None:
    """Returns the lines to serve beside a passage. None if one may not be served, and so neither may the passage."""
    entries = snapshot.limits.newer_values.beside(turn, text)
    if entries is None:
        return None
    if any(e.id in snapshot.limits.withheld or not scope.admits(e.project, e.kind, e.page) for e in entries):
        return None
    return tuple(f"Newer value ({entry.observed_at:%Y-%m-%d}, entry {entry.id}): {entry.text}" for entry in entries)


def _may_read_sessions(scope: Scope) -> bool:
    return not scope.kinds or Kind.SESSION in scope.kinds or PASSAGE in scope.kinds


def _turns(snapshot: Snapshot, items: Sequence[Item]) -> dict[int, tuple[Turn, list[Span]]]:
    """Loads the turns, each with its withheld spans."""
    known = snapshot.limits.turns
    if missing := [item.id for item in items if item.id not in known]:
        rows = Turn.objects.filter(pk__in=missing, source__is_incognito=False)
        turns = [turn for turn in rows.select_related("source").only(*TURN_FIELDS) if MEMORY_MARKER not in turn.text]
        spans = snapshot.limits.masks.spans_in_turns(turns)
        known.update({turn.pk: (turn, withheld) for turn, withheld in zip(turns, spans, strict=True)})
    return known


def _pieces(turn: Turn, withheld: Sequence[Span]) -> Iterator[Citation]:
    """Yields a turn's stretches outside the withheld spans, cut short enough to leave room for other results."""
    start, text = 0, turn.text
    for stop, resume in [*withheld, (len(text), len(text))]:
        while start < stop:
            end = stop
            if stop - start > LONGEST_PASSAGE:
                cuts = (text.rfind(gap, start + LONGEST_PASSAGE // 2, start + LONGEST_PASSAGE) for gap in GAPS)
                end = next((cut + 1 for cut in cuts if cut > 0), start + LONGEST_PASSAGE)
            if any(map(str.isalnum, text[start:end])):
                yield Citation(turn.source_id, turn.number, start, end, text[start:end], turn.source.external_id)
            start = end
        start = max(start, resume)


def _best_piece(corpus: Corpus, question: Question, pieces: Sequence[Citation]) -> Citation:
    if len(pieces) == 1:
        return pieces[0]
    pieces = pieces[: LONGEST_TEXT // LONGEST_PASSAGE * 2]
    features = [Features(terms_of(piece.quote), b"", 1, 0) for piece in pieces]
    among = Corpus([corpus.items[0]] * len(pieces), features, None)
    found = among.match(question.concepts, None).words
    rarity = [concept.weight for concept in question.concepts] / np.sqrt(np.maximum((found > 0).sum(axis=1), 1))
    scores = rarity @ found
    return pieces[int(scores.argmax())] if scores.any() else max(pieces[:3], key=lambda piece: len(piece.quote))


def _match_instead(snapshot: Snapshot, corpus: Corpus, question: Question, match: Match, place: int, text: str) -> None:
    if (alone := snapshot.limits.remainders.get(text)) is None:
        vector = pack(snapshot.model([text]))[0] if snapshot.model else b""
        alone = Corpus([corpus.items[place]], [Features(terms_of(text), vector, 1, 0)], snapshot.model)
        snapshot.limits.remainders[text] = alone
    rest = alone.match(question.concepts, question.vector, corpus.usual_length)
    match.words[:, place], match.closeness[place] = rest.words[:, 0], rest.closeness[0]

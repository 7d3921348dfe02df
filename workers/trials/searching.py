"""The baseline: what a team would have with a search index over its transcripts, and no dream or review."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

import numpy as np
from django.db.models import F

from memoryapp.core.enums import Kind, Status
from memoryapp.core.hashed_phrases import masked
from memoryapp.core.text import Phrases
from memoryapp.core.transcripts import MEMORY_MARKER, UNSAID
from memoryapp.erasure.removal import WITHHELD
from memoryapp.models import Store, Turn
from memoryapp.privacy import blocklist
from memoryapp.privacy.sharing import hidden_sessions
from memoryapp.privacy.typed_text import CONSOLE, FEEDBACK, SUGGESTION
from memoryapp.privacy.wording import contents
from memoryapp.rows.revisions import latest
from memoryapp.search.conversation import FAINT
from memoryapp.search.corpus import Corpus, Item
from memoryapp.search.embeddings import embedder
from memoryapp.search.indexing import Features
from memoryapp.search.lexicon import terms_of
from memoryapp.search.ranking import Question
from memoryapp.search.vectors import pack
from memoryapp.serving.profiles import scope_of
from memoryapp.serving.visibility import DEFAULT_TOP, Scope
from reviewapp.models.trials import Trial

SHORTEST_WINDOW, LONGEST_WINDOW = 200, 1000  # characters
CANDIDATES = 100  # by their words, which are then also ranked by meaning


@dataclass(frozen=True)
class Note:
    """What a model is given beside a question. Only the text counts against the budget, as in recall."""

    label: str
    text: str
    entry: int = 0


def search(trial: Trial, text: str, project: str) -> list[Note]:
    """BM25 with recall's own words and embedding model, within the same projects, top and budget."""
    top, budget = trial.profile.top or DEFAULT_TOP, trial.budget
    width = min(max(budget // top, SHORTEST_WINDOW), LONGEST_WINDOW, budget)
    # Whatever is forgotten or erased adds to the audit chain.
    head = Store.objects.values_list("audit_head", flat=True).get(pk=trial.store_id)
    windows, corpus = _index(trial.store, head, trial.last_turn, width)
    allowed = corpus.admitted(Scope(scope_of(trial.profile).projects))
    allowed = allowed & corpus.admitted(Scope((project,) if project else ()))
    model = embedder()
    question = Question(text, model)
    if not (question.concepts and allowed.any()):
        return []

    words = corpus.match(question.concepts, None).words * allowed
    having = (words > 0).sum(axis=1)
    scores = (np.log(1 + (allowed.sum() - having + 0.5) / (having + 0.5)) * question.weights) @ words
    places = np.flatnonzero(allowed)
    places = places[np.argsort(scores[places], kind="stable")[::-1][:CANDIDATES]]  # of equals, the later
    scores = scores[places] / (scores.max() or 1)
    if model:
        features = [Features(b"", vector, 1, 0) for vector in pack(model([windows[at].text for at in places]))]
        candidates = Corpus([corpus.items[at] for at in places.tolist()], features, model)
        closeness = candidates.match([], question.vector).closeness
        scores = (scores + np.maximum(closeness, 0)) * ((scores > 0) | (closeness >= FAINT))

    notes: dict[str, Note] = {}
    for rank in np.argsort(-scores, kind="stable"):
        note = windows[places[rank]]
        if scores[rank] > 0 and len(notes) < top and len(note.text) <= budget and note.text not in notes:
            notes[note.text] = note
            budget -= len(note.text)
    return list(notes.values())


@lru_cache(maxsize=1)
def _index(store: Store, audit_head: str, last_turn: int, width: int) -> tuple[list[Note], Corpus]:
    windows, items, features = [], [], []
    for source, said in groupby(_readable(store, last_turn), lambda turn: turn.source):
        for turn, text in _windows(said, width):
            windows.append(Note(", ".join(filter(None, [f"{turn.at:%Y-%m-%d}", source.project])), text))
            items.append(Item(turn.pk, 0, source.project, "", ""))
            features.append(Features(terms_of(text), b"", 1, 0))
    return windows, Corpus(items, features, None)


def _readable(store: Store, last_turn: int) -> Iterator[Turn]:
    """The turns to search, without what is taken out or private. Rejected words stay: review is on trial."""
    sources = store.sources.published().filter(is_incognito=False).exclude(format__in=(CONSOLE, SUGGESTION, FEEDBACK))
    sources = sources.exclude(pk__in=hidden_sessions(store, None))
    turns = Turn.objects.filter(source__in=sources, pk__lte=last_turn, number__lt=F("source__turn_count"))
    blocked, quoted = blocklist.finder(store, blocklist.TAKEN_OUT), _quotes_taken_out(store)
    turns = turns.exclude(role__in=UNSAID).select_related("source").order_by("source", "number")
    for turn in turns.only("role", "at", "speaker", "text", "source__project").iterator():
        if MEMORY_MARKER not in turn.text:
            turn.text = masked(blocked(turn.text) if blocked else turn.text, sorted(quoted.spans(turn.text)))
            yield turn


def _quotes_taken_out(store: Store) -> Phrases:
    """The quotes of erased and forgotten entries, which under a legal hold still stand in their turns."""
    hidden = store.withholdings.filter(cause=WITHHELD).values("entry")
    forgotten = latest(store).filter(status=Status.FORGOTTEN).exclude(kind=Kind.SESSION).values("entry")
    citing = (rows.filter(entry__in=entries) for rows in contents(store) for entries in (hidden, forgotten))
    return Phrases({quote for rows in citing for quote in rows.values_list("evidence__quote", flat=True) if quote})


def _windows(turns: Iterator[Turn], width: int) -> Iterator[tuple[Turn, str]]:
    """Yields windows of text, each with its first turn. Short turns are joined, to keep a reply in context."""
    first: Turn | None = None
    window = ""
    for turn in turns:
        speaker = f"{turn.speaker or turn.role.replace('_', ' ')}: "[: width // 2]
        for piece in textwrap.wrap(" ".join(turn.text.split()), width - len(speaker), break_on_hyphens=False):
            if first and len(window) + 1 + len(speaker + piece) <= width:
                window += f" {speaker}{piece}"
                continue
            if first:
                yield first, window
            first, window = turn, speaker + piece
    if first:
        yield first, window

"""What memory holds about whoever asks, and about nobody else."""

from collections import Counter, defaultdict
from collections.abc import Callable

import numpy as np

from memoryapp.access.persons import SIGNED, Person, named_turns
from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import PERSONAL, Kind, Trust
from memoryapp.core.person_names import is_about_its_speaker, name_key
from memoryapp.core.transcripts import Role
from memoryapp.models import Store
from memoryapp.search.corpus import Corpus, Mask, Scores, best_places
from memoryapp.search.ranking import Question
from memoryapp.search.self_questions import names_in
from memoryapp.search.snapshots import Snapshot
from memoryapp.serving.visibility import Scope

TELLING = Scope(kinds=(*PERSONAL, Kind.FACT, Kind.DECISION))
BATCH = 500  # entries read at a time, until enough are found
MOST_NAMED = 3  # of the best matches, that may be served for a thing that the question names
ABOUT, SAID = 2, 1  # how much an entry has to do with the asker; 0 for nothing

Bearing = Callable[[EntryState], int]


def score_own(
    snapshot: Snapshot, corpus: Corpus, question: Question, scores: Scores, allowed: Mask, most: int
) -> Scores:
    """Scores the asker's entries, after any on a thing that the question names: it may only sound like one of these.

    What is about them comes before what they only said, and the kinds take turns, so that a few give the whole picture.
    """
    bearing = _bearing_on_asker(snapshot)
    places = np.flatnonzero(allowed & corpus.admitted(TELLING))
    places = places[np.lexsort((places, corpus.days[places], corpus.standing[places], scores[places]))][::-1].tolist()
    ranks: dict[int, tuple[int, bool, int]] = {}
    seen: Counter[tuple[int, bool, Kind]] = Counter()
    for start in range(0, len(places), BATCH):
        for place, entry in snapshot.states(corpus, places[start : start + BATCH]).items():
            if degree := bearing(entry):
                seen[degree, bool(entry.project), entry.kind] += 1
                ranks[place] = (-degree, bool(entry.project), seen[degree, bool(entry.project), entry.kind])
        if sum(rank[0] == -ABOUT for rank in ranks.values()) >= most:
            break
    own = np.zeros(len(corpus), np.float32)
    own[sorted(ranks, key=ranks.__getitem__)] = np.linspace(1, 0.99, len(ranks))
    if question.is_english and (names := names_in(question.text)):
        for place, entry in snapshot.states(corpus, best_places(scores, MOST_NAMED)).items():
            if not names.isdisjoint(names_in(entry.text)):
                own[place] = 1 + scores[place]
    return own


def _bearing_on_asker(snapshot: Snapshot) -> Bearing:
    store, reader = snapshot.store, snapshot.reader
    speakers = {name_key(name) for name in snapshot.limits.people} - {""}
    person = Person(store, reader.user) if reader and reader.user else None
    is_shared = len({*store.memberships.values_list("user", flat=True), *([person.user.pk] if person else [])}) > 1
    if not is_shared:  # it is one person's store, under whatever name
        own = speakers if len(speakers) <= 1 else speakers & (person.keys if person else set()) or _host(store)
        if own or not speakers:
            return lambda entry: _of_speaker(entry, own)
    if person:
        return lambda entry: _of_member(entry, person)
    if reader and reader.grant and reader.grant.token_id:
        return lambda entry: 0  # a token with no member may be in anyone's hands
    # Whoever has the data folder: what they handed in themself, where it bears nobody's name.
    handed_in = set(store.sources.filter(handed_in_by=None, token=None).values_list("pk", flat=True))
    return lambda entry: _of_speaker(entry, set()) * handed_in.issuperset(entry.sources)


def _host(store: Store) -> set[str]:
    """Returns the one name that speaks in every session with names, so that the others are guests; else none."""
    sessions = defaultdict(set)
    for source, speaker in named_turns(store).filter(role=Role.HUMAN).values_list("source", "speaker").distinct():
        sessions[source].add(name_key(speaker))
    for source, speaker in store.sources.exclude(person="").exclude(format__in=SIGNED).values_list("pk", "person"):
        sessions[source].add(name_key(speaker))
    in_all = set.intersection(*sessions.values()) if sessions else set()
    return in_all if len(in_all) == 1 else set()


def _of_member(entry: EntryState, person: Person) -> int:
    if person.is_subject(entry):
        return ABOUT
    return SAID * (_is_own_word(entry) and person.is_speaker(entry) and not person.is_about_others(entry))


def _of_speaker(entry: EntryState, names: set[str]) -> int:
    """Takes what bears one of these names, or none, as the asker's."""
    if not names.isdisjoint(map(name_key, entry.about)):
        return ABOUT
    if entry.person and name_key(entry.person) not in names:
        return 0
    return ABOUT if is_about_its_speaker(entry) else SAID * _is_own_word(entry)


def _is_own_word(entry: EntryState) -> bool:
    """Tells what someone said of their life, such as "the twins are four", as far as that can be told from work."""
    return entry.kind == Kind.FACT and entry.trust == Trust.PERSON and not entry.project and not entry.about

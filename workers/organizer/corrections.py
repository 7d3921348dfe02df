"""Rules that a person has had to give in session after session, none of whose wordings was enough alone."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import log, sqrt

from memoryapp.core.entry_state import Citation, EntryState
from memoryapp.core.enums import Trust
from memoryapp.core.text import terms
from memoryapp.core.transcripts import Role
from workers.analyzers.builtin.classifier import classify
from workers.analyzers.builtin.sentences import sentences_in
from workers.analyzers.builtin.thoughts import Thought, starts_a_persona, thoughts
from workers.claims.claim import Hints
from workers.organizer.history import History, Said
from workers.organizer.slots import overlap

LONGEST_TURN = 700  # a correction is short
FEWEST_SESSIONS, MOST_WEIGHED, MOST_POSTINGS = 3, 60, 50
ALIKE = 0.45  # cosine
HOPEFUL, LEAST_ODDS = 0.1, 0.3  # by the words alone, and then on a close reading


@dataclass(frozen=True, eq=False)
class Remark:
    said: Said
    thought: Thought
    words: frozenset[str]

    @property
    def cited(self) -> Citation:
        return self.said.citing(self.thought.sentences[0].start, self.thought.sentences[-1].end)


def returning_corrections(history: History) -> Iterator[tuple[EntryState, Hints]]:
    if len(history.sources) < FEWEST_SESSIONS:
        return
    alike = _alike(list(_remarks(history.turns(Role.HUMAN, LONGEST_TURN))))
    sessions = {remark: len({other.said.source for other in others}) for remark, others in alike.items()}
    tonight = [remark for remark in alike if remark.said.source in history.read and sessions[remark] >= FEWEST_SESSIONS]
    distinct = {(remark.said.person, remark.thought.text): remark for remark in tonight}  # or one habit fills the list
    tonight = sorted(distinct.values(), key=lambda remark: -remark.thought.odds * sessions[remark])
    weighed = sorted(((_read_closely(remark), remark) for remark in tonight[:MOST_WEIGHED]), key=lambda pair: -pair[0])
    # Whether it is approved, waiting, rejected or forgotten, a rule is proposed once.
    taken = defaultdict(list)
    for cited in (*history.forgotten, *(cited for entry in history.entries for cited in entry.evidence)):
        taken[cited.source].append(cited)
    for odds, remark in weighed:
        if odds < LEAST_ODDS or any(overlap(o.cited, cited) for o in alike[remark] for cited in taken[o.said.source]):
            continue
        for other in alike[remark]:
            taken[other.said.source].append(other.cited)
        # Each quote must bear the entry out alone, since the other sessions may be excluded later.
        evidence = tuple(sorted(other.cited for other in alike[remark] if other.words >= remark.words))
        said, claim = remark.said, remark.thought.as_claim(remark.said.person)
        entry = EntryState(0, claim.kind, claim.text, "", said.at, Trust.PERSON, evidence, history.project)
        worth = min(0.99, 1 - (1 - odds) / sessions[remark])
        yield replace(entry, person=said.person), Hints(worth=round(worth, 2), is_tentative=claim.hints.is_tentative)


def _remarks(turns: Sequence[Said]) -> Iterator[Remark]:
    masked = set()
    for said in turns:
        sentences = sentences_in(said.text)
        verdicts = classify(sentences, closely=False)
        if starts_a_persona(sentences, verdicts):
            masked.add(said.source)
        for thought in thoughts(sentences, verdicts) if said.source not in masked else ():
            if thought.odds >= HOPEFUL and not thought.sentences[0].leads and not thought.text.endswith("?"):
                yield Remark(said, thought, frozenset(terms(thought.text)))


def _read_closely(remark: Remark) -> float:
    sentences = sentences_in(remark.said.text)
    verdicts = zip(sentences, classify(sentences), strict=True)
    return max(verdict.lasts for sentence, verdict in verdicts if sentence in remark.thought.sentences)


def _alike(remarks: Sequence[Remark]) -> dict[Remark, list[Remark]]:
    """Returns for each remark those of the same person that share its rarer words, itself among them."""
    postings: dict[str, list[Remark]] = defaultdict(list)
    for remark in remarks:
        for word in remark.words:
            postings[word].append(remark)
    weight = {word: log(1 + len(remarks) / len(having)) ** 2 for word, having in postings.items()}
    length = {remark: sqrt(sum(weight[word] for word in sorted(remark.words))) for remark in remarks}
    alike = {}
    for remark in remarks:
        shared: dict[Remark, float] = defaultdict(float)
        for word in sorted(remark.words):
            for other in postings[word][-MOST_POSTINGS:]:
                shared[other] += weight[word]
        near = (other for other, total in shared.items() if total >= ALIKE * length[remark] * length[other])
        alike[remark] = list(dict.fromkeys([remark, *(o for o in near if o.said.person == remark.said.person)]))
    return alike

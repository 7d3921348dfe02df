"""Lays a batch before a judge, and keeps of its answer only what bears on what it was shown."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from memoryapp.core.entry_state import EntryState, Page
from memoryapp.core.enums import Kind, Trust
from memoryapp.search.embeddings import Vectors
from memoryapp.wiki.skills import is_skill
from workers.claims.claim import Hints
from workers.claims.judge_contract import Docket, Judgement, Standing, Statement, Topic, Verdict
from workers.organizer.calls import are_one_call, has_placeholders
from workers.organizer.candidates import find_cases, is_worth_embedding
from workers.organizer.judge_limits import BOTH_HOLD, minding_symbols, tells_of_change
from workers.organizer.page_choice import is_topic
from workers.organizer.pairs import worth_asking
from workers.organizer.risk import is_suspect
from workers.organizer.slots import Key, Slot, in_order, key_of

Embed = Callable[[Sequence[EntryState]], Vectors | None]


@dataclass
class Findings:
    verdicts: dict[Key, dict[Key, Verdict]] = field(default_factory=lambda: defaultdict(dict))  # both ways round
    fuller: set[tuple[Key, Key]] = field(default_factory=set)  # of two that are the same, the first says more
    amended: dict[tuple[Key, Key], Verdict] = field(default_factory=dict)  # what was said, before symbols counted
    topics: dict[Key, Topic] = field(default_factory=dict)
    merges: list[tuple[Topic, Topic]] = field(default_factory=list)


class Hearing:
    """Turns a batch into a judge's docket, with one statement for each wording, so that a repeat costs nothing."""

    def __init__(
        self, claims: Mapping[EntryState, Hints], slots: Iterable[Slot], rejected: Iterable[EntryState]
    ) -> None:
        known = {key_of(entry): (entry, Standing.REJECTED) for entry in rejected}
        slots = list(slots)
        known |= {key_of(former): (former, Standing.PAST) for slot in slots for former in slot.former}
        known |= {key_of(slot.entry): (slot.entry, Standing.PENDING) for slot in slots if slot.proposed}
        known |= {key_of(slot.live): (slot.live, Standing.LIVE) for slot in slots if slot.live}
        new: dict[Key, tuple[EntryState, Hints]] = {}
        for claim in sorted((claim for claim in claims if claim.kind != Kind.SESSION), key=in_order):
            key, hints = key_of(claim), claims[claim]
            entry, standing = known.get(key, (claim, Standing.NEW))
            if standing in (Standing.LIVE, Standing.PENDING) and set(claim.episodes) <= set(entry.episodes):
                continue
            if key not in new or hints.is_update or len(claim.episodes) > len(new[key][0].episodes):
                new[key] = claim, hints
        old = sorted((pair for pair in known.values() if pair[0].kind != Kind.SESSION), key=lambda p: in_order(p[0]))
        fresh = sorted(new.values(), key=lambda pair: in_order(pair[0]))
        self.entries = [entry for entry, _ in (*old, *fresh)]
        self.statements = [_statement(entry, standing, Hints()) for entry, standing in old]
        self.statements += [_statement(entry, Standing.NEW, hints) for entry, hints in fresh]
        self.first_new = len(old)

    @property
    def has_claims(self) -> bool:
        return self.first_new < len(self.entries)

    def docket(self, pages: Iterable[Page], embed: Embed, is_multilingual: bool, *, for_model: bool) -> Docket:
        wanted = [at for at, statement in enumerate(self.statements) if is_worth_embedding(statement, is_multilingual)]
        vectors = made = embed([self.entries[at] for at in wanted])
        if made is not None:
            vectors = np.zeros((len(self.entries), made.shape[1]), np.float32)
            vectors[wanted] = made
        cases = find_cases(self.statements, self.first_new, vectors, is_multilingual, for_model=for_model)
        standing = zip(self.entries, self.statements, strict=True)
        placed = [entry for entry, statement in standing if statement.standing in (Standing.LIVE, Standing.PENDING)]
        counts, projects = Counter(entry.page for entry in placed), {entry.page: entry.project for entry in placed}
        filled = (page for page in pages if is_topic(page) and counts[page.path])
        named = {
            page.path: Topic(page.name, projects[page.path], counts[page.path], is_skill(page.path)) for page in filled
        }
        subjects = (entry for entry in self.entries[self.first_new :] if entry.subject and not is_suspect(entry))
        topics = list(dict.fromkeys((*named.values(), *map(topic_of, subjects))))
        numbers = {topic: number for number, topic in enumerate(topics)}
        statements = [
            replace(statement, topic=numbers[named[entry.page]]) if entry.page in named else statement
            for entry, statement in zip(self.entries, self.statements, strict=True)
        ]
        docket = Docket(statements, cases, topics)
        return replace(docket, cases=worth_asking(docket, self.entries)) if for_model else docket

    def findings(self, docket: Docket, judgement: Judgement, *, is_by_model: bool) -> Findings:
        found, offered = Findings(), {case.claim: case.candidates for case in docket.cases}
        topics = dict(enumerate(docket.topics))
        rulings = (ruling for ruling in judgement.rulings if ruling.claim in offered)
        for ruling in sorted(rulings, key=lambda ruling: ruling.claim):
            claim, hints = self.entries[ruling.claim], self.statements[ruling.claim].hints
            key = key_of(claim)
            # A model sees the statements of many cases at once, and may find a pair that was not put to it.
            for other in dict.fromkeys((*offered[ruling.claim], *(ruling.verdicts if is_by_model else ()))):
                said, other_key = ruling.verdicts.get(other, Verdict.UNRELATED), key_of(self.entries[other])
                if not is_by_model and said in BOTH_HOLD and _is_another_use(claim, self.entries[other]):
                    said = Verdict.SAME
                plain = Verdict.SAME if said in (Verdict.PART, Verdict.FULLER) else said
                verdict = minding_symbols(plain, claim, self.entries[other], hints)
                if verdict != plain:
                    found.amended[key, other_key] = found.amended[other_key, key] = plain
                elif said != plain:
                    found.fuller.add((key, other_key) if said == Verdict.FULLER else (other_key, key))
                if verdict != Verdict.UNRELATED and other_key != key:
                    found.verdicts[key][other_key] = found.verdicts[other_key][key] = verdict
            if ruling.topic is not None and ruling.topic in topics:
                found.topics[key] = topics[ruling.topic]
        found.merges = [(topics[old], topics[new]) for old, new in judgement.merges if {old, new} <= topics.keys()]
        return found


def _is_another_use(claim: EntryState, other: EntryState) -> bool:
    """A number that a person has given may be a new setting, so only a placeholder stands for that."""
    is_mere_use = has_placeholders(other) or claim.trust < Trust.PERSON
    return is_mere_use and not tells_of_change(claim, Hints()) and are_one_call(claim, other)


def topic_of(entry: EntryState) -> Topic:
    """The page that its own subject would name."""
    return Topic(entry.subject, entry.project, is_skill=entry.kind == Kind.PROCEDURE)


def _statement(entry: EntryState, standing: Standing, hints: Hints) -> Statement:
    shared = ("kind", "text", "observed_at", "trust", "project", "person", "subject", "attribute", "episodes", "keys")
    return Statement(standing=standing, hints=hints, **{name: getattr(entry, name) for name in shared})

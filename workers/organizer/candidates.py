"""Which statements are worth comparing with a claim. The work for each claim is bounded, however many there are."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import log

import numpy as np

from memoryapp.core.enums import Kind
from memoryapp.core.text import terms
from memoryapp.search.embeddings import Vectors
from workers.claims.judge_contract import Case, Statement
from workers.judge import lexicon
from workers.judge.commands import CODE
from workers.judge.wording import is_english

BY_WORDS = 8
BY_MEANING = 4
LONGEST_POSTING = 48  # of a word that more share, only so many are looked at: those nearest in time
WINDOW = 4096  # the same, for embeddings
LEAST_COSINE = 0.35
ANY_PROJECT = "\0"  # which no project is called


def is_worth_embedding(statement: Statement, is_multilingual: bool) -> bool:
    """Whether the model knows its language, and it is not mostly commands, which compare better by their parts."""
    if statement.kind == Kind.PROCEDURE and sum(map(len, CODE.findall(statement.text))) * 3 > len(statement.text):
        return False
    return is_multilingual or is_english(statement.text)


def find_cases(
    statements: Sequence[Statement],
    first_new: int,
    vectors: Vectors | None,
    is_multilingual: bool,
    *,
    for_model: bool = False,
) -> list[Case]:
    """A case for each statement from `first_new` on, with candidates from those before it.

    A model's are narrowed afterwards, so there are twice as many, and a global claim has them from every project.
    """
    is_readable = [vectors is not None and is_worth_embedding(s, is_multilingual) for s in statements]
    postings: dict[tuple[str, str], list[int]] = defaultdict(list)
    embedded: dict[str, list[int]] = defaultdict(list)
    keys = [sorted(set(_keys(statement))) for statement in statements]
    for index, statement in enumerate(statements):
        for project in (statement.project.casefold(), *[ANY_PROJECT] * for_model):
            for key in keys[index]:
                postings[project, key].append(index)
            if is_readable[index]:
                embedded[project].append(index)
    matrices = {project: vectors[indices] for project, indices in embedded.items() if vectors is not None}

    cases, breadth = [], 2 if for_model else 1
    for index in range(first_new, len(statements)):
        own = statements[index].project.casefold()
        projects = [ANY_PROJECT] if for_model and not own else list(dict.fromkeys((own, "")))
        scores: dict[int, float] = defaultdict(float)
        for posting in (postings.get((project, key), ()) for project in projects for key in keys[index]):
            end = bisect_left(posting, index)
            rarity = 1 / log(len(posting) + 2) ** 2  # one rare word outweighs the small talk around it
            for other in posting[max(0, end - LONGEST_POSTING) : end]:
                scores[other] += rarity
        found = sorted(scores, key=lambda other: (-scores[other], -other))[: BY_WORDS * breadth]
        likeness: tuple[float, ...] = ()
        if vectors is not None and is_readable[index]:
            for project in (name for name in projects if name in embedded):
                end = bisect_left(embedded[project], index)
                start = max(0, end - WINDOW)
                cosines = matrices[project][start:end] @ vectors[index]
                near = np.flatnonzero(cosines >= LEAST_COSINE)
                nearest = near[np.argsort(-cosines[near], kind="stable")[: BY_MEANING * breadth]]
                found += [embedded[project][start + n] for n in nearest]
            found = list(dict.fromkeys(found))
            likeness = tuple(round(float(vectors[n] @ vectors[index]), 3) if is_readable[n] else np.nan for n in found)
        cases.append(Case(index, tuple(found), likeness))
    return cases


def _keys(statement: Statement) -> Iterator[str]:
    text = " ".join((statement.text, statement.hints.replaces, *statement.keys))
    for word in terms(text):
        if word not in lexicon.EMPTY:
            yield word
        if len(word) > 4:  # the two ends of a compound, or of a word that an English stemmer does not know
            yield from (f"{word[:4]}-", f"-{word[-4:]}") if not text.isascii() else ()
    # Whole commands and attributes count several times, since they say most.
    for phrase in (*CODE.findall(" ".join((text, *statement.episodes))), statement.attribute):
        opening = phrase.casefold().split()
        yield from (f"{length} {' '.join(opening[:length])}" for length in (2, 3, 4, 9) if opening)

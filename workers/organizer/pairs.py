"""Which of a claim's candidates are worth a model's time: those that it could repeat, replace or dispute."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from math import isnan, log, nan

from memoryapp.core.entry_state import EntryState
from memoryapp.core.text import terms
from workers.claims.judge_contract import Case, Docket, Standing, Statement
from workers.judge import lexicon
from workers.organizer.calls import begin_alike
from workers.organizer.slots import attribute_of, key_of, overlap

MOST_KNOWN = 5
MOST_NEW = 6  # which are in the request anyway
MOST_CERTAIN = 4
# A cosine, and a share of the shorter statement's words. Either is enough.
# News seldom has the words of what it overturns, so less is asked of it.
LEAST, LEAST_FOR_NEWS = (0.55, 0.4), (0.35, 0.15)
LEAST_BY_WORDS_ALONE = 0.25


def worth_asking(docket: Docket, entries: Sequence[EntryState]) -> list[Case]:
    """Returns the docket's cases, each with only the candidates that could matter. `entries` are its statements'."""
    statements = docket.statements
    words = [_words(statement) for statement in statements]
    spread = Counter(word for held in words for word in held)

    def weight(held: frozenset[str]) -> float:
        return sum(1 / log(spread[word] + 2) for word in sorted(held))

    certain, cases = _Certain(entries), []
    for case in docket.cases:
        claim, scores = statements[case.claim], {}
        for other, cosine in zip(case.candidates, case.likeness or (nan,) * len(case.candidates), strict=True):
            least_cosine, least_share = LEAST_FOR_NEWS if _is_news(claim, statements[other]) else LEAST
            own, theirs = words[case.claim], words[other]
            share = weight(own & theirs) / (min(weight(own), weight(theirs)) or 1)
            if isnan(cosine):
                cosine, least_share = 0, min(least_share, LEAST_BY_WORDS_ALONE)
            if cosine >= least_cosine or share >= least_share:
                scores[other] = cosine + share
        named = [other for other in case.candidates if _is_named(statements[other], claim.hints.replaces)]
        named += [other for other in case.candidates if begin_alike(entries[case.claim], entries[other])]
        sure = list(dict.fromkeys((*certain.before(case.claim), *named)))[:MOST_CERTAIN]
        ranked = sorted(scores, key=lambda other: (-scores[other], -other))
        new = [other for other in ranked if statements[other].standing == Standing.NEW]
        alike = [*[other for other in ranked if other not in new][:MOST_KNOWN], *new[:MOST_NEW]]
        others = (at for at in dict.fromkeys((*sure, *alike)) if key_of(entries[at]) != key_of(entries[case.claim]))
        cases.append(Case(case.claim, tuple(others)))
    return cases


class _Certain:
    """Finds the pairs to ask about however unlike their words: one property's values, or one quote's claims."""

    def __init__(self, entries: Sequence[EntryState]) -> None:
        self._entries = entries
        self._holding: dict[object, list[int]] = defaultdict(list)
        for index, entry in enumerate(entries):
            for key in {attribute_of(entry), *((cited.source, cited.turn) for cited in entry.evidence)} - {None}:
                self._holding[key].append(index)

    def before(self, index: int) -> Iterator[int]:
        claim = self._entries[index]
        yield from (at for at in reversed(self._holding.get(attribute_of(claim), [])) if at < index)
        for cited in claim.evidence:
            for at in self._holding[cited.source, cited.turn]:
                if at < index and any(overlap(cited, theirs) for theirs in self._entries[at].evidence):
                    yield at


def _words(statement: Statement) -> frozenset[str]:
    found = terms(" ".join((statement.text, statement.subject, *statement.keys)))
    return frozenset(word for word in found if word not in lexicon.EMPTY)


def _is_news(*statements: Statement) -> bool:
    """Either may be: the newest sessions are read first, so a change is often known before what it changed."""
    return any(
        said.hints.is_update or said.hints.is_tentative or said.hints.replaces or lexicon.CHANGED.search(said.text)
        for said in statements
    )


def _is_named(statement: Statement, replaced: str) -> bool:
    words = set(terms(replaced))
    return bool(words) and words <= set(terms(statement.text))

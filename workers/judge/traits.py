"""What the pair classifier sees of two statements: figures only, so that it cannot learn a subject matter."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from workers.judge import lexicon
from workers.judge.comparison import Comparison
from workers.judge.wording import Sort, Term, Wording

LONGEST_SUBJECT = 3  # terms
MANY = 4


def traits(pair: Comparison, is_update: bool) -> dict[str, float]:
    old, new = _own(pair.earlier, pair.later), _own(pair.later, pair.earlier)
    units = [{term.unit for term in terms if term.sort == Sort.VALUE} for terms in (old, new)]
    shapes = [{term.unit for term in terms if term.sort == Sort.NAME} for terms in (old, new)]
    nouns = [{each for each in side if each.startswith("*")} for side in units]
    found: dict[str, float] = {
        "cosine": 0.5 if pair.cosine is None else pair.cosine,
        "has a cosine": pair.cosine is not None,
        "cover": pair.cover,
        "full cover": pair.full_cover,
        "weight": min(pair.weight, MANY) / MANY,
        "shares nothing": not pair.shared,
        "shares a name": bool(pair.shared & (pair.earlier.names | pair.later.names)),
        "shares a plain word": bool(pair.shared - lexicon.COMMON - pair.earlier.names - pair.later.names),
        "shares a phrase": bool(_phrases(pair.earlier) & _phrases(pair.later)),
        "like values": bool(units[0] & units[1]),
        "both have values": all(units),
        "one has values": any(units) and not all(units),
        "count two things": all(nouns) and not nouns[0] & nouns[1],
        "like names": bool(shapes[0] & shapes[1]),
        "both have names": all(shapes),
        "like places": bool(_places(old) & _places(new)),
        "two numbered things": bool(_numbered(pair.earlier, pair.later) & _numbered(pair.later, pair.earlier)),
        "one is of the speaker": len({lexicon.is_about_speaker(side.text, "") for side in (pair.earlier, pair.later)})
        - 1,
        "two things": pair.are_about_two_things,
        "another value": pair.has_another_value(True, True, False),
        "gives up": pair.gives_up(pair.later.denied, True),
        "takes back": pair.takes_back(True),
        "one denies": bool(pair.shared & pair.earlier.denied) != bool(pair.shared & pair.later.denied),
        "update": is_update,
        "replacing": bool(lexicon.REPLACING.search(pair.later.text)),
        "adding": bool(lexicon.ADDING.search(pair.later.text)),
    }
    found |= {f"earlier {name}": value for name, value in _of_side(pair.earlier, pair.later)}
    found |= {f"later {name}": value for name, value in _of_side(pair.later, pair.earlier)}
    return {name: float(value) for name, value in found.items()}


def _of_side(side: Wording, other: Wording) -> Iterator[tuple[str, float]]:
    """Where its own terms stand. Another thing differs before the shared words, and another value after them."""
    terms = side.terms
    is_shared = [other.has(term.stem) for term in terms]
    own = [term for term, shared in zip(terms, is_shared, strict=True) if not shared]
    own_stems = {term.stem for term in own}
    first = next((at for at, shared in enumerate(is_shared) if shared), 0)
    clause = [term for term in terms if term.clause == terms[first].clause]
    before = [term for term in terms[:first] if term.clause == terms[first].clause]
    subject = list(takewhile(lambda term: not term.is_introduced and term.sort != Sort.VALUE, clause))[:LONGEST_SUBJECT]
    rest = [term for term in clause if term.stem in own_stems and term not in before]
    yield "length", min(len(terms), 3 * MANY) / (3 * MANY)
    yield "clauses", len({term.clause for term in terms}) > 1
    yield "opens with a shared word", any(is_shared[:1])
    yield "opens with an own value", any(term.sort == Sort.VALUE and term.stem in own_stems for term in terms[:1])
    yield "closes with a shared word", any(is_shared[-1:])
    yield "shares in a later clause", bool(terms) and terms[first].clause != terms[0].clause
    yield "shares in two clauses", len({term.clause for term in terms if term.stem not in own_stems}) > 1
    yield "subject shared", _share(subject, own_stems)
    yield "clause shared", _share(clause, own_stems)
    yield "own words before", min(len(before), 2) / 2
    yield "own name before", any(term.sort == Sort.NAME for term in before)
    yield "own noun before", any(term.sort == Sort.WORD and not _is_verb(term, side) for term in before)
    yield "own deed before", any(_is_verb(term, side) for term in before)
    yield "own words after", min(sum(term.sort == Sort.WORD and not term.is_introduced for term in rest), 3) / 3
    yield "own word placed", any(term.sort == Sort.WORD and term.is_introduced for term in rest)
    yield "own name after", any(term.sort == Sort.NAME for term in rest)
    yield "own value after", any(term.sort == Sort.VALUE for term in rest)
    yield (
        "own qualifier",
        any(a.stem in own_stems and b.stem not in own_stems and _are_adjacent(a, b) for a, b in pairwise(terms)),
    )
    yield (
        "own head",
        any(a.stem not in own_stems and b.stem in own_stems and _are_adjacent(a, b) for a, b in pairwise(terms)),
    )
    yield "own word for", any(term.after in ("for", "of") for term in own)
    yield "own value", any(term.sort == Sort.VALUE for term in own)
    yield "own name", any(term.sort == Sort.NAME for term in own)
    yield "keeps a value", any(term.sort == Sort.VALUE and term.stem not in own_stems for term in terms)
    yield (
        "keeps a placed word",
        any(term.is_introduced and not term.is_denied and term.stem not in own_stems for term in terms),
    )
    yield "shares only verbs", all(_is_verb(term, side) for term in terms if term.stem not in own_stems)
    yield "denies", bool(side.denied)
    yield "denies a shared word", any(term.is_denied and term.stem not in own_stems for term in terms)
    yield "role", bool(lexicon.ROLES.search(side.text))
    yield "exclusive", bool(lexicon.EXCLUSIVE.search(side.text))


def _own(side: Wording, other: Wording) -> list[Term]:
    return [term for term in side.terms if not term.is_denied and not other.has(term.stem)]


def _share(terms: Sequence[Term], own_stems: set[str]) -> float:
    return sum(term.stem not in own_stems for term in terms) / max(1, len(terms))


def _phrases(side: Wording) -> set[tuple[str, str]]:
    return set(pairwise(term.stem for term in side.terms))


def _are_adjacent(first: Term, second: Term) -> bool:
    """Two words of one phrase, with no small word between them."""
    is_parted = second.after in lexicon.EMPTY or second.after in lexicon.INTRODUCING or first.clause != second.clause
    return not is_parted and Sort.VALUE not in (first.sort, second.sort)


def _numbered(side: Wording, other: Wording) -> set[str]:
    """The nouns that it gives a number of its own, as in "flat 2", and goes on to speak of."""
    return {
        noun.stem
        for at, (noun, number) in enumerate(pairwise(side.terms))
        if number.sort == Sort.VALUE and number.after.startswith(noun.stem) and not other.has(number.stem)
        if any(term.clause == noun.clause for term in side.terms[at + 2 :]) and not noun.is_introduced
    }


def _places(terms: Sequence[Term]) -> set[str]:
    return {term.after for term in terms if term.after in lexicon.INTRODUCING}


def _is_verb(term: Term, side: Wording) -> bool:
    """As far as its neighbour and its ending show."""
    return term.after in ("we", "i", "they", "ve") or (term.sort == Sort.WORD and f"{term.stem}ed" in side.text.lower())

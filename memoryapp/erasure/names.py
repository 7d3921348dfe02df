"""The rare names of erased text, which live on where the agent repeated them in words of its own.

They are offered and never taken unasked, since the same name may stand in memory that should stay. While one
remains, the receipt does not say verified.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from memoryapp.core.enums import Kind
from memoryapp.core.hashed_phrases import Finder, Mark, Span, letters, mark_of, masked
from memoryapp.core.rare_words import is_name_at, possible_names, rare_words
from memoryapp.erasure.reach import Reach
from memoryapp.models import Erasure, RareName, Source, Store, Turn
from memoryapp.privacy.text_registry import ROWS_AT_ONCE, table_of
from memoryapp.privacy.wording import contents, quoted_by

PLACE = "rare names"  # what a receipt calls them
# A word in more sessions than both of these is part of the store's daily talk, and gives nothing away.
MOST_SESSIONS, MOST_SHARE = 5, 0.1


@dataclass
class Name:
    words: str
    turns: dict[int, list[int]] = field(default_factory=dict)  # their numbers by source; none if only its title has it
    entries: set[int] = field(default_factory=set)  # other claims that have it, and would go with it
    is_capitalised: bool = False  # in the middle of some sentence


def names_left(reach: Reach, texts: Iterable[str], known: Iterable[str] = ()) -> list[Name]:
    """Finds the texts' rare names that the erasure would leave. Words of `known`, such as a project, are none."""
    store, texts = reach.store, list(texts)
    rare = {letters(word): word for text in texts for word in sorted(rare_words(text))}
    wanted = {letters(word): word for text in texts for word in sorted(possible_names(text))} | rare
    for label in known:
        wanted = {plain: word for plain, word in wanted.items() if not Finder.of(store.key, [word]).spans(label)}
    everyday = max(MOST_SESSIONS, MOST_SHARE * store.sources.count())
    found = []
    for plain, name in sorted(_holders(reach, Finder.of(store.key, wanted.values())).items()):
        if plain := _stem_among(plain, wanted):
            name.words = wanted[plain]
            is_telling = name.is_capitalised or (plain in rare and not name.entries)
            if is_telling and len(name.turns.keys() - reach.cited) <= everyday:
                found.append(name)
    return found


def note_names(erasure: Erasure, names: Iterable[Name], taken: Collection[str]) -> None:
    """Keeps the names' keyed hashes with the erasure, for its removal and its scan."""
    marks = {mark_of(erasure.store.key, name.words): name.words in taken for name in names}
    RareName.objects.bulk_create(RareName(erasure=erasure, is_taken=goes, **vars(mark)) for mark, goes in marks.items())


def names_remaining(erasure: Erasure) -> list[Name]:
    """Returns the erasure's names that were not taken, as they stand now."""
    store, rows = erasure.store, erasure.rare_names.filter(is_taken=False).values_list("length", "hint", "seal")
    nothing_goes = Reach(store, Finder(store.key, ()), skipped_ids=erasure.skipped_ids)
    return list(_holders(nothing_goes, Finder(store.key, (Mark(*row) for row in rows))).values())


def _holders(reach: Reach, find: Finder) -> dict[str, Name]:
    """Finds where each of the words stands outside what the reach takes, keyed by its letters."""
    names: dict[str, Name] = {}
    if not find:
        return names
    quoted: dict[tuple[int, int | None], list[Span]] = defaultdict(list)
    for sentence in quoted_by(reach.store, reach.entry_ids):
        quoted[sentence.turn.source_id, sentence.turn.number] += sentence.own_spans
    rows = _texts(reach.store, reach)
    while batch := list(islice(rows, ROWS_AT_ONCE)):
        having = [batch[at] for at in find.spans_in([text for *_, text in batch])]
        rests = reach.find.mask_all([text for *_, text in having])
        rests = [masked(rest, quoted.get(row[:2], ())) for row, rest in zip(having, rests, strict=True)]
        for at, spans in find.spans_in(rests).items():
            source, number, entry, _ = having[at]
            for start, end in spans:
                words = rests[at][start:end]
                name = names.setdefault(_stem_among(letters(words), names) or letters(words), Name(words))
                name.is_capitalised |= is_name_at(rests[at], start, end)
                if entry:
                    name.entries.add(entry)
                elif number not in (numbers := name.turns.setdefault(source, []))[-1:] and number is not None:
                    numbers.append(number)
    return names


def _texts(store: Store, reach: Reach) -> Iterator[tuple[int, int | None, int, str]]:
    """Yields a source, a turn's number or None, a claim or 0, and a text. Summaries and quotes are made of these."""
    spared = {*reach.source_ids, *reach.skipped_ids}
    turns = table_of(Turn).rows(store, spared).order_by("source", "number")
    for source, number, text in turns.values_list("source", "number", "text").iterator(ROWS_AT_ONCE):
        yield source, number, 0, text
    for source, title in table_of(Source).rows(store, spared).values_list("pk", "title"):
        yield source, None, 0, title
    for rows in contents(store):
        claims = table_of(rows.model).rows(store, spared).exclude(kind=Kind.SESSION).values_list("entry", "text")
        yield from ((0, None, entry, text) for entry, text in claims.iterator(ROWS_AT_ONCE) if entry not in reach.going)


def _stem_among(plain: str, known: Collection[str]) -> str:
    """Returns the known letters of which these are a match, since a finder also takes a final s or es."""
    return next((form for form in (plain, plain.removesuffix("s"), plain.removesuffix("es")) if form in known), "")

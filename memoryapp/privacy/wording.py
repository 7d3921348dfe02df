"""Which words go with an entry or a source."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Q, QuerySet

from memoryapp.core.enums import Kind
from memoryapp.core.hashed_phrases import MASK, Finder, Span, letters
from memoryapp.core.sentences import SENTENCE_END
from memoryapp.core.text import tokens, word_runs
from memoryapp.core.transcripts import Role
from memoryapp.models import Content, EntryRevision, Evidence, Source, Store, Turn
from memoryapp.privacy.text_registry import strings_in, table_of, tables
from memoryapp.rows.revisions import current_claims

# In bytes, so that a Chinese character counts for more than a letter. Shorter texts recur by chance.
SHORTEST_TEXT, SHORTEST_QUOTE = 8, 16
RUN = 3  # words; a summary or a title that has this many in a row from an entry mentions it
LONGEST_REST = 200  # of a sentence, on either side of the part that is quoted


@dataclass
class Wording:
    phrases: set[str] = field(default_factory=set)  # they go wherever they stand
    claims: set[str] = field(default_factory=set)  # kept out only as a whole claim

    def narrowed(self) -> "Wording":
        """Returns the wording with short phrases as claims, so that no word or two goes from everyone's sessions."""
        short = {phrase for phrase in self.phrases if len(tokens(phrase)) < RUN}
        return Wording(self.phrases - short, self.claims | short)


@dataclass(frozen=True)
class Quoted:
    """A sentence that an entry quotes."""

    turn: Turn
    quote: str
    span: Span
    shared: list[Span]  # the parts of it that other entries quote

    @property
    def own_spans(self) -> Iterator[Span]:
        start, end = self.span
        for stop, resume in sorted([*self.shared, (end, end)]):
            yield start, min(stop, end)
            start = max(start, resume)


def contents(store: Store) -> list[QuerySet[Any]]:
    """Returns the store's entry revisions, and then its changes."""
    return [table.rows(store) for table in tables() if issubclass(table.model, Content)]


def evidence_outside(store: Store, source_ids: Collection[int]) -> QuerySet[Evidence]:
    return Evidence.objects.filter(source__store=store).exclude(source__in=source_ids)


def repeated_quotes(fork_turns: Mapping[int, Collection[int]]) -> set[int]:
    """Returns the evidence in these turns of forks, and that of the forks' summaries, which retell them."""
    ids: set[int] = set()
    for fork, numbers in fork_turns.items():
        summaries = Q(entryrevisions__kind=Kind.SESSION) | Q(changes__kind=Kind.SESSION)
        ids.update(Evidence.objects.filter(Q(turn__in=numbers) | summaries, source=fork).values_list("pk", flat=True))
    return ids


def is_distinctive(text: str, shortest: int = SHORTEST_QUOTE) -> bool:
    return len(letters(text).replace(MASK, "").encode()) >= shortest


def quoted_by(store: Store, entry_ids: Collection[int]) -> Iterator[Quoted]:
    others, by_turn = _others(store, entry_ids), defaultdict(set)
    for rows in contents(store):
        cited = Evidence.objects.filter(pk__in=rows.filter(entry__in=entry_ids).values("evidence"))
        for source, number, start, end in cited.values_list("source", "turn", "start", "end"):
            by_turn[source, number].add((start, end))
    for (source, number), spans in by_turn.items():
        theirs = list(
            Evidence.objects.filter(source=source, turn=number, entryrevisions__in=others).values_list("start", "end")
        )
        for turn in Turn.objects.filter(source=source, number=number):
            for start, end in sorted(spans):
                first, last = _sentence(turn.text, start, end) if _is_prose(turn) else (start, end)
                shared = [span for span in theirs if span[0] < last and first < span[1]]
                yield Quoted(turn, turn.text[start:end], (first, last), shared)


def entry_wordings(store: Store, entry_ids: Collection[int], *, spares_others: bool) -> dict[int, Wording]:
    """Returns the words that go with each entry.

    With `spares_others`, for when nobody has seen a preview, no words go that another current entry has.
    """
    found = {pk: _words_of(store, pk) for pk in entry_ids}
    doubtful = {
        text for said, asides, _ in found.values() for text in (said | asides if spares_others else asides - said)
    }
    standing = _others(store, entry_ids).values_list("text", "episodes", "evidence__quote")
    shared = doubtful - absent(store, doubtful, standing)
    return {pk: Wording(own := (said | asides) - shared, texts - own) for pk, (said, asides, texts) in found.items()}


def _words_of(store: Store, entry_id: int) -> tuple[set[str], set[str], set[str]]:
    """Returns an entry's sentences; its commands, output and episodes, which others may share; and all its texts."""
    said: set[str] = set()
    asides: set[str] = set()
    texts: set[str] = set()
    for quoted in quoted_by(store, [entry_id]):
        forms = [quoted.quote, *([] if quoted.shared else [quoted.turn.text[slice(*quoted.span)]])]
        (said if _is_prose(quoted.turn) else asides).update(filter(is_distinctive, forms))
    for row in (row for rows in contents(store) for row in rows.filter(entry=entry_id)):
        asides.update(filter(is_distinctive, strings_in([row.episodes, row.overtaken])))
        # A summary with nothing to tell is a stock phrase, which other sessions' records need too.
        if row.kind != Kind.SESSION or mentions(store, said).spans(row.text):
            texts.update(filter(None, (row.text, getattr(row, "edited_text", ""))))
    return said | {text for text in texts if is_distinctive(text, SHORTEST_TEXT)}, asides, texts


def source_wording(store: Store, source_ids: Collection[int], fork_turns: Mapping[int, Collection[int]]) -> Wording:
    """Returns the claims that rest on these sources and turns alone, and that nothing else says."""
    elsewhere = evidence_outside(store, source_ids).exclude(pk__in=repeated_quotes(fork_turns))
    own, others = set[str](), set[str]()
    for rows in contents(store):
        claims = rows.exclude(kind=Kind.SESSION)
        own.update(claims.exclude(evidence__in=elsewhere).values_list("text", flat=True))
        others.update(claims.filter(evidence__in=elsewhere).values_list("text", flat=True))
    turns = table_of(Turn).rows(store, source_ids).values_list("text")
    for fork, numbers in fork_turns.items():
        turns = turns.exclude(source=fork, number__in=numbers)
    phrases = absent(store, [text for text in own if is_distinctive(text, SHORTEST_TEXT)], [list(others)])
    phrases = absent(store, phrases, turns)
    return Wording(phrases, own - others - phrases)


def unsourced(store: Store, phrases: Iterable[str]) -> set[str]:
    """Returns the phrases that no source and no entry's text has any more."""
    left = absent(store, phrases, table_of(Source).rows(store).values_list(*table_of(Source).searched))
    for rows in contents(store):
        left = absent(store, left, rows.values_list("text", "episodes"))
    return absent(store, left, table_of(Turn).rows(store).values_list("text", "speaker"))


def absent(store: Store, phrases: Iterable[str], rows: Iterable[Iterable[Any]]) -> set[str]:
    """Returns the phrases that stand in none of the rows' values."""
    wanted = {phrase: plain for phrase in phrases if (plain := letters(phrase)).strip(MASK)}
    if not wanted:
        return set()
    stream = rows.iterator() if isinstance(rows, QuerySet) else rows
    found = Finder.of(store.key, wanted).letters_in(text for row in stream for text in strings_in(list(row)))
    return {phrase for phrase, plain in wanted.items() if plain not in found}


def mentions(store: Store, texts: Iterable[str]) -> Finder:
    """Finds parts of these texts, since summaries and titles cut short what they repeat."""
    return Finder.of(store.key, (" ".join(run) for text in texts for run in word_runs(tokens(text), RUN)))


def _others(store: Store, entry_ids: Collection[int]) -> QuerySet[EntryRevision]:
    return current_claims(store).exclude(entry__in=entry_ids)


def _is_prose(turn: Turn) -> bool:
    return turn.role in (Role.HUMAN, Role.AGENT, Role.DOCUMENT)


def _sentence(text: str, start: int, end: int) -> Span:
    before = [stop.end() for stop in SENTENCE_END.finditer(text, max(0, start - LONGEST_REST), start + 1)]
    first = max((at for at in before if at <= start), default=0 if start <= LONGEST_REST else start)
    after = SENTENCE_END.search(text, max(start, end - 1))
    last = after.end() if after else len(text)
    sentence = text[first : last if last - end <= LONGEST_REST else end]
    return first + len(sentence) - len(sentence.lstrip()), first + len(sentence.rstrip())

"""Masks words where they stand. Lengths are kept and quotes are cut again, so each still matches its turn."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping

from memoryapp.core.enums import Kind
from memoryapp.core.hashed_phrases import Finder, Span, masked
from memoryapp.erasure import pages
from memoryapp.erasure.reach import Reach
from memoryapp.models import EntryRevision, Evidence, PageRevision, Source, Store, Turn
from memoryapp.privacy.text_registry import table_of, tables
from memoryapp.privacy.wording import contents, evidence_outside, mentions, quoted_by

NAMES = ("name", "description", "subject", "project", "page_name", "page_description")


def mask_everywhere(store: Store, find: Finder, spared: Collection[int], erasure_id: int) -> Counter[str]:
    pages.rename(store, find, erasure_id)
    removed = _mask_sourced(store, find, spared)
    for table in tables():
        if table.searched and not table.source:
            removed[table.place] += table.scrub(table.rows(store), find)
    return removed


def mask_secret(store: Store, find: Finder, spared: Collection[int], erasure_id: int) -> Counter[str]:
    """Masks a secret. If spared sources have it too, so may their pages and saved cases, and those stay as they are."""
    if not spared:
        return mask_everywhere(store, find, spared, erasure_id)
    theirs = EntryRevision.objects.filter(store=store, evidence__source__in=spared).values("page")
    names = table_of(PageRevision)
    removed = Counter({names.place: names.scrub(names.rows(store).exclude(path__in=theirs), find)})
    return removed + _mask_sourced(store, find, spared)


def _mask_sourced(store: Store, find: Finder, spared: Collection[int]) -> Counter[str]:
    turns, quotes = table_of(Turn), table_of(Evidence)
    removed = _rewrite_turns(dict(turns.matches(turns.rows(store, spared), find)))
    # A quote that ends inside a word can match where its turn does not.
    cut = Evidence.objects.filter(pk__in=[pk for pk, _ in quotes.matches(quotes.rows(store, spared), find)])
    removed += _mask_spans(
        (Turn.objects.get(source=cited.source_id, number=cited.turn), (cited.start + start, cited.start + end))
        for cited in cut
        for start, end in find.spans(cited.quote)
    )
    for table in tables():
        if table.searched and table.source and table not in (turns, quotes):
            removed[table.place] += table.scrub(table.rows(store, spared), find)
    return removed


def mask_quoted(store: Store, entry_ids: Collection[int]) -> Counter[str]:
    """Masks what these entries quote, and where their sessions' titles and summaries mention it."""
    quoted = list(quoted_by(store, entry_ids))
    spans = [(sentence.turn, span) for sentence in quoted for span in sentence.own_spans]
    texts = [
        row.text for rows in contents(store) for row in rows.filter(entry__in=entry_ids).exclude(kind=Kind.SESSION)
    ]
    find = mentions(store, [*texts, *(turn.text[start:end] for turn, (start, end) in spans)])
    removed = _mask_spans(spans)

    sources = {sentence.turn.source_id for sentence in quoted}
    summaries = [rows.filter(kind=Kind.SESSION, evidence__source__in=sources).distinct() for rows in contents(store)]
    for rows in (
        *(candidates.exclude(entry__in=entry_ids) for candidates in summaries),
        PageRevision.objects.filter(store=store, path__in=summaries[0].values("page")),
        Source.objects.filter(pk__in=sources),
    ):
        table = table_of(rows.model)
        removed[table.place] += table.scrub(rows, find, only=(*NAMES, "text", "edited_text", "title"))
    return removed


def mask_beside_skipped(reach: Reach) -> Counter[str]:
    """Masks the words in entries and changes that cite a source which is not skipped, whatever else they cite."""
    removed = Counter[str]()
    elsewhere = evidence_outside(reach.store, reach.skipped_ids)
    for rows in contents(reach.store):
        table = table_of(rows.model)
        citing = table.rows(reach.store, reach.spared).filter(evidence__in=elsewhere).distinct()
        removed[table.place] += table.scrub(rows.filter(pk__in=citing.values("pk")), reach.find)
    return removed


def mask_names(store: Store, find: Finder, erasure_id: int) -> Counter[str]:
    pages.rename(store, find, erasure_id)
    named = (PageRevision.objects.filter(store=store), *contents(store))
    return Counter({table_of(rows.model).place: table_of(rows.model).scrub(rows, find, only=NAMES) for rows in named})


def _mask_spans(spans: Iterable[tuple[Turn, Span]]) -> Counter[str]:
    by_turn = defaultdict(list)
    for turn, span in spans:
        by_turn[turn].append(span)
    texts = {turn: masked(turn.text, found) for turn, found in by_turn.items()}
    return _rewrite_turns({turn.pk: {"text": text} for turn, text in texts.items() if text != turn.text})


def _rewrite_turns(changes: Mapping[int, Mapping[str, str]]) -> Counter[str]:
    quotes = 0
    for pk, values in changes.items():
        turn = Turn.objects.filter(pk=pk)
        turn.update(**values)
        if text := values.get("text"):
            source, number = turn.values_list("source", "number").get()
            for cited in Evidence.objects.filter(source=source, turn=number):
                if cited.quote != text[cited.start : cited.end]:
                    quotes += Evidence.objects.filter(pk=cited.pk).update(quote=text[cited.start : cited.end])
    return Counter({table_of(Turn).place: len(changes), table_of(Evidence).place: quotes})

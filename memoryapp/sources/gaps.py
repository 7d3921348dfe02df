"""The turns that a blanket switch kept out of a stored source. They stay out, whatever a later copy holds.

A source keeps their keyed hashes, and the time of the last. What is said after the gap comes in as usual.
"""

from collections.abc import Collection
from typing import Any

from django.utils.dateparse import parse_datetime

from memoryapp.core.transcripts import Role, Transcript
from memoryapp.models import Source, Store
from memoryapp.sources.identity import Document, Identity, agree

FIELDS = ("kept_out", "kept_out_until")


def in_gap(source: Source, transcript: Transcript, identity: Identity, unseen: list[int]) -> set[int]:
    """Returns the unseen turns that may be a kept-out turn in other words, since it was cut short or edited."""
    if not source.kept_out:
        return set()
    digests = identity.turn_digests
    if isinstance(identity, Document):
        reworded = set(source.kept_out).intersection(source.paragraphs).difference(digests)
        return set(unseen) if reworded else set()
    last = source.kept_out[-1]
    places = [index for index, digest in enumerate(digests) if digest == last]
    repeats = identity.known(source)[last]
    end = places[repeats - 1] if len(places) >= repeats else len(digests)

    def is_later(index: int) -> bool:
        at, until = transcript.turns[index].at, source.kept_out_until
        return index > end or bool(at and until and at > until)

    return {index for index in unseen if not is_later(index)}


def retellings(transcript: Transcript, indexes: Collection[int]) -> set[int]:
    """Returns the turns that a harness wrote, which after a gap may be its summary of what was kept out."""
    return {at for at in indexes if transcript.turns[at].role == Role.INJECTED and not transcript.turns[at].thread}


def widen(source: Source, transcript: Transcript, digests: list[str], indexes: Collection[int]) -> None:
    """Adds these turns to the source's gap. The caller saves it."""
    source.kept_out = [*source.kept_out, *(digests[index] for index in sorted(indexes))]
    spoken = set(indexes) - retellings(transcript, indexes)
    times = [source.kept_out_until, *(transcript.turns[index].at for index in spoken)]
    source.kept_out_until = max(filter(None, times), default=None)


def for_ledger(store: Store) -> list[dict[str, Any]]:
    """Returns each stored source that has a gap, as keyed hashes."""
    gapped = store.sources.published().filter(is_incognito=False).exclude(kept_out=[]).prefetch_related("places")
    return [
        {name: getattr(source, name) for name in ("format", "identity", "opening", "traits", "kept_out")}
        | {"until": source.kept_out_until and source.kept_out_until.isoformat()}
        | {"places": [place.digest for place in source.places.all()]}
        for source in gapped.order_by("pk")
    ]


def reapply(store: Store, written: list[dict[str, Any]]) -> None:
    """Gives a restored store the gaps in its ledger. A session that came after the backup stays out whole."""
    for gap in written:
        keyed = store.sources.filter(identity=gap["identity"])
        sources = [source for source in keyed if agree(source.opening, gap["opening"])]
        sources += store.sources.filter(format=gap["format"], places__digest__in=gap["places"])
        if not sources:
            hashes = {name: gap[name] for name in ("format", "identity", "opening", "traits")}
            marker = store.sources.create(external_id=gap["identity"], is_incognito=True, is_published=True, **hashes)
            sources = [marker]
        for source in sources:
            if len(gap["kept_out"]) > len(source.kept_out):
                source.kept_out, source.kept_out_until = gap["kept_out"], parse_datetime(gap["until"] or "")
                source.save(update_fields=FIELDS)
            for digest in gap["places"]:
                source.places.get_or_create(digest=digest)

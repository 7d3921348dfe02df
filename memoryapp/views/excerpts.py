"""Quotes in their context, and transcripts for those who may read them."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import QuerySet

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import Actor, Right, own_sources, rights_of
from memoryapp.core.entry_state import Citation
from memoryapp.core.errors import Forbidden
from memoryapp.models import Evidence, Source, Turn

CONTEXT_CHARACTERS = 160
CONTEXT_LINES = 3
CONTEXT_TURNS = 3


@dataclass(frozen=True)
class Excerpt:
    cited: Citation
    turn: Turn
    before: str = ""
    after: str = ""


def excerpts(citations: Iterable[Citation], *, in_context: bool) -> dict[Citation, Excerpt]:
    citations = set(citations)
    places = {(cited.source, cited.turn) for cited in citations}
    near = Turn.objects.filter(source__in={source for source, _ in places}, number__in={turn for _, turn in places})
    wanted = [pk for pk, *place in near.values_list("pk", "source", "number") if tuple(place) in places]
    turns = {
        (turn.source_id, turn.number): turn for turn in Turn.objects.filter(pk__in=wanted).select_related("source")
    }
    return {
        cited: _in_context(cited, turn) if in_context else Excerpt(cited, turn)
        for cited in citations
        if (turn := turns.get((cited.source, cited.turn)))
    }


def may_read_whole(source: Source, actor: Actor) -> bool:
    """Tells whether the actor may read a whole transcript: owners may read any, and others their own."""
    rights = rights_of(actor, source.store)
    is_own = bool(rights) and own_sources(actor, source.store).filter(pk=source.pk).exists()
    return Right.TRANSCRIPTS in rights or is_own


def open_transcript(source: Source, evidence: Evidence | None, *, actor: Actor) -> tuple[QuerySet[Turn], bool]:
    """Returns the turns that the actor may read, and whether that is all of them. Each view is audited."""
    turns, is_whole = source.published_turns(), may_read_whole(source, actor)
    if not is_whole:
        if evidence is None or Right.INSPECT not in rights_of(actor, source.store):
            raise Forbidden("Your role shows a transcript only around a quote. Open it from a change or an entry.")
        turns = turns.filter(number__range=(evidence.turn - CONTEXT_TURNS, evidence.turn + CONTEXT_TURNS))
    record_event(
        source.store, "source.viewed", actor=actor, source=source.pk, evidence=evidence.pk if evidence else None
    )
    return turns, is_whole


def _in_context(cited: Citation, turn: Turn) -> Excerpt:
    before, after = turn.text[: cited.start], turn.text[cited.end :]
    return Excerpt(cited, turn, _opening(before[-CONTEXT_CHARACTERS - 1 :][::-1])[::-1], _opening(after))


def _opening(text: str) -> str:
    """Returns a text's first few lines, cut between words where it has any."""
    kept = "\n".join(text[:CONTEXT_CHARACTERS].split("\n")[:CONTEXT_LINES])
    if kept == text:
        return text
    whole_words = kept if text[len(kept)].isspace() else kept.rpartition(" ")[0] or kept
    return f"{whole_words.rstrip()}…"

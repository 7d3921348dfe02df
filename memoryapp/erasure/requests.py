"""Asking for an erasure. A request can be previewed, which changes nothing, and then carried out."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

from django.db import transaction
from django.db.models import F
from django.db.models.functions import Greatest, Least

from memoryapp.access.audit_chain import chain_end, record_event, record_events
from memoryapp.access.permissions import (
    Actor,
    Right,
    has_say_over_source,
    own_sources,
    require,
    require_over_source,
    rights_of,
    say_over_entries,
)
from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import Kind as EntryKind
from memoryapp.core.errors import DreamdeskError, Forbidden, NotFound
from memoryapp.core.hashed_phrases import MASK, Finder, letters
from memoryapp.core.text import shorten
from memoryapp.db.jobs import Task, lock_store, request_job
from memoryapp.erasure.finishing import finish
from memoryapp.erasure.forks import repeated_turns
from memoryapp.erasure.names import Name, names_left, note_names
from memoryapp.erasure.reach import Reach
from memoryapp.erasure.removal import hide, reach_of
from memoryapp.models import Closure, Erasure, Source, Store
from memoryapp.privacy.blocklist import Cause, block_all
from memoryapp.privacy.closures import close_sessions
from memoryapp.privacy.wording import Wording, contents, entry_wordings, source_wording
from memoryapp.rows.revisions import states
from memoryapp.sources.forks import note_lines

Kind = Erasure.Kind
MOST_PHRASES, LONGEST_PHRASE, FEWEST_LETTERS = 100, 2000, 2


@dataclass
class Request:
    """Made by the functions below, which have checked the actor's rights."""

    store: Store
    actor: Actor
    kind: str
    wording: Wording = field(default_factory=Wording)
    entry_ids: Collection[int] = ()
    source_ids: Collection[int] = ()
    skipped_ids: Collection[int] = ()
    fork_turns: dict[int, list[int]] = field(default_factory=dict)
    names: Sequence[Name] = ()  # the rare ones that the words leave behind
    taken_names: Collection[str] = ()  # those that go too. They are not blocked: others may have cause to say them

    def __post_init__(self) -> None:
        self._made_at = chain_end(self.store)

    def afresh(self) -> "Request":
        """Returns a copy that looks again, if the store has been written since this was made."""
        return self if chain_end(self.store) == self._made_at else replace(self)

    def reach(self) -> Reach:
        find = Finder.of(self.store.key, [*self.wording.phrases, *self.taken_names])
        return Reach(self.store, find, self.entry_ids, self.source_ids, self.skipped_ids, self.fork_turns)

    foreseen = cached_property(reach)  # for the checks and the preview; accepting looks again, under the store's lock


def of_entries(store: Store, entry_ids: Collection[int], *, actor: Actor, spares_others: bool = False) -> Request:
    """Builds a request to erase entries, even ones that are forgotten, rolled back or only proposed."""
    require(actor, store, Right.READ)
    known = last_states(store, entry_ids)
    if missing := sorted(set(entry_ids) - known.keys()):
        raise NotFound(f"{store.name} has no entry {missing[0]}. `dreamdesk entries --all` lists them.")
    request = Request(store, actor, Kind.ENTRY, entry_ids=entry_ids)
    for wording in entry_wordings(store, entry_ids, spares_others=spares_others).values():
        request.wording.phrases |= wording.phrases
        request.wording.claims |= wording.claims
    if spares_others or Right.MANAGE not in rights_of(actor, store):
        request.wording = request.wording.narrowed()
    claims = [entry for entry in known.values() if entry.kind != EntryKind.SESSION]
    labels = {label for entry in claims for label in (entry.person, entry.project)}
    request.names = names_left(_checked(request).foreseen, (entry.text for entry in claims), labels)
    if Right.MANAGE not in rights_of(actor, store):  # a member's receipt must not tell what only colleagues have said
        within = _own_and_cited(request)
        request.names = [name for name in request.names if name.entries or not within.isdisjoint(name.turns)]
    return request


def of_phrases(
    store: Store,
    phrases: Sequence[str],
    *,
    actor: Actor,
    whole_sources: Collection[int] = (),
    skipped_sources: Collection[int] = (),
) -> Request:
    """Builds a request to mask phrases everywhere but in skipped sources. The `whole_sources` go whole."""
    require(actor, store, Right.MANAGE)
    if not 0 < len(phrases) <= MOST_PHRASES:
        raise DreamdeskError(f"Give from 1 to {MOST_PHRASES} phrases to erase.")
    for phrase in phrases:
        if len(phrase) > LONGEST_PHRASE:
            raise DreamdeskError(f"A phrase has {len(phrase)} characters. Part it, or erase its source.")
        if len(letters(phrase).replace(MASK, "")) < FEWEST_LETTERS:
            raise DreamdeskError(
                f"{shorten(phrase, 20)!r} is too short to erase: a phrase needs two letters or digits."
            )
    if both := sorted(set(whole_sources) & set(skipped_sources)):
        raise DreamdeskError(f"Source {both[0]} cannot both go whole and be left as it is. Choose one.")
    sources = [find_source(store, pk, actor).pk for pk in set(whole_sources)]
    skipped = [find_source(store, pk, actor).pk for pk in set(skipped_sources)]
    request = Request(store, actor, Kind.PHRASE, Wording(set(phrases)), source_ids=sources, skipped_ids=skipped)
    request.names = names_left(request.foreseen, phrases)
    return request


def takeable_names(request: Request) -> list[Name]:
    """Returns the rare names that the actor may erase too: for a member, those in no one else's memory."""
    store, actor = request.store, request.actor
    if not request.names or Right.MANAGE in rights_of(actor, store):
        return list(request.names)
    within = _own_and_cited(request)
    has_say = say_over_entries(actor, store)
    others = last_states(store, {pk for name in request.names for pk in name.entries})
    own = [name for name in request.names if within.issuperset(name.turns)]
    return [name for name in own if all(has_say(others[pk]) for pk in name.entries)]


def with_names(request: Request, words: Collection[str]) -> Request:
    """Returns the request with these of its rare names taken too."""
    if not words:
        return request
    # One that it no longer offers may have gone with a source that was chosen to go whole.
    taken = {name.words for name in takeable_names(request)}.intersection(words)
    return replace(request, taken_names=taken)


def of_source(store: Store, source_id: int, *, actor: Actor) -> Request:
    """Builds a request to remove a source, and to keep what was learnt from it alone out of later sessions."""
    request = of_exclusion(store, source_id, actor=actor)
    return replace(request, kind=Kind.SOURCE, wording=source_wording(store, request.source_ids, request.fork_turns))


def of_exclusion(store: Store, source_id: int, *, actor: Actor) -> Request:
    return excluding(store, [find_source(store, source_id, actor)], actor)


def excluding(store: Store, sources: Sequence[Source], actor: Actor) -> Request:
    """Builds a request to exclude sources that the actor has a say over, and their turns in such forks of them."""
    ids, repeated = [source.pk for source in sources], defaultdict(set)
    for fork, numbers in chain.from_iterable(map(repeated_turns, sources)):
        if numbers and fork.pk not in ids and has_say_over_source(actor, store, fork):
            repeated[fork.pk].update(numbers)
    fork_turns = {pk: sorted(numbers) for pk, numbers in repeated.items()}
    return Request(store, actor, Kind.EXCLUSION, source_ids=ids, fork_turns=fork_turns)


def of_store(store: Store, *, actor: Actor) -> Request:
    require(actor, store, Right.MANAGE)
    ids = list(store.sources.filter(turn_count__gt=0).values_list("pk", flat=True))
    return Request(store, actor, Kind.STORE, source_wording(store, ids, {}), source_ids=ids)


def erase(request: Request) -> Erasure:
    """Accepts a request and carries it out. Returns when it is done, or deferred by a hold."""
    erasure = accept(request)
    finish(request.store)
    erasure.refresh_from_db()
    return erasure


@transaction.atomic
def accept(request: Request) -> Erasure:
    """Records an erasure and hides its text. Once this commits, it is finished whatever becomes of this process."""
    store, actor = request.store, request.actor
    lock_store(store)
    erasure = store.erasures.create(
        kind=request.kind,
        actor_kind=actor.kind,
        user=actor.user,
        entry_ids=sorted(request.entry_ids),
        source_ids=sorted(request.source_ids),
        skipped_ids=sorted(request.skipped_ids),
        fork_turns=sorted(request.fork_turns.items()),
    )
    block_all(store, request.wording.phrases, Cause.ERASED, erasure.pk, claims=request.wording.claims)
    note_names(erasure, request.names, request.taken_names)
    start_erasure(erasure, actor)
    return erasure


def start_erasure(erasure: Erasure, actor: Actor) -> None:
    """Hides the text and queues the removal. The blocks are in place, and the caller holds the store's lock."""
    store = erasure.store
    reach = reach_of(erasure)
    hide(erasure, reach.touched)
    if erasure.kind != Kind.SECRET or reach.meets_a_hold:  # masking a secret leaves no echo, unless a hold defers it
        close_sessions(store, reach.sessions, Closure.Cause.ERASED, erasure.pk, actor=actor)
    leaving = store.sources.filter(pk__in=erasure.source_ids, is_incognito=False)
    left = list(leaving.values_list("pk", flat=True))
    events = [("source.incognito", {"source": pk}) for pk in left]
    note_lines(store, left)
    leaving.update(is_incognito=True, turns_read=F("turn_count"))
    for pk, numbers in reach.fork_turns.items():  # or a dream would read them while a hold defers this
        store.sources.filter(pk=pk).update(turns_read=Greatest("turns_read", Least("turn_count", max(numbers) + 1)))
    ids = {"entries": erasure.entry_ids, "sources": erasure.source_ids}
    ids |= {"skipped": erasure.skipped_ids} if erasure.skipped_ids else {}
    ids |= {"forks": sorted(reach.fork_turns)} if reach.fork_turns else {}
    record_event(store, "erasure.requested", actor=actor, erasure=erasure.pk, kind=erasure.kind, **ids)
    record_events(store, events, actor=actor)
    request_job(store, Task.ERASE)


def last_states(store: Store, entry_ids: Collection[int]) -> dict[int, EntryState]:
    revisions, *changes = (rows.filter(entry__in=entry_ids).order_by("pk") for rows in contents(store))
    return {state.id: state for rows in (*changes, revisions) for state in states(rows)}


def _own_and_cited(request: Request) -> set[int]:
    """Returns the actor's own sources, and those that the going entries cite."""
    return request.foreseen.cited.union(own_sources(request.actor, request.store).values_list("pk", flat=True))


def _checked(request: Request) -> Request:
    has_say = say_over_entries(request.actor, request.store)
    going = last_states(request.store, request.foreseen.going)
    if theirs := sorted(pk for pk in request.entry_ids if not has_say(going[pk])):
        raise Forbidden(f"Only an owner, or the member whom it is from or about, can erase entry {theirs[0]}.")
    if not all(map(has_say, going.values())):
        raise Forbidden("Other people's entries have the same words, and would go too. Ask an owner, or forget it.")
    return request


def find_source(store: Store, source_id: int, actor: Actor) -> Source:
    """Returns a source that the actor has a say over."""
    require(actor, store, Right.READ)
    source = Source.objects.published().filter(store=store, pk=source_id).first()
    if source is None:
        raise NotFound(f"{store.name} has no source {source_id}. `dreamdesk sources` lists them.")
    require_over_source(actor, store, source)
    return source

"""Loads what the organizer needs as plain data: what is known, and a batch's claims as they may still be proposed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from django.db.models import Exists, OuterRef

from memoryapp.core.entry_state import Citation, EntryState, Page
from memoryapp.core.enums import Kind, Status, Trust
from memoryapp.core.hashed_phrases import MASK
from memoryapp.core.transcripts import DOCUMENT, Role
from memoryapp.erasure.removal import WITHHELD
from memoryapp.models import EntryRevision, PageRevision, Store, Turn, Version
from memoryapp.privacy.blocklist import TAKEN_OUT, TURNED_DOWN, finder, masker
from memoryapp.privacy.closures import closures_in_force
from memoryapp.rows.revisions import latest, pages, states, with_states
from reviewapp.changes.operations import AGEING, CLAIMING, TIDYING, Op
from reviewapp.models import Change, Dream, Reading
from reviewapp.models.dreams import DroppedClaim
from reviewapp.spending.providers import BUILTIN
from workers.claims.claim import Hints
from workers.judge.lexicon import HEDGED
from workers.organizer.corrections import returning_corrections
from workers.organizer.feedback import Report
from workers.organizer.history import History, histories
from workers.organizer.questions import recurring_questions
from workers.organizer.routines import routines
from workers.organizer.slots import Dropped, Slot, gist

FINDERS: tuple[Callable[[History], Iterable[tuple[EntryState, Hints]]], ...] = (
    recurring_questions,
    routines,
    returning_corrections,
)
TAKEN_AWAY = "its words were forgotten or erased"


@dataclass
class Known:
    slots: dict[int, Slot] = field(default_factory=dict)  # by the id of the live or proposed entry
    pages: list[Page] = field(default_factory=list)
    returning: dict[int, EntryState] = field(default_factory=dict)  # by change: claims whose entry has moved on
    lapsed: list[int] = field(default_factory=list)  # such changes as bring no claim
    rejected: dict[int, EntryState] = field(default_factory=dict)
    forgotten: list[Citation] = field(default_factory=list)
    offered: set[tuple[Op, int]] = field(default_factory=set)  # tidying that is pending or was rejected
    waiting_since: dict[int, datetime] = field(default_factory=dict)  # by change

    @property
    def all_slots(self) -> list[Slot]:
        return list(dict.fromkeys(self.slots.values()))


def load_known(store: Store) -> Known:
    known = Known(pages=pages(PageRevision.objects.filter(store=store, valid_to=None)))
    entries = states(latest(store))
    changes = with_states(store.changes.filter(state__in=(Change.State.PENDING, Change.State.OUTDATED)).order_by("pk"))
    # A rejection counts for as long as its block stands: undoing or lifting that ends it.
    blocked = store.blocks.filter(cause__in=TURNED_DOWN).values("cause_id")
    rejected = with_states(
        store.changes.filter(pk__in=blocked, state=Change.State.REJECTED, op__in=CLAIMING).order_by("pk")
    )
    everything = [*entries, *(entry for _, entry in (*changes, *rejected))]
    # Under a legal hold, what was erased is still in its rows.
    hidden = {everything[index].id for index in masker(store).spans_in([entry.text for entry in everything])}
    replaced = {change.target_id for change, _ in changes}
    hidden |= set(store.withholdings.values_list("entry", flat=True)) - replaced
    hidden |= set(store.withholdings.filter(cause=WITHHELD).values_list("entry", flat=True))

    known.slots = {entry.id: Slot(live=entry) for entry in entries if entry.is_current and entry.id not in hidden}
    known.forgotten = [
        cited
        for entry in entries
        if entry.status == Status.FORGOTTEN and entry.kind != Kind.SESSION
        for cited in entry.evidence
    ]
    known.rejected = {change.pk: entry for change, entry in rejected if entry.id not in hidden}
    _add_changes(known, [pair for pair in changes if pair[1].id not in hidden])
    _add_history(known, store, [entry for entry in entries if entry.id not in hidden])
    tidying = store.changes.filter(op__in=TIDYING, state__in=(Change.State.PENDING, Change.State.REJECTED))
    known.offered = {(Op(op), entry) for op, entry in tidying.values_list("op", "entry")}
    return known


def _add_changes(known: Known, changes: Sequence[tuple[Change, EntryState]]) -> None:
    listed = {page.path for page in known.pages}
    for change, proposed in sorted(changes, key=lambda pair: pair[0].op == Op.CONFLICT):
        target = known.slots.get(change.target_id or 0)
        is_claim = change.cause == Change.Cause.CLAIM and change.op not in (*AGEING, *TIDYING)
        if change.waiting_since:
            known.waiting_since[change.pk] = change.waiting_since
        if not change.is_pending or (change.target_id and target is None):
            if is_claim:
                known.returning[change.pk] = replace(proposed, id=0, page="")
            else:
                known.lapsed.append(change.pk)
            continue
        if change.op in TIDYING:
            continue
        slot = target if target and change.op != Op.CONFLICT else Slot(disputes=target)
        slot.proposed, slot.pending_id, slot.cause = proposed, change.pk, change.cause
        slot.tending = Op(change.op) if change.op in AGEING else None
        slot.resembles, slot.value = change.resembles_id, change.value
        known.slots[proposed.id] = slot
        if change.page not in listed:
            listed.add(change.page)
            known.pages.append(change.proposed_page)


def _add_history(known: Known, store: Store, entries: Sequence[EntryState]) -> None:
    """Adds each slot's earlier values, so that one which arrives late is known as old however long the chain."""
    undisputed = (entry for entry in entries if entry.status != Status.CONFLICT)
    successor = {entry.counterpart: entry.id for entry in undisputed if entry.counterpart}
    corrected = _corrected_wordings(store)
    for entry in entries:
        holder = known.slots.get(entry.id)
        if entry.status in (Status.SUPERSEDED, Status.EXPIRED):
            at, seen = entry.id, set()
            while at not in known.slots and at in successor and at not in seen:
                seen.add(at)
                at = successor[at]
            holder = known.slots.get(at) or known.slots.setdefault(entry.id, Slot())
            holder.former.append(entry)
        if holder and (wordings := [old for old in corrected.get(entry.id, ()) if gist(old.text) != gist(entry.text)]):
            holder.former += wordings
            holder.corrected += wordings
    for slot in (slot for slot in known.all_slots if slot.is_filled):
        history = ((text, datetime.fromisoformat(at)) for text, at, _ in slot.entry.overtaken)
        slot.former += [replace(slot.entry, text=text, observed_at=at) for text, at in history if at.tzinfo]
    late = DroppedClaim.objects.filter(dream__store=store, overtaken_by__isnull=False).exclude(text="")
    for entry_id, text, said_at in late.order_by("pk").values_list("overtaken_by", "text", "source__started_at"):
        if (holder := known.slots.get(entry_id)) and holder.is_filled and said_at:
            holder.former.append(replace(holder.entry, text=text, observed_at=said_at))


def _corrected_wordings(store: Store) -> dict[int, list[EntryState]]:
    """Returns, by entry, what it said before each rewording by hand or in review, dated when that was made."""
    edits = dict(store.versions.filter(cause=Version.Cause.EDIT).values_list("number", "at"))
    revisions = EntryRevision.objects.filter(store=store)
    following = EntryRevision.objects.filter(entry=OuterRef("entry"), valid_from=OuterRef("valid_to"))
    reworded = revisions.filter(
        Exists(following.exclude(text=OuterRef("text"))),
        valid_to__in=store.versions.filter(cause=Version.Cause.EDIT).values("number"),
    )
    wordings = [replace(old, observed_at=edits[row.valid_to or 0]) for row, old in with_states(reworded.order_by("pk"))]
    # A reviewer's words keep the date of the claim, so its own wording does too.
    wordings += states(store.changes.filter(state=Change.State.APPROVED).exclude(edited_text="").order_by("pk"))
    hidden, by_entry = finder(store, TAKEN_OUT).spans_in([old.text for old in wordings]), defaultdict(list)
    for index, old in enumerate(wordings):
        if index not in hidden and old.kind != Kind.SESSION:
            by_entry[old.id].append(old)
    return by_entry


def load_claims(
    dream: Dream, readings: Sequence[Reading], known: Known, is_last: bool
) -> tuple[dict[EntryState, Hints], list[Dropped]]:
    """The claims with their hints, and those that an erasure has overtaken since they were found."""
    store = dream.store
    claims: dict[EntryState, Hints] = {}
    for reading in readings:
        for saved in reading.findings:
            if (claim := _claim_of(reading, saved)) is None:
                continue
            hints = Hints(**saved.get("hints", {}))
            if reading.source.format == DOCUMENT and reading.first_turn:  # what is new in it was written to change it
                hints = replace(hints, is_update=True)
            if claim.kind == Kind.FACT and HEDGED.search(claim.text):
                hints = replace(hints, is_tentative=True)
            claims[replace(claim, project="") if hints.is_global and claim.kind != Kind.SESSION else claim] = hints
    claims = dict(_records_as_due(dream, claims))
    if is_last and dream.analyzer == BUILTIN:  # a model sees what recurs itself, and says what to do about it
        claims |= _recurring(dream, known, [claim for claim, hints in claims.items() if not hints.is_doubtful])
    claims |= dict.fromkeys(known.returning.values(), Hints())
    return _still_standing(store, claims)


def _records_as_due(dream: Dream, claims: Mapping[EntryState, Hints]) -> Iterator[tuple[EntryState, Hints]]:
    sources = {claim.sources[0] for claim in claims if claim.kind == Kind.SESSION}
    earlier = dream.store.changes.filter(op=Op.RECORD)
    earlier = earlier if dream.is_again else earlier.filter(state=Change.State.REJECTED)
    rows = [row for row in earlier.values_list("evidence__source", "state", "opens") if row[0] in sources]
    # A rejected record's title must not return with the record of the session's next turns.
    untitled = {source for source, state, _ in rows if state == Change.State.REJECTED}
    recorded: dict[int, int] = defaultdict(int)
    for source, _, opens in rows:
        recorded[source] = max(recorded[source], *(end for _, end in opens), 0)
    for claim, hints in claims.items():
        if claim.kind != Kind.SESSION:
            yield claim, hints
            continue
        source = claim.sources[0]
        if opens := tuple((max(first, recorded[source]), end) for first, end in claim.opens if end > recorded[source]):
            yield replace(claim, opens=opens, subject="" if source in untitled else claim.subject), hints


def _recurring(dream: Dream, known: Known, claims: Iterable[EntryState]) -> dict[EntryState, Hints]:
    """Returns what the finders see across sessions, where it rests on at least one that this dream read."""
    held = (entry for slot in known.all_slots for entry in (slot.live, slot.proposed, *slot.former) if entry)
    entries = [entry for entry in (*held, *known.rejected.values(), *claims) if entry.kind != Kind.SESSION]
    return {
        claim: hints
        for history in histories(dream, entries, known.forgotten)
        for find in FINDERS
        for claim, hints in find(history)
        if not history.read.isdisjoint(claim.sources)
    }


def _still_standing(store: Store, claims: Mapping[EntryState, Hints]) -> tuple[dict[EntryState, Hints], list[Dropped]]:
    texts, taken_out = _cited_turns(list(claims)), finder(store, TAKEN_OUT)
    kept, dropped = {}, []
    for claim, hints in claims.items():
        now = [_quoted_again(cited, texts) for cited in claim.evidence]
        labels = [claim.subject, claim.attribute, claim.person, claim.project, hints.replaces]
        labels += [hints.page_description, *claim.about]
        said = [claim.text, *(cited.quote for cited in now)]
        if taken_out:
            masked = taken_out.mask_all([*labels, *said])
            labels = ["" if MASK in label else label for label in masked[: len(labels)]]
            said = masked[len(labels) :]
        is_intact = said == [claim.text, *(cited.quote for cited in claim.evidence)]
        # A summary is masked instead, or the rest of its session would be lost to deep recall.
        if not is_intact and (claim.kind != Kind.SESSION or not all(said)):
            dropped.append(Dropped(claim, TAKEN_AWAY, is_kept_out=True))
            continue
        if taken_out and taken_out.spans_in(claim.keys):
            claim = claim.with_keys({})
        subject, attribute, person, project, replaces, description, *about = labels
        cleared = replace(
            claim,
            text=said[0],
            evidence=tuple(now),
            subject=subject,
            attribute=attribute,
            person=person,
            about=tuple(filter(None, about)),
            project=project,
        )
        kept[cleared] = replace(hints, replaces=replaces, page_description=description)
    return kept, dropped


def _quoted_again(cited: Citation, texts: Mapping[tuple[int, int], str]) -> Citation:
    if cited.id:
        return cited
    return replace(cited, quote=texts.get((cited.source, cited.turn), "")[cited.start : cited.end])


def _cited_turns(claims: Sequence[EntryState]) -> dict[tuple[int, int], str]:
    numbers: dict[int, set[int]] = defaultdict(set)
    for cited in (cited for claim in claims for cited in claim.evidence if not cited.id):
        numbers[cited.source].add(cited.turn)
    return {
        (source, number): text
        for source, wanted in numbers.items()
        for number, text in Turn.objects.filter(source=source, number__in=wanted).values_list("number", "text")
    }


def load_reports(store: Store) -> list[Report]:
    taken_out = finder(store, TAKEN_OUT)
    # Under a legal hold, an excluded source still has its turns.
    waiting = store.feedback.filter(is_taken=False).exclude(source__is_incognito=True, source__turn_count__gt=0)
    fields = ("pk", "entry", "verdict", "has_note", "source", "source__turns__role", "source__turns__text")
    return [
        Report(
            id=pk,
            entry=entry if text else 0,  # its source has been excluded
            verdict=verdict,
            cited=Citation(source, 0, 0, len(text or ""), text or ""),
            trust=Trust.PERSON if role == Role.HUMAN else Trust.AGENT,
            has_note=has_note and MASK not in taken_out(text or ""),
        )
        for pk, entry, verdict, has_note, source, role, text in waiting.order_by("pk").values_list(*fields)
    ]


def _claim_of(reading: Reading, saved: Mapping[str, Any]) -> EntryState | None:
    """Returns a saved finding as an entry that has no id or page yet; None if its earlier session has gone since."""
    source = reading.source
    if "source" in saved:
        evidence = list(_earlier_quotes(source.store, saved["source"], saved["spans"]))
    else:
        evidence = [Citation(source.pk, **span) for span in saved["spans"]]
    if len(evidence) < len(saved["spans"]):
        return None
    return EntryState(
        id=0,
        page="",
        kind=Kind(saved["kind"]),
        trust=Trust(saved["trust"]),
        observed_at=datetime.fromisoformat(saved["observed_at"]),
        evidence=tuple(sorted(evidence)),
        episodes=tuple(saved["episodes"]),
        about=tuple(saved.get("about", ())),
        keys=tuple(saved.get("keys", ())),
        project=source.project,
        opens=((reading.first_turn, reading.end_turn),) if saved["kind"] == Kind.SESSION else (),
        **{name: saved[name] for name in ("text", "subject", "attribute", "person")},
    )


def _earlier_quotes(store: Store, source: int, spans: Sequence[Mapping[str, Any]]) -> Iterator[Citation]:
    """Yields the quotes that still stand as they were found, in a session that nobody has taken back."""
    turns = Turn.objects.filter(source=source, source__is_incognito=False, role=Role.HUMAN)
    turns = turns.exclude(source__in=closures_in_force(store).values("source"))
    for span in spans:
        text = turns.filter(number=span["turn"]).values_list("text", flat=True).first() or ""
        if store.digest("quote", quote := text[span["start"] : span["end"]]) == span["digest"]:
            yield Citation(source, span["turn"], span["start"], span["end"], quote)

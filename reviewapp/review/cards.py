"""All that a reviewer is shown of a change, gathered in the same few queries for any number of them."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta

from django.db.models import Count
from django.utils import timezone
from django.utils.safestring import SafeString, mark_safe

from memoryapp.core.entry_state import Citation, EntryState, Link
from memoryapp.core.enums import SHOWN, Relation, Status
from memoryapp.models import EntryRevision, Store
from memoryapp.privacy.blocklist import fingerprints
from memoryapp.rows.revisions import latest, states, with_states
from memoryapp.serving.briefs import in_parts
from memoryapp.views.excerpts import Excerpt, excerpts
from memoryapp.wiki.entry_html import to_html
from reviewapp.changes.diffs import Words, marked_words
from reviewapp.changes.operations import Op, Risk
from reviewapp.changes.overruling import told
from reviewapp.changes.recurrence import in_words, sessions_of
from reviewapp.models import Change
from reviewapp.review.approvals import WORDED, Proposal, is_as_proposed, proposing
from reviewapp.review.describing import offers_of
from reviewapp.review.retiring import Rival, displaced_by, rivals_for
from reviewapp.review.stamps import as_field, stamps_of
from reviewapp.review.withholding import CAUSE

MOST_QUOTES = 2
MOST_FOLDED = 30
MOST_DISPLACED = 3  # beside their quotes; the earlier ones are only listed
OPEN, CLOSE = "\ufdd1", "\ufdd2"  # noncharacters, which carry the marks through Markdown


@dataclass
class Side:
    """One entry's words beside its evidence."""

    entry: EntryState
    fate: str  # "added", "removed" or "same"
    html: SafeString
    cited: Sequence[Citation]
    label: str = ""
    episodes: Sequence[str] = ()
    change: Change | None = None  # that proposed it, where it is another than the card's and is not in memory
    excerpts: list[Excerpt] = field(default_factory=list)
    missing: list[Citation] = field(default_factory=list)  # their turns are no longer kept

    @property
    def more_quotes(self) -> int:
        return max(0, len(self.cited) - len(self.excerpts) - len(self.missing))

    @property
    def folded(self) -> list[Citation]:
        """The first of those that are not shown in their turns."""
        shown = {_place(cited) for cited in (*self.missing, *(excerpt.cited for excerpt in self.excerpts))}
        rest = [cited for cited in self.cited if _place(cited) not in shown][:MOST_FOLDED]
        return [replace(cited, quote=_visible(cited.quote)) for cited in rest]


@dataclass
class Card:
    change: Change
    proposed: EntryState
    waited_days: int
    is_old: bool
    stamp: str
    sides: list[Side] = field(default_factory=list)
    target: EntryState | None = None
    waits_for: int | None = None  # the pending change that would add its target
    has_moved_on: bool = False
    is_withholding: bool = False  # its target, from agents
    since: tuple[SafeString, SafeString] | None = None  # the target's words as the dream saw them, and now
    links: list[tuple[Link, EntryState]] = field(default_factory=list)  # the new ones, with their other ends
    on_page: int = 0  # the entries that a merge would move
    description: str | None = None  # that it would give its page; None where it can give none
    opens_page: bool = False
    rival: Rival | None = None
    displaced: list[Proposal] = field(default_factory=list)
    recurrence: str = ""  # such as "said in 12 sessions"
    overruled: list[tuple[str, EntryState | None]] = field(
        default_factory=list
    )  # each note, and the entry that it names

    @property
    def seen(self) -> str:
        """What its forms send, to say what they showed."""
        return as_field({self.change.pk: self.stamp})

    @property
    def is_editable(self) -> bool:
        return self.change.op in WORDED and not self.has_moved_on

    @property
    def can_retire(self) -> bool:
        return self.rival is not None and not self.rival.obstacle

    @property
    def keeping(self) -> str:
        """Names the choice that retires nothing, as in "keep both". Empty where approval retires nothing anyway."""
        retired = len(self.displaced) + (self.change.op == Op.SUPERSEDE)
        return "" if not retired or self.has_moved_on else "both" if retired == 1 else f"all {retired + 1}"

    @property
    def more_displaced(self) -> list[Proposal]:
        return [
            (change, replace(entry, text=_visible(entry.text))) for change, entry in self.displaced[:-MOST_DISPLACED]
        ]

    @property
    def history(self) -> list[tuple[str, str, int]]:
        """The earlier values that it carries, other than those that the card shows as displaced claims."""
        shown = {entry.text for _, entry in self.displaced}
        return [value for value in self.proposed.overtaken if value[0] not in shown]

    @property
    def brief(self) -> list[tuple[str, list[EntryState]]]:
        return in_parts(end for link, end in self.links if link.relation == Relation.ANSWER)

    @property
    def other_links(self) -> list[tuple[Link, EntryState]]:
        return [(link, end) for link, end in self.links if link.relation != Relation.ANSWER]

    @property
    def linked_pages(self) -> list[str]:
        paths = {end.page for _, end in self.other_links} - {self.change.page}
        return sorted(path.removesuffix(".md").removesuffix("/SKILL") for path in paths)

    @property
    def opened_turns(self) -> int:
        return sum(end - first for first, end in self.proposed.opens)

    @property
    def is_quarantined(self) -> bool:
        return self.change.risk == Risk.QUARANTINED


def cards_for(store: Store, change_ids: Collection[int], *, old_days: int, whole: bool = False) -> dict[int, Card]:
    """Builds the cards. A decided change gets its sides, and any change all its quotes, only with `whole`."""
    stamps = stamps_of(store, change_ids)
    found = with_states(store.changes.filter(pk__in=stamps).select_related("dream", "resembles"))
    now, cards = timezone.now(), {}
    for change, proposed in found:
        waited = now - change.waits_from
        is_old = change.is_pending and waited > timedelta(days=old_days)
        cards[change.pk] = Card(change, proposed, waited.days, is_old, stamps[change.pk])
    shown = [card for card in cards.values() if whole or card.change.is_pending]
    _relate(store, shown)
    sessions = sessions_of(store, [(card.change, card.proposed) for card in shown])
    offers = offers_of(store, [(card.change, card.proposed) for card in shown if card.change.is_pending])
    changes = [card.change for card in shown]
    rivals, displaced = rivals_for(store, changes), displaced_by(store, changes)
    for card in shown:
        card.rival, card.displaced = rivals.get(card.change.pk), displaced.get(card.change.pk, [])
        card.opens_page, card.description = offers.get(card.change.pk, (False, None))
        card.sides = _with_others(card, _sides(card))
        card.recurrence = in_words(card.change.kind, sessions.get(card.change.pk, 0))
    add_excerpts([side for card in shown for side in card.sides], None if whole else MOST_QUOTES)
    for card in shown:
        if card.is_quarantined:
            _reveal(card.sides[-1])
        for side in (side for side in card.sides if side.change and side.change.risk == Risk.QUARANTINED):
            _reveal(side)
    return cards


def side_of(entry: EntryState, fate: str = "same", label: str = "") -> Side:
    """Shows an entry with its best quote alone."""
    return Side(entry, fate, to_html(entry.text), [entry.main_quote] if entry.evidence else [], label)


def add_excerpts(sides: Sequence[Side], most: int | None = MOST_QUOTES) -> None:
    """Gives each side the turns around its quotes. With `most`, the same words are quoted once."""
    chosen = [_distinct(side.cited)[:most] if most else side.cited for side in sides]
    found = excerpts((cited for quotes in chosen for cited in quotes), in_context=True)
    for side, quotes in zip(sides, chosen, strict=True):
        side.excerpts = [found[cited] for cited in quotes if cited in found]
        side.missing = [cited for cited in quotes if cited not in found]


def reworded(old: str, new: str) -> tuple[SafeString, SafeString]:
    """Renders both texts with their code spans, and with the words marked that the other lacks."""
    before, after = marked_words(*(re.sub(f"[{OPEN}{CLOSE}]", "\ufffd", text) for text in (old, new)))
    return _marked(before), _marked(after)


def _place(cited: Citation) -> tuple[int, int, int]:
    return cited.source, cited.turn, cited.start


def _distinct(quotes: Sequence[Citation]) -> list[Citation]:
    first: dict[str, Citation] = {}
    for cited in quotes:
        first.setdefault(" ".join(cited.quote.split()), cited)
    return list(first.values())


def _marked(words: Words) -> SafeString:
    # A mark stops at each backtick, so that it nests with the code spans.
    text = "".join(
        re.sub(r"[^`\s]([^`]*[^`\s])?", rf"{OPEN}\g<0>{CLOSE}", part) if new else part for part, new in words
    )
    return mark_safe(to_html(text).replace(OPEN, "<b>").replace(CLOSE, "</b>"))


def _relate(store: Store, cards: list[Card]) -> None:
    wanted = {card.change.target_id for card in cards if card.change.target_id}
    wanted |= {link.entry for card in cards for link in card.proposed.links}
    wanted |= {entry for card in cards for _, entry, _ in card.change.overruled}
    live = {entry.id: entry for entry in states(latest(store).filter(entry__in=wanted))}
    coming = proposing(store, list(wanted - live.keys()))
    entries = live | {entry.id: entry for entry in states(store.changes.filter(pk__in=coming.values()))}
    withholding = set(store.withholdings.filter(cause=CAUSE, entry__in=wanted).values_list("cause_id", flat=True))
    for card in cards:
        change, card.is_withholding = card.change, card.change.pk in withholding
        card.target, card.waits_for = entries.get(change.target_id or 0), coming.get(change.target_id or 0)
        is_open = change.state in (Change.State.PENDING, Change.State.OUTDATED)
        card.has_moved_on = is_open and bool(change.target_id) and not is_as_proposed(store, change, card.target)
        had = card.target.links if card.target and is_open else ()
        ends = ((link, entries.get(link.entry)) for link in card.proposed.links if link not in had)
        card.links = [(link, end) for link, end in ends if end and end.is_current]
        for verdict, pk, rule in change.overruled:
            other = entries.get(pk)
            card.overruled.append((told(verdict, pk, rule), other if other and other.status in SHOWN else None))
        if card.target and card.target.status == Status.FORGOTTEN:
            card.target = None

    # What the dream saw is found by its fingerprint.
    changed = [card for card in cards if card.target and not is_as_proposed(store, card.change, card.target)]
    earlier = EntryRevision.objects.filter(entry__in=[card.change.target_id for card in changed])
    texts = {key: text for text in earlier.values_list("text", flat=True) for key in fingerprints(store, text)}
    for card in changed:
        assert card.target
        seen = texts.get(card.change.target_fingerprint, card.target.text)
        if card.has_moved_on and seen != card.target.text:
            card.since = reworded(seen, card.target.text)
        card.target = replace(card.target, text=seen)

    merges = {card.change.pk: card.target.page for card in cards if card.change.op == Op.MERGE and card.target}
    standing = latest(store).filter(page__in=merges.values(), status__in=SHOWN).order_by()
    sizes = dict(standing.values_list("page").annotate(Count("pk")))
    for card in cards:
        card.on_page = sizes.get(merges.get(card.change.pk, ""), 0)


def _sides(card: Card) -> list[Side]:
    change, proposed, target = card.change, card.proposed, card.target
    if change.target_id != change.entry_id:
        new = Side(proposed, "added", to_html(proposed.text), _best_first(proposed, ()), episodes=proposed.episodes)
        if target is None:
            return [new]
        if change.op == Op.CONFLICT:
            old, new.label = side_of(target, label="Old, also proposed" if card.waits_for else "Old, in memory"), "New"
        else:
            old = side_of(target, "removed")
        old.html, new.html = reworded(target.text, proposed.text)
        return [old, new]

    had = target if target and change.is_pending else replace(proposed, evidence=(), episodes=())
    side = side_of(proposed, "removed" if change.op == Op.EXPIRE else "same")
    side.cited = _best_first(proposed, had.evidence) or side.cited or (target and side_of(target).cited) or []
    if change.op not in WORDED:
        return [side]
    side.episodes = [episode for episode in proposed.episodes if episode not in had.episodes]
    if target is None or target.text == proposed.text:
        return [side]
    old, side.fate = Side(target, "removed", side.html, []), "added"
    old.html, side.html = reworded(target.text, proposed.text)
    return [old, side]


def _with_others(card: Card, sides: list[Side]) -> list[Side]:
    """Puts the card's rival and the claims that it displaced above its own words."""
    *retired, own = sides
    others = []
    if rival := card.rival:
        label = "Said later, and may replace it" if rival.is_later else "It may replace"
        others.append(replace(side_of(rival.entry, label=label), episodes=rival.entry.episodes, change=rival.change))
        own.label = "Earlier" if rival.is_later else "New"
    for change, entry in card.displaced[-MOST_DISPLACED:]:
        label = "Displaced, and quarantined" if change.risk == Risk.QUARANTINED else "Displaced before review"
        others.append(replace(side_of(entry, "removed", label), episodes=entry.episodes, change=change))
    if len(others) == 1 and not retired:
        others[0].html, own.html = reworded(others[0].entry.text, own.entry.text)
    return [*retired, *others, own]


def _best_first(entry: EntryState, known: Sequence[Citation]) -> list[Citation]:
    new = replace(entry, evidence=tuple(cited for cited in entry.evidence if cited not in known))
    best = new.main_quote if len(new.evidence) > 1 else None
    return sorted(new.evidence, key=lambda cited: cited != best)


def _reveal(side: Side) -> None:
    """Spells out hidden characters, since a reviewer must see what an agent would read."""
    if (text := _visible(side.entry.text)) != side.entry.text:
        side.html = to_html(text)
    side.episodes = [_visible(episode) for episode in side.episodes]
    side.excerpts = [
        replace(shown, cited=replace(shown.cited, quote=_visible(shown.cited.quote)), before=_visible(shown.before))
        for shown in side.excerpts
    ]


def _visible(text: str) -> str:
    def is_hidden(char: str) -> bool:
        name = unicodedata.name(char, "")
        return (unicodedata.category(char)[0] == "C" and char not in "\n\t\r") or "SELECTOR" in name or "FILLER" in name

    return "".join(f"⟦U+{ord(char):04X}⟧" if is_hidden(char) else char for char in text)

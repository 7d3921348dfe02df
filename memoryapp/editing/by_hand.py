"""What a person does to memory by hand: adding, editing and pinning. Each call makes one version, or none."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from django.db import transaction
from django.utils import timezone

from memoryapp.access.audit_chain import record_events
from memoryapp.access.permissions import Actor, Right, acting_member, require, require_over_entry, say_over_entries
from memoryapp.access.persons import Person
from memoryapp.core.entry_state import Citation, EntryState, Page
from memoryapp.core.enums import CURRENT, LONGEST_TEXT, PERSONAL, Kind, Status, Trust
from memoryapp.core.errors import DreamdeskError, Forbidden, NotFound
from memoryapp.core.hashed_phrases import MASK
from memoryapp.core.person_names import name_key
from memoryapp.core.symbols import exact_tokens
from memoryapp.core.text import STOP_WORDS, word_pattern
from memoryapp.core.transcripts import Role
from memoryapp.db.jobs import lock_store
from memoryapp.editing.commit import commit_version
from memoryapp.entries.page_names import Directory
from memoryapp.models import Closure, EntryRevision, Store, Version
from memoryapp.privacy.blocklist import TAKEN_OUT, blocked_in
from memoryapp.privacy.closures import close_sessions
from memoryapp.privacy.typed_text import CONSOLE, clean, write_source
from memoryapp.rows.revisions import latest, states
from memoryapp.wiki.page_moves import LONGEST_NAME

MOST_AT_ONCE = 200
WRITABLE_KINDS = tuple(kind for kind in Kind if kind != Kind.SESSION)


class Stale(DreamdeskError):
    """The entry has changed since the person saw it."""


@dataclass(frozen=True)
class Edit:
    """What is None stays as it is."""

    text: str | None = None
    kind: Kind | None = None
    project: str | None = None
    page: str | None = None  # its name or path
    without_episodes: Collection[int] = ()  # by position
    about: str | None = None  # a name; empty leaves it to the entry's words


@transaction.atomic
def add_entries(
    store: Store,
    texts: Sequence[str],
    *,
    actor: Actor,
    kind: Kind = Kind.FACT,
    project: str = "",
    page: str = "",
    person: str = "",
    pinned: bool = False,
) -> list[EntryState]:
    """Adds entries and returns them. What memory says already is left out, so that a double click adds nothing."""
    require(actor, store, Right.INGEST)
    if member := acting_member(actor, store):
        if kind not in PERSONAL or (person and name_key(person) not in member.keys):
            raise Forbidden("Members add only their own preferences and habits. An owner can add anything else.")
        person = person or _name_of(member)
    else:
        require(actor, store, Right.MANAGE)
    if not 0 < len(texts) <= MOST_AT_ONCE:
        raise DreamdeskError(f"Write from 1 to {MOST_AT_ONCE} entries at a time.")
    lock_store(store)
    project, person = _label(store, project, "project"), _label(store, person, "person")
    place = Directory.of(store).place(_label(store, page, "page"), _writable(kind), project)
    alike = latest(store).filter(status__in=CURRENT, project=project, person__iexact=person, page=place.path)
    known = {tuple(exact_tokens(text)) for text in alike.values_list("text", flat=True)}
    added = []
    for text in _checked(store, texts):
        if (wording := tuple(exact_tokens(text))) not in known:
            known.add(wording)
            cited = _own_words(store, text, project, actor)
            entry = EntryState(
                store.entries.create().pk, kind, text, place.path, timezone.now(), Trust.PERSON, (cited,)
            )
            added.append(replace(entry, project=project, person=person, about=_about(person), is_pinned=pinned))
    _commit(store, "entry.added", added, [place], actor)
    return added


@transaction.atomic
def edit_entries(store: Store, edits: Mapping[int, Edit], *, actor: Actor, seen: int | None = None) -> list[EntryState]:
    """Makes all the edits or none, and returns the entries that changed. `seen` is the version that the person saw."""
    entries = {entry.id: entry for entry in _changeable(store, edits.keys(), actor, seen)}
    directory, member, edited, places = Directory.of(store), acting_member(actor, store), [], []
    for entry in entries.values():
        edit, new = edits[entry.id], entry
        if entry.kind != Kind.SESSION:  # a summary's kind, project and page follow from its session
            project = entry.project if edit.project is None else _label(store, edit.project, "project")
            new = replace(entry, kind=_writable(edit.kind or entry.kind), project=project)
            if edit.about is not None:
                require(actor, store, Right.MANAGE)
                new = replace(new, about=_about(_label(store, edit.about, "person")))
            if edit.page:
                places.append(directory.place(_label(store, edit.page, "page"), new.kind, project))
                new = replace(new, page=places[-1].path)
        if edit.without_episodes:
            new = _without_episodes(new, edit.without_episodes)
        if edit.text is not None and edit.text.split() != entry.text.split():
            [text] = _checked(store, [edit.text])
            new = _reworded(new, text, _own_words(store, text, new.project, actor))
        if new != entry:
            edited.append(_by_member(member, entry, new) if member else new)
    _commit(store, "entry.edited", edited, places, actor)
    corrected = [source for new in edited for source in _corrected_sources(entries[new.id], new)]
    close_sessions(store, corrected, Closure.Cause.CORRECTED, store.version, actor=actor)
    return edited


@transaction.atomic
def pin_entries(
    store: Store, entry_ids: Collection[int], *, actor: Actor, pinned: bool = True, seen: int | None = None
) -> list[EntryState]:
    """Pins or unpins entries, and returns those that changed. A pinned one never goes stale or expires unused."""
    entries = _changeable(store, entry_ids, actor, seen)
    changed = [replace(entry, is_pinned=pinned) for entry in entries if entry.is_pinned != pinned]
    if pinned:
        changed = [_confirmed(entry) if entry.status == Status.STALE else entry for entry in changed]
    _commit(store, "entry.pinned" if pinned else "entry.unpinned", changed, [], actor)
    return changed


def changeable_entries(
    store: Store, entry_ids: Collection[int], *, actor: Actor, to_correct: bool = True
) -> list[EntryState]:
    """Returns the entries, if the actor may correct them all, or else delete them."""
    require(actor, store, Right.READ)
    if not 0 < len(entry_ids) <= MOST_AT_ONCE:
        raise DreamdeskError(f"Select from 1 to {MOST_AT_ONCE} entries.")
    entries = own_entries(store, entry_ids, actor=actor)
    has_say = say_over_entries(actor, store, to_correct=to_correct)
    for entry in entries:
        if not has_say(entry):
            raise Forbidden(
                f"Entry {entry.id} is in another person's name, so you can forget it but not change it. "
                "If that name is yours, an owner can link it to you."
            )
        if entry.status == Status.FORGOTTEN:
            raise DreamdeskError(f"Entry {entry.id} has been forgotten, so nothing was changed.")
    return entries


def own_entries(store: Store, entry_ids: Collection[int], *, actor: Actor) -> list[EntryState]:
    """Returns the entries, in any status, if the actor has a say over them all."""
    require(actor, store, Right.READ)
    entries = states(latest(store).filter(entry__in=entry_ids))
    if missing := sorted(set(entry_ids) - {entry.id for entry in entries}):
        if EntryRevision.objects.filter(store=store, entry=missing[0]).exists():
            raise DreamdeskError(f"Entry {missing[0]} has been taken out of memory, so nothing was changed.")
        raise NotFound(f"{store.name} has no entry {missing[0]}. `dreamdesk entries --all` lists them.")
    has_say = say_over_entries(actor, store)
    for entry in entries:
        if not has_say(entry):
            require_over_entry(actor, store, entry)
    return entries


def require_unchanged(store: Store, entry_ids: Collection[int], seen: int | None) -> None:
    """Refuses if an entry has been revised since version `seen`, which the person's page showed."""
    if seen is not None and (newer := latest(store).filter(entry__in=entry_ids, valid_from__gt=seen).first()):
        who = store.versions.get(number=newer.valid_from).actor
        raise Stale(
            f"{who} changed entry {newer.entry_id} after this page was shown, so nothing was done. "
            "Look at it as it is now, and try again."
        )


def _changeable(store: Store, entry_ids: Collection[int], actor: Actor, seen: int | None) -> list[EntryState]:
    lock_store(store)
    entries = changeable_entries(store, entry_ids, actor=actor)
    if past := next((entry for entry in entries if not entry.is_current), None):
        raise DreamdeskError(f"Entry {past.id} is {past.status}, so nothing was changed. Only current ones can be.")
    require_unchanged(store, entry_ids, seen)
    return entries


def _by_member(member: Person, old: EntryState, new: EntryState) -> EntryState:
    """Returns the edit as a member may make it. Their words never stand under another person's name."""
    if new.kind not in (old.kind, *PERSONAL):
        raise DreamdeskError(f"Only an owner can make entry {old.id} a {new.kind}.")
    if (new.text, new.kind) == (old.text, old.kind) or member.is_speaker(old):
        return new
    if new.text == old.text:
        raise DreamdeskError(f"Entry {old.id} has someone else's words. Put it in your own to make it a {new.kind}.")
    return replace(new, person=_name_of(member))


def _name_of(member: Person) -> str:
    if not member.names:
        raise DreamdeskError(
            f"Another speaker may go by the name {member.user.username} here, so nothing was saved under it. "
            "Ask an owner to link you to your name."
        )
    return member.names[0]


def _about(name: str) -> tuple[str, ...]:
    return (name,) if name else ()


def _corrected_sources(old: EntryState, new: EntryState) -> list[int]:
    """Returns the sessions that still hold what the edit took out."""
    if old.kind == Kind.SESSION:
        return []
    if new.text != old.text:
        return old.sources
    dropped = [source for episode, source in old.sourced_episodes.items() if episode not in new.episodes]
    return dropped if all(dropped) else old.sources


def _reworded(entry: EntryState, text: str, cited: Citation) -> EntryState:
    """Gives an entry new words. The old quotes stay only for what still rests on them."""
    removed = _words(entry.text) - _words(" ".join((text, *entry.episodes))) - STOP_WORDS
    kept = tuple(_cut(old, removed) for old in entry.evidence) if entry.episodes or entry.kind == Kind.SESSION else ()
    if entry.kind == Kind.SESSION:
        return replace(entry, text=text, evidence=(*kept, cited))
    entry = entry.with_episodes(entry.sourced_episodes).with_keys({})
    entry = replace(entry, text=text, evidence=(*kept, cited), trust=Trust.PERSON, observed_at=timezone.now())
    return _confirmed(entry)


def _words(text: str) -> set[str]:
    return set(word_pattern().findall(text.casefold()))


def _cut(cited: Citation, removed: Collection[str]) -> Citation:
    """Returns the longest part of a quote that has none of these words, since agents are served quotes too."""
    spans = [word.span() for word in word_pattern().finditer(cited.quote) if word[0].casefold() in removed]
    if not spans:
        return cited
    edges = [0, *(edge for span in spans for edge in span), len(cited.quote)]
    start, end = max(zip(edges[::2], edges[1::2], strict=True), key=lambda part: part[1] - part[0])
    return replace(cited, start=cited.start + start, end=cited.start + end, quote=cited.quote[start:end], id=0)


def _without_episodes(entry: EntryState, positions: Collection[int]) -> EntryState:
    dropped = {episode for at, episode in enumerate(entry.episodes) if at in positions}
    # A key may tell of an episode in other words.
    return (entry.with_keys({}) if dropped else entry).with_episodes(
        {episode: source for episode, source in entry.sourced_episodes.items() if episode not in dropped}
    )


def _confirmed(entry: EntryState) -> EntryState:
    return replace(entry, status=Status.ACTIVE if entry.status == Status.STALE else entry.status, confirmed_at=None)


def _own_words(store: Store, text: str, project: str, actor: Actor) -> Citation:
    title = f"Written by {actor.name}"
    return write_source(store, text, actor=actor, format=CONSOLE, role=Role.HUMAN, project=project, title=title)


def _checked(store: Store, texts: Sequence[str]) -> list[str]:
    is_blocked, cleaned = blocked_in(store, TAKEN_OUT), [clean(store, text) for text in texts]
    for number, text in enumerate(cleaned, 1):
        which = f"Entry {number} of {len(texts)}" if len(texts) > 1 else "The entry"
        if not text:
            raise DreamdeskError(f"{which} is empty. Write it, or forget it instead.")
        if len(text) > LONGEST_TEXT:
            raise DreamdeskError(f"{which} has {len(text)} characters. Shorten it to {LONGEST_TEXT}.")
        if MASK in text or is_blocked(text):
            raise DreamdeskError(
                f"{which} holds words that were forgotten or erased. Leave them out, or have an owner restore them "
                "or lift their block in the settings."
            )
    return cleaned


def _label(store: Store, text: str, what: str) -> str:
    if len(text := clean(store, text)) > LONGEST_NAME * 2:
        raise DreamdeskError(f"The {what}'s name has {len(text)} characters. Shorten it to {LONGEST_NAME * 2}.")
    return text


def _writable(kind: Kind) -> Kind:
    if kind not in WRITABLE_KINDS:
        raise DreamdeskError("Only a dream writes the summary of a session. Choose another kind.")
    return kind


def _commit(store: Store, action: str, entries: list[EntryState], places: list[Page], actor: Actor) -> None:
    if entries:
        record_events(store, [(action, {"entry": entry.id}) for entry in entries], actor=actor)
        written = sorted({cited.source for entry in entries for cited in entry.evidence if not cited.id})
        used = [page for page in places if any(entry.page == page.path for entry in entries)]
        commit_version(
            store, actor=actor, entries=entries, new_pages=used, source_ids=written, cause=Version.Cause.EDIT
        )

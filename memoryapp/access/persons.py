"""What in a store is one person's own: their names, their sessions, and the entries from or about them.

A user name proves nothing about who spoke in a session, since anyone may have taken it. Only an owner's link does.
"""

from collections.abc import Collection
from functools import cached_property
from typing import Any

from django.db.models import Q, QuerySet

from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import Kind, Status
from memoryapp.core.person_names import Names, is_about_its_speaker, name_key
from memoryapp.models import Membership, Source, SpeakerLink, Store, Turn, User
from memoryapp.rows.revisions import latest, states

# The formats of words that come with no transcript. They bear the user name of whoever wrote them, and not a speaker's.
SIGNED = ("console", "suggestion", "feedback")


def links_in(store: Store) -> QuerySet[SpeakerLink]:
    return SpeakerLink.objects.filter(membership__store=store).order_by("pk")


def known_names(store: Store) -> Names:
    """Returns a finder of the members' user names and linked names."""
    usernames = store.memberships.values_list("user__username", flat=True)
    return Names([*usernames, *links_in(store).values_list("name", flat=True)])


def spellings(rows: QuerySet[Any], keys: Collection[str], column: str = "person") -> list[str]:
    """Returns the values of a column that are one of the names. The databases fold case differently."""
    stored = rows.order_by().values_list(column, flat=True).distinct() if keys else ()
    return [name for name in stored if name_key(name) in keys]


def named_turns(store: Store) -> QuerySet[Turn]:
    return Turn.objects.filter(source__store=store, speaker__gt="")


def spoken_by(store: Store, keys: Collection[str]) -> Q:
    """Returns the condition for the sessions that bear one of these names, or have a turn that does."""
    turns = named_turns(store).filter(speaker__in=spellings(named_turns(store), keys, "speaker"))
    named = Q(person__in=spellings(store.sources.all(), keys)) | Q(pk__in=turns.values("source"))
    return named & ~Q(format__in=SIGNED)


def borne_by(store: Store, users: QuerySet[User]) -> Q:
    """Returns the condition for sessions that may be these users', to withhold them: the user name counts here too."""
    linked = links_in(store).filter(membership__user__in=users).values_list("name", flat=True)
    return spoken_by(store, {name_key(name) for name in (*linked, *users.values_list("username", flat=True))})


class Person:
    """A user in a store. It reads each fact once, so make a new one after a write."""

    def __init__(self, store: Store, user: User) -> None:
        self.store, self.user = store, user

    @cached_property
    def linked_names(self) -> list[str]:
        return [name for user_id, name in self._links if user_id == self.user.pk]

    @cached_property
    def names(self) -> list[str]:
        """The linked names, and then the user name, unless it may be someone else's."""
        is_linked = name_key(self.user.username) in self._linked_keys
        return self.linked_names if is_linked or self.awaits_link else [*self.linked_names, self.user.username]

    @property
    def name(self) -> str:
        """The one by which memory most likely knows them."""
        return self.linked_names[0] if self.linked_names else self.user.username

    @cached_property
    def keys(self) -> set[str]:
        return {name_key(name) for name in self.names}

    @cached_property
    def awaits_link(self) -> bool:
        """Whether someone of their user name speaks in sessions that others handed in, and is linked to nobody."""
        key = name_key(self.user.username)
        if key in self._linked_keys:
            return False
        others = Source.objects.published().filter(store=self.store).exclude(pk__in=self.sources())
        return others.filter(spoken_by(self.store, [key])).exists()

    def sources(self) -> QuerySet[Source]:
        """Returns those that they handed in, and those in which they speak under a name that is linked to them."""
        return Source.objects.published().filter(Q(handed_in_by=self.user) | self._spoken, store=self.store)

    def entries(self) -> list[EntryState]:
        """Returns the entries from or about them, in any status but forgotten, and without the summaries."""
        rows = latest(self.store).exclude(status=Status.FORGOTTEN).exclude(kind=Kind.SESSION)
        return [entry for entry in states(rows) if self.may_delete(entry)]

    def is_subject(self, entry: EntryState) -> bool:
        """Tells whether the entry is about them."""
        if is_about_its_speaker(entry) and self.is_speaker(entry):
            return True
        return not self.keys.isdisjoint(self._known_names.subjects_of(entry))

    def is_about_others(self, entry: EntryState) -> bool:
        if is_about_its_speaker(entry) and not self.is_speaker(entry):
            return True
        return bool(self._known_names.subjects_of(entry).keys() - self.keys)

    def is_speaker(self, entry: EntryState) -> bool:
        """Tells whether it stands under their name, or comes from their sessions under no name or their user name."""
        key = name_key(entry.person)
        if key in self.keys or key in self._linked_keys:
            return key in self.keys
        return key in ("", name_key(self.user.username)) and self._is_from_their_sources(entry)

    def may_correct(self, entry: EntryState) -> bool:
        """Allows what they said or wrote, and what is about them. Handing in another's words gives no such right."""
        is_written_by_them = bool(entry.sources) and self._written.issuperset(entry.sources)
        return self.is_speaker(entry) or self.is_subject(entry) or is_written_by_them

    def may_delete(self, entry: EntryState) -> bool:
        """Allows what they may correct, and what rests on their sessions alone, which they could exclude anyway."""
        return self._is_from_their_sources(entry) or self.may_correct(entry)

    def may_restore(self, entry: EntryState, forgotten_by: str) -> bool:
        """Allows their own entries, but none that another person may have wanted gone about themself."""
        if forgotten_by == self.user.username:
            return self.is_subject(entry) or (self.may_delete(entry) and not self.is_about_others(entry))
        role = self._roles.get(forgotten_by)
        # The names of someone who has left are no longer known, so the entry may be about them.
        if role is None or self.is_about_others(entry):
            return False
        return self.may_correct(entry) if role == Membership.Role.OWNER else self.is_subject(entry)

    def _is_from_their_sources(self, entry: EntryState) -> bool:
        if entry.kind == Kind.SESSION:  # it also cites whoever has reworded it
            return not self._formats.keys().isdisjoint(entry.sources)
        return bool(entry.sources) and self._formats.keys() >= set(entry.sources)

    @cached_property
    def _links(self) -> list[tuple[int, str]]:
        return list(links_in(self.store).values_list("membership__user", "name"))

    @cached_property
    def _spoken(self) -> Q:
        return spoken_by(self.store, {name_key(name) for name in self.linked_names})

    @cached_property
    def _linked_keys(self) -> set[str]:
        """Of the names that are linked to anyone."""
        return {name_key(name) for _, name in self._links}

    @cached_property
    def _roles(self) -> dict[str, str]:
        """By the name that a version bears. The operator owns every store."""
        return {"operator": Membership.Role.OWNER, **dict(self.store.memberships.values_list("user__username", "role"))}

    @cached_property
    def _known_names(self) -> Names:
        return known_names(self.store)

    @cached_property
    def _formats(self) -> dict[int, str]:
        """Of their sources, by id."""
        return dict(self.sources().values_list("pk", "format"))

    @cached_property
    def _written(self) -> set[int]:
        return {pk for pk, format in self._formats.items() if format in SIGNED}

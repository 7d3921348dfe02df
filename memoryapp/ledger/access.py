"""Roles, tokens, invitations and profiles."""

from collections.abc import Callable

from memoryapp.access.permissions import OPERATOR, RIGHTS
from memoryapp.accounts import invitations, tokens
from memoryapp.accounts.stores import admit, remove_member
from memoryapp.ledger.base import Json, Part, Restored, events_of_deleted, last_events
from memoryapp.models import ProfileEdit, Store, User
from memoryapp.serving.profiles import save_profile, settings_of

ROLE_EVENTS = ("member.granted", "member.removed")
# For each of a profile's lists, whether one of its values lies within another.
LIES_WITHIN: dict[str, Callable[[str, str], bool]] = {
    "projects": lambda name, other: name.casefold() == other.casefold(),
    "kinds": str.__eq__,
    "pages": str.startswith,
}


def write_roles(store: Store) -> list[Json]:
    events, roles = last_events(store, "member", *ROLE_EVENTS), dict(store.memberships.values_list("user", "role"))
    users = User.objects.filter(pk__in=events).order_by("pk")
    return [{"name": user.username, "role": roles.get(user.pk), "event": events[user.pk]} for user in users]


def apply_roles(restored: Restored, written: list[Json]) -> None:
    store = restored.store
    memberships = {membership.user.username: membership for membership in store.memberships.select_related("user")}
    for member in restored.news(written, *ROLE_EVENTS):
        if (membership := memberships.get(member["name"])) is None:
            continue
        if member["role"] is None:
            remove_member(store, member["name"], actor=OPERATOR)
        elif RIGHTS[membership.role] - RIGHTS[member["role"]]:
            admit(store, membership.user, member["role"], actor=OPERATOR)


def write_tokens(store: Store) -> list[str]:
    return list(store.tokens.exclude(revoked_at=None).order_by("pk").values_list("digest", flat=True))


def apply_tokens(restored: Restored, written: list[str]) -> None:
    revoked, ours = set(written), restored.store.tokens.values_list("pk", "digest")
    tokens.revoke_all(restored.store, [pk for pk, digest in ours if digest in revoked], actor=OPERATOR)


def write_invitations(store: Store) -> list[str]:
    """Lists the invitations that were withdrawn, replaced or accepted."""
    return events_of_deleted(store, "member.invited", "invitation", store.invitations.all())


def apply_invitations(restored: Restored, written: list[str]) -> None:
    ended = restored.rows_made_by(written, "member.invited", "invitation")
    for pk in sorted(ended.intersection(restored.store.invitations.values_list("pk", flat=True))):
        invitations.withdraw(restored.store, pk, actor=OPERATOR)


def write_profiles(store: Store) -> list[Json]:
    events = last_events(store, "profile", "profile.saved")
    return [
        {"name": name, "settings": settings_of(edit), "event": events.get(edit.profile_id)}
        for name, edit in _newest_edits(store).items()
    ]


def apply_profiles(restored: Restored, written: list[Json]) -> None:
    edits = _newest_edits(restored.store)
    for profile in restored.news(written, "profile.saved"):
        settings = dict(profile["settings"])
        if edit := edits.get(profile["name"]):
            settings["allows_deep"] &= edit.allows_deep
            for name, lies_within in LIES_WITHIN.items():
                settings[name] = _narrower(getattr(edit, name), settings[name], lies_within)
        save_profile(restored.store, profile["name"], actor=OPERATOR, **settings)


def _newest_edits(store: Store) -> dict[str, ProfileEdit]:
    edits = ProfileEdit.objects.filter(profile__store=store).select_related("profile").order_by("profile", "number")
    return {edit.profile.name: edit for edit in edits}


def _narrower(ours: list[str], theirs: list[str], lies_within: Callable[[str, str], bool]) -> list[str]:
    """Returns what both admit. An empty list admits all, so the ledger's stands where they share nothing."""
    shared = [value for value in ours if any(lies_within(value, other) for other in theirs)]
    shared += [value for value in theirs if any(lies_within(value, other) for other in ours)]
    return shared or theirs or ours


PARTS = [
    Part("roles", write_roles, apply_roles),
    Part("tokens", write_tokens, apply_tokens),
    Part("invitations", write_invitations, apply_invitations),
    Part("profiles", write_profiles, apply_profiles),
]

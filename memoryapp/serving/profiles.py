"""Profiles: what an agent may read, and how it recalls. An edit adds a numbered row, and changes none."""

import re
from typing import Any

from django.db import transaction

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import OPERATOR, Actor, Right, require
from memoryapp.core.enums import Kind
from memoryapp.core.errors import DreamdeskError, NotFound
from memoryapp.db.jobs import lock_store
from memoryapp.models import ProfileEdit, Store
from memoryapp.privacy.typed_text import clean
from memoryapp.serving.visibility import Scope
from memoryapp.wiki.render import DOMAINS

DEFAULT = "default"
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")
SETTINGS = ("top", "budget", "allows_deep", "projects", "kinds", "pages")


def find_profile(store: Store, name: str = DEFAULT, number: int | None = None) -> ProfileEdit:
    """Returns a profile's newest edit, or that with this number. The default one always exists, and starts open."""
    edits = ProfileEdit.objects.filter(profile__store=store, profile__name=name).select_related("profile")
    if edit := (edits if number is None else edits.filter(number=number)).order_by("number").last():
        return edit
    if name == DEFAULT and number in (None, 1):
        return save_profile(store, name, actor=OPERATOR)
    which = repr(name) if number is None else f"{name!r} with an edit {number}"
    raise NotFound(f"{store.name} has no profile {which}. `dreamdesk profile` lists them.")


def list_profiles(store: Store) -> list[ProfileEdit]:
    find_profile(store)
    edits = ProfileEdit.objects.filter(profile__store=store).select_related("profile")
    return list({edit.profile_id: edit for edit in edits.order_by("profile__name", "number")}.values())


@transaction.atomic
def save_profile(store: Store, name: str, *, actor: Actor, **settings: Any) -> ProfileEdit:
    """Creates or edits a profile. Settings that are not given stay, and an edit that changes nothing is none."""
    require(actor, store, Right.MANAGE)
    if not NAME.fullmatch(name):
        raise DreamdeskError(f"{name!r} cannot name a profile. Use up to 64 letters, digits, dots, dashes and _.")
    lock_store(store)
    profile, _ = store.profiles.get_or_create(name=name)
    last = profile.edits.order_by("number").last()
    before = settings_of(last or ProfileEdit())
    after = _checked(store, before | settings)
    if last and after == before:
        return last
    edit = profile.edits.create(number=last.number + 1 if last else 1, actor=actor.name, **after)
    record_event(store, "profile.saved", actor=actor, profile=profile.pk, number=edit.number)
    return edit


def settings_of(edit: ProfileEdit) -> dict[str, Any]:
    return {name: getattr(edit, name) for name in SETTINGS}


def scope_of(edit: ProfileEdit) -> Scope:
    return Scope(tuple(edit.projects), tuple(edit.kinds), tuple(edit.pages))


def describe_profile(edit: ProfileEdit) -> str:
    lists = [
        f"{name} {', '.join(getattr(edit, name))}" for name in ("projects", "kinds", "pages") if getattr(edit, name)
    ]
    recalling = [edit.top and f"top {edit.top}", f"budget {edit.budget}", not edit.allows_deep and "no deep recall"]
    return "; ".join([*(lists or ["all of memory"]), *(part for part in recalling if part)])


def _checked(store: Store, settings: dict[str, Any]) -> dict[str, Any]:
    for name in ("projects", "kinds", "pages"):
        settings[name] = sorted({clean(store, value) for value in settings[name]} - {""})
    for kind in settings["kinds"]:
        if kind not in tuple(Kind):
            raise DreamdeskError(f"{kind!r} is not a kind. Choose from {', '.join(Kind)}.")
    for page in settings["pages"]:
        if page.partition("/")[0] not in DOMAINS:
            raise DreamdeskError(f"No page's path begins with {page!r}. Start with one of {'/, '.join(DOMAINS)}/.")
    if settings["top"] == 0 or settings["budget"] == 0:
        raise DreamdeskError("With a top or a budget of 0, nothing would be recalled. Give 1 or more.")
    return settings

"""What a store keeps out by itself: sessions that match an owner's rule, and those that fall in a pause."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from django.db import transaction
from django.utils import timezone

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import Actor, Right, require
from memoryapp.core.errors import DreamdeskError, NotFound
from memoryapp.core.hashed_phrases import MASK
from memoryapp.db.jobs import lock_store
from memoryapp.models import IncognitoRule, Source, Store
from memoryapp.privacy.blocklist import Cause, masker
from memoryapp.privacy.typed_text import clean_lines

LONGEST_PATTERN = 500


@dataclass(frozen=True)
class Rules:
    paths: list[str]
    projects: list[str]
    pauses: list[tuple[datetime, datetime | None]]
    mask: Callable[[str], str] | None = None  # set if a rule has erased words

    @classmethod
    def of(cls, store: Store) -> "Rules":
        rules = [(rule.kind, _folded(_usable(store, rule.pattern))) for rule in store.incognito_rules.all()]
        mask = masker(store) if any(MASK in pattern for _, pattern in rules) else None
        paths, projects = ([pattern for kind, pattern in rules if kind == wanted] for wanted in IncognitoRule.Kind)
        return cls(paths, projects, list(store.pauses.values_list("started_at", "ended_at")), mask)

    def match(self, projects: Iterable[str], paths: Iterable[str]) -> bool:
        """Tells whether a rule applies. A path's covers all below it, and a relative one may begin at any folder."""
        # A rule for `api` also covers `globex/api`, whichever of two remotes came to have the plain name.
        projects = [form for name in projects for form in (name, name.rpartition("/")[2])]
        if mask := self.mask:
            projects, paths = ([form for name in names for form in (name, mask(name))] for names in (projects, paths))
        if any(fnmatchcase(_folded(name), pattern) for pattern in self.projects for name in projects if name):
            return True
        patterns = [f"/{rule}" if rule.startswith("/") else f"*/{rule.removeprefix('~/')}" for rule in self.paths]
        places = [f"/{PurePosixPath(_folded(path))}/" for path in paths if path]
        return any(fnmatchcase(place, f"{pattern.rstrip('/')}/*") for pattern in patterns for place in places)

    @property
    def is_paused(self) -> bool:
        """While a pause lasts, it covers whatever is handed in."""
        return any(end is None for _, end in self.pauses)

    def paused_at(self, at: datetime) -> bool:
        """Afterwards it covers what was said during it."""
        return any(start <= at <= end for start, end in self.pauses if end)


@transaction.atomic
def add_rule(store: Store, kind: str, pattern: str, *, actor: Actor) -> IncognitoRule:
    require(actor, store, Right.MANAGE)
    if kind not in IncognitoRule.Kind.values:
        raise DreamdeskError("A rule matches a path or a project. Choose one.")
    pattern = clean_lines(store, pattern)
    if not 0 < len(pattern) <= LONGEST_PATTERN:
        raise DreamdeskError(f"A rule needs a {kind} of 1 to {LONGEST_PATTERN} characters, such as client-*.")
    rule, created = store.incognito_rules.get_or_create(kind=kind, pattern=pattern)
    if created:
        record_event(store, "rule.added", actor=actor, rule=rule.pk, kind=kind)
    return rule


@transaction.atomic
def remove_rule(store: Store, rule_id: int, *, actor: Actor) -> None:
    """Removes a rule. The sessions that it has kept out stay out."""
    require(actor, store, Right.MANAGE)
    if not store.incognito_rules.filter(pk=rule_id).delete()[0]:
        raise NotFound(f"{store.name} has no rule {rule_id}. `dreamdesk incognito` lists them.")
    record_event(store, "rule.removed", actor=actor, rule=rule_id)


@transaction.atomic
def set_paused(store: Store, is_paused: bool, *, actor: Actor) -> None:
    require(actor, store, Right.MANAGE)
    lock_store(store)
    running = store.pauses.filter(ended_at=None)
    if running.exists() != is_paused:
        if not running.update(ended_at=timezone.now()):
            store.pauses.create()
        record_event(store, "learning.paused" if is_paused else "learning.resumed", actor=actor)
    store.is_paused = is_paused
    store.save(update_fields=["is_paused"])


def stored_matches(store: Store) -> list[Source]:
    """Returns the sources that were stored before a rule came to match them. They stay until excluded."""
    rules = Rules.of(store)
    stored = store.sources.published().filter(is_incognito=False).order_by("pk")
    if not (rules.paths or rules.projects):
        return []
    return [source for source in stored if rules.match([source.project], [source.path, source.project_root])]


def _usable(store: Store, pattern: str) -> str:
    """Adapts a rule with erased words, which must neither switch it off nor widen it to every name as long.

    So names are masked alike before they are compared. Only where no block could do that does a mask match anything.
    """
    if MASK not in pattern:
        return pattern
    blocks = list(store.blocks.filter(cause=Cause.ERASED).values_list("length", "token_count"))

    def usable(run: re.Match[str]) -> str:
        is_blocked = any(letters <= len(run[0]) <= letters + 2 * words for letters, words in blocks if letters)
        return run[0] if is_blocked else "?" * len(run[0])

    return re.sub(f"{MASK}+", usable, pattern)


def _folded(text: str) -> str:
    """Evens out case and slashes, which differ between systems, since a rule must err toward keeping out."""
    return text.replace("\\", "/").casefold()

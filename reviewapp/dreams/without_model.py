"""What was read without a model, which finds far less than one, and the words that tell people so."""

from django.conf import settings
from django.db.models import Q, QuerySet

from memoryapp.access.permissions import Actor
from memoryapp.models import Source, Store
from reviewapp.dreams.lifecycle import to_read
from reviewapp.models import Dream, Reading
from reviewapp.spending.providers import BUILTIN

WAS_READ = Q(state=Reading.State.READ)
BY_BUILTIN = Q(model__startswith=BUILTIN)


def ran_without_model(dream: Dream) -> bool:
    return dream.analyzer == BUILTIN and dream.readings.filter(WAS_READ, BY_BUILTIN).exists()


def read_without_model(store: Store) -> QuerySet[Source]:
    """Selects the sources that the built-in analyzer has read, and no model has."""
    readings = Reading.objects.filter(WAS_READ, dream__store=store)
    sources = store.sources.filter(is_incognito=False, pk__in=readings.filter(BY_BUILTIN).values("source"))
    return sources.exclude(pk__in=readings.exclude(BY_BUILTIN).values("source"))


def next_reading(store: Store, actor: Actor) -> tuple[QuerySet[Source], bool]:
    """Returns the sources by which to compare providers, and whether they would be read again.

    Those are the unread ones. They are all, if some had no model or none is unread.
    """
    again = read_without_model(store).exists() or not to_read(store, actor).exists()
    return to_read(store, actor, again=again), again


def without_model(dream: Dream) -> str:
    """Returns what a command says of such a dream. Empty for any other."""
    if not ran_without_model(dream):
        return ""
    store = "" if dream.store.name == "default" else f" --store {dream.store.name}"
    remedy = f"`dreamdesk setup{store}` offers models, some with no key, and has one read these again."
    if settings.CONFIG.model_provider != BUILTIN:
        remedy = f"`dreamdesk dream --again{store}` has {settings.CONFIG.model_provider} read these again."
    return f"This dream ran without a model, and so missed much of what one would find. {remedy}"

"""The third step: the dream."""

from django.conf import settings

from memoryapp.core.text import count
from memoryapp.models import Store
from reviewapp.dreams.lifecycle import to_read
from reviewapp.dreams.without_model import read_without_model
from reviewapp.models import Dream
from reviewapp.project.commands import dreams
from reviewapp.project.commands.setup.dialogue import Dialogue
from reviewapp.project.commands.shared import store_flag
from reviewapp.spending.choosing import UNTESTED
from reviewapp.spending.offers import OFFERS
from reviewapp.spending.providers import BUILTIN, configured_provider


def dream(dialogue: Dialogue, store: Store) -> Dream | None:
    """Returns the dream, if one ran."""
    args, provider = dialogue.args, settings.CONFIG.model_provider
    unread, is_unfinished = to_read(store, args.operator), store.dreams.filter(state=Dream.State.RUNNING).exists()
    missed = 0 if provider == BUILTIN or is_unfinished else read_without_model(store).count()
    if missed:
        dialogue.say(f"{count(missed, 'session')} had no model when {'it was' if missed == 1 else 'they were'} read.")
    if missed and args.yes:  # a script that is run again must not pay for the whole history
        dialogue.say(f"`dreamdesk dream --again{store_flag(args)}` reads everything again.")
    elif missed and _agrees(dialogue, store, again=True):
        return _run(dialogue, store, "--again")
    if is_unfinished:
        dialogue.say("A dream has not ended, and would go on from where it is.")
    elif not unread.exists():
        dialogue.say("Nothing is unread.")
        return None
    if _agrees(dialogue, store, again=False):
        return _run(dialogue, store)
    dialogue.say(f"They stay unread until `dreamdesk dream{store_flag(args)}`, or a night while `dreamdesk up` runs.")
    return None


def _agrees(dialogue: Dialogue, store: Store, *, again: bool) -> bool:
    provider, sources = settings.CONFIG.model_provider, to_read(store, dialogue.args.operator, again=again)
    sessions = f"{'all ' * again}{count(sources.count(), 'session' if again else 'unread session')}"
    if provider == BUILTIN:
        return dialogue.confirm(f"Dream over {sessions} now, without a model?", default=True)
    dialogue.say(OFFERS[provider].cost(sources, again=again))
    if provider in UNTESTED:
        return dialogue.confirm(f"Prepare the prompts for {sessions} now?", default=True)
    return dialogue.confirm(f"Send text of {sessions} to {configured_provider().host} now?", default=False)


def _run(dialogue: Dialogue, store: Store, *flags: str) -> Dream | None:
    dialogue.has_failed |= bool(dreams.dream_now(dreams.dream.called_from(dialogue.args, *flags), store))
    return store.dreams.order_by("pk").last()

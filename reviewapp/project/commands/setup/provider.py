"""The second step: choosing the provider, testing it and saving it."""

from dataclasses import replace

from django.conf import settings

from memoryapp.core.errors import DreamdeskError, describe
from memoryapp.core.text import count
from memoryapp.models import Store
from reviewapp.dreams.without_model import next_reading
from reviewapp.installation.model_settings import KEY, config_file, overridden
from reviewapp.project.commands.setup.dialogue import Dialogue, short_path
from reviewapp.project.commands.shared import progress, warn
from reviewapp.spending.choosing import (
    ADDRESS,
    PROVIDER,
    SETTING_OF,
    UNTESTED,
    Choice,
    choose_provider,
    settings_stamp,
    without_password,
)
from reviewapp.spending.offers import OFFERS, OLLAMA_URL, Offer
from reviewapp.spending.providers import BUILTIN, OPENAI, configured_provider
from workers.llm.checking import check_models


def flagged_choice(dialogue: Dialogue) -> Choice | None:
    """Returns the choice that the flags make. It raises if that cannot be, so call it before any other step."""
    args = dialogue.args
    if not args.provider:
        return None
    if args.provider not in OFFERS:
        args.usage_error(f"--provider must be one of {', '.join(OFFERS)}")
    key = args.key_file.read_text("utf-8-sig", errors="replace").strip() if args.key_file else None
    choice = Choice(args.provider, args.base_url, key, args.model)
    for part, setting in SETTING_OF.items():
        if getattr(choice, part) is not None and part not in OFFERS[choice.provider].asks_for:
            args.usage_error(f"{choice.provider} has no use for {setting}")
    if lack := OFFERS[choice.provider].lack:
        raise DreamdeskError(lack)
    choice.require_not_overridden()
    if args.yes:
        choice.require_usable()
    return choice


def choose(dialogue: Dialogue, store: Store, flagged: Choice | None) -> bool:
    """Returns whether the provider in force may dream: not if the one that was wanted has failed."""
    seen, fixed = settings_stamp(), overridden()
    _show_offers(dialogue, store)
    for setting, variable in fixed.items():
        dialogue.say(f"{variable} is set, and overrides {setting} whatever is chosen here. Unset it to change that.")
    is_asked = not (flagged or dialogue.args.yes or PROVIDER in fixed)
    while True:
        picked = _picked(dialogue, store) if is_asked else None
        choice = flagged or Choice(picked.name if picked else settings.CONFIG.model_provider)
        try:
            if picked or not (is_asked or dialogue.args.yes):
                choice = _completed(dialogue, choice)
            choice.require_usable()
            _test(dialogue, store, choice)
        except DreamdeskError as error:
            if not is_asked:
                dialogue.fail(f"{error} The settings stay as they were.")
                return False
            dialogue.say(f"{error} Nothing was saved.")
            warn("")
            continue
        try:
            return _save(dialogue, choice, seen)
        except (DreamdeskError, OSError) as error:
            dialogue.fail(f"The choice was not saved. {describe(error)}")
            return False


def _show_offers(dialogue: Dialogue, store: Store) -> None:
    sources, again = next_reading(store, dialogue.args.operator)
    dialogue.say("A dream reads the sessions and proposes memories. A model finds far more, and is sent redacted text.")
    if number := sources.count():
        dialogue.say(f"The figures are for one dream over {count(number, 'session')}.")
    for place, offer in enumerate(OFFERS.values(), 1):
        warn(f"  {place}  {offer.name}{' (in use)' * offer.is_current}")
        for line in filter(None, (offer.about, offer.cost(sources, again=again), offer.objection(store))):
            dialogue.say(line, indent=5)


def _picked(dialogue: Dialogue, store: Store) -> Offer | None:
    """Returns None if all is to stay as it is."""

    def parse(answer: str) -> Offer | None:
        if not answer:
            return None
        numbered = {str(place): offer for place, offer in enumerate(OFFERS.values(), 1)}
        if not (offer := (OFFERS | numbered).get(answer.lower())):
            raise DreamdeskError(f"Give a name, or a number from 1 to {len(OFFERS)}.")
        if objection := offer.objection(store):
            raise DreamdeskError(objection)
        return offer

    return dialogue.ask(f"Which one? (Enter keeps {settings.CONFIG.model_provider})", parse)


def _completed(dialogue: Dialogue, choice: Choice) -> Choice:
    """Asks for what the provider needs and neither a flag nor a variable gives."""
    fixed = overridden()
    open_parts = [
        part
        for part in OFFERS[choice.provider].asks_for
        if getattr(choice, part) is None and SETTING_OF[part] not in fixed
    ]
    if choice.provider == OPENAI and "base_url" in open_parts:
        usual = without_password(choice.applied().model_base_url) or OLLAMA_URL
        choice = replace(choice, base_url=dialogue.ask(f"The server's address (Enter for {usual}):", str) or usual)
    if choice.provider == OPENAI and "model" in open_parts:
        usual = choice.applied().analyze_model or "the one that it has loaded"
        choice = replace(choice, model=dialogue.ask(f"The model (Enter for {usual}):", str) or None)
    if "api_key" in open_parts:
        enter = "keeps the saved one" if choice.applied().model_api_key else "for none"
        choice = replace(choice, api_key=dialogue.secret(f"The key, which is not shown (Enter {enter}):") or None)
    return choice


def _test(dialogue: Dialogue, store: Store, choice: Choice) -> None:
    """Raises if the user wants it tested, and it fails."""
    if choice.provider in UNTESTED:
        return
    provider = configured_provider(choice.applied())
    if not dialogue.confirm(f"Test it? {provider.host} gets a tiny request, with none of your text.", default=False):
        return
    progress("Waiting for the answer")
    try:
        faults = check_models(store, provider)
    finally:
        progress("")
    if all(not faults.get(models[0]) for models in provider.models.values()):
        for model, fault in faults.items():
            dialogue.say(
                f"The fallback does not answer: {fault}" if fault else f"{provider.ledger_name(model)} answers."
            )
        return
    raise DreamdeskError("The test failed. " + " ".join(dict.fromkeys(filter(None, faults.values()))))


def _save(dialogue: Dialogue, choice: Choice, seen: int) -> bool:
    changes, current = choice.changes(), settings.CONFIG.model_provider
    if not changes:
        dialogue.say(f"The provider stays {current}.")
        return True
    dialogue.say(f"This would go into {short_path(config_file())}, which only you could then read:")
    for name, value in changes.items():
        shown = {KEY: "(hidden)", ADDRESS: without_password(value) if name == ADDRESS else ""}.get(name, value)
        gone = "is deleted" if name == KEY else "becomes a comment"
        warn(f"  {name} = {shown}" if value else f"  {name} {gone}")
    is_sending = choice.provider not in UNTESTED
    if is_sending:
        dialogue.say("Every store then dreams with it, also each night while `dreamdesk up` runs.")
    if not dialogue.confirm("Save it?", default=not is_sending and KEY not in changes):
        dialogue.say(f"Nothing was saved, so the provider stays {current}.")
        return True
    choose_provider(choice, actor=dialogue.args.operator, seen=seen)
    dialogue.say("Saved." if choice.provider != BUILTIN else "Saved. Dreams now run without a model.")
    return True

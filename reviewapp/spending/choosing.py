"""Choosing the provider. Only the operator may, since it runs programs and sends every store's text."""

from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.db import transaction
from django.utils.crypto import salted_hmac

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import Actor
from memoryapp.core.errors import DreamdeskError, Forbidden
from memoryapp.db.jobs import Task, request_job
from memoryapp.db.locks import exclusive
from memoryapp.models import Job, Store
from reviewapp.installation import model_settings
from reviewapp.installation.config import PARSERS, Config
from reviewapp.installation.model_settings import KEY, MODEL_SETTINGS, PROVIDERS_OWN, overridden
from reviewapp.spending.providers import BUILTIN, HANDOFF, configured_provider

PROVIDER, ADDRESS = "model_provider", "model_base_url"
SETTING_OF = {"base_url": ADDRESS, "api_key": KEY, "model": "analyze_model"}  # by field of `Choice`
UNTESTED = (BUILTIN, HANDOFF)  # they send nothing themselves


class StaleChoice(DreamdeskError):
    pass


@dataclass(frozen=True)
class Choice:
    """What is None stays as it is, unless the provider changes."""

    provider: str
    base_url: str | None = field(default=None, repr=False)
    api_key: str | None = field(default=None, repr=False)
    model: str | None = None

    def changes(self) -> dict[str, str]:
        """Returns the settings to write; an empty one is to be unset. None is set that a variable would override."""
        config, fixed = settings.CONFIG, overridden()
        given = {name: getattr(self, part) for part, name in SETTING_OF.items() if name not in fixed}
        wanted = {name: value.strip() for name, value in given.items() if value is not None}
        if self.provider != config.model_provider:
            wanted = {PROVIDER: self.provider, **dict.fromkeys(PROVIDERS_OWN, ""), **wanted}
        elif wanted.get(ADDRESS) in (None, config.model_base_url, without_password(config.model_base_url)):
            wanted.pop(ADDRESS, None)  # it may have come back as it was shown
        else:
            wanted.setdefault(KEY, "")  # a key never follows to another address
        written = model_settings.written()
        return {name: value for name, value in wanted.items() if value != written.get(name, "")}

    def applied(self) -> Config:
        """Returns the settings as they would then be."""
        values: dict[str, Any] = {PROVIDER: self.provider}
        for name, value in self.changes().items():
            parse, expected = PARSERS[name]
            try:
                if name not in overridden():
                    values[name] = parse(value) if value else getattr(Config, name)
            except ValueError:
                raise DreamdeskError(f"The setting {name} must be {expected}.") from None
        config: Config = replace(settings.CONFIG, **values)
        return config

    def require_not_overridden(self) -> None:
        if self.provider != settings.CONFIG.model_provider and (variable := overridden().get(PROVIDER)):
            raise DreamdeskError(
                f"{variable} is set to {settings.CONFIG.model_provider}, and overrides any choice. Unset it first."
            )

    def require_usable(self) -> None:
        """Raises if a dream could not start with it. It sends nothing."""
        self.require_not_overridden()
        config = self.applied()
        if self.provider != BUILTIN:
            provider = configured_provider(config)
            for models in provider.models.values():
                provider.price(models[0])


def without_password(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl()


def settings_stamp() -> int:
    """Returns a keyed hash of this process's model settings, which gives none of them away."""
    values = repr([getattr(settings.CONFIG, name) for name in MODEL_SETTINGS])
    return int(salted_hmac("model settings", values, algorithm="sha256").hexdigest()[:14], 16)  # as long as an id


def require_operator(actor: Actor) -> None:
    if not actor.owns_all:
        raise Forbidden("Only the operator can choose the model, since it runs programs and sends every store's text.")


def require_unchanged(seen: int) -> None:
    if seen != settings_stamp():
        raise StaleChoice("The model's settings changed after they were shown, so nothing was done. Look again.")


def choose_provider(choice: Choice, *, actor: Actor, seen: int) -> bool:
    """Writes the choice to config.toml, if the settings still have the stamp `seen`. Returns whether it was news."""
    require_operator(actor)
    with exclusive("config"):
        model_settings.follow_file()
        require_unchanged(seen)
        choice.require_usable()
        if not (changes := choice.changes()):
            return False
        details = {"provider": choice.provider, "was": settings.CONFIG.model_provider, "settings": " ".join(changes)}
        with transaction.atomic():
            for store in Store.objects.order_by("pk"):  # it concerns the text of each
                record_event(store, "model.chosen", actor=actor, **details)
            model_settings.write(changes)
        model_settings.follow_file()
    return True


@transaction.atomic
def request_test(store: Store, *, actor: Actor) -> None:
    """Has a worker try the provider, since it is a worker's settings, PATH and sign-in that a dream will meet."""
    require_operator(actor)
    request_job(store, Task.CHECK_MODEL, settings_stamp())
    record_event(store, "model.tested", actor=actor, provider=settings.CONFIG.model_provider)


def last_test() -> Job | None:
    """Returns the newest test of the settings as they are now."""
    return Job.objects.filter(task=Task.CHECK_MODEL, target=settings_stamp()).order_by("pk").last()

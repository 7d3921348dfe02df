"""Tries each configured model with a request that holds nothing of anyone's."""

import secrets
from dataclasses import replace

from memoryapp.core.errors import DreamdeskError
from memoryapp.models import Store
from reviewapp.spending.caps import Account
from reviewapp.spending.providers import Provider
from workers.llm.asking import Asker
from workers.prompts.check import CHECK

REPLY_TOKENS = 1_000  # a model may think first


def check_models(store: Store, provider: Provider | None = None) -> dict[str, str]:
    """Returns, for each model, why it cannot be used; empty if it answered."""
    run = f"check-{secrets.token_hex(4)}"
    asker = Asker(Account(store, run), provider=provider)
    provider, faults = asker.provider, {}
    for role, models in provider.models.items():
        for model in (name for name in models if name not in faults):
            asker.provider = replace(provider, models={role: (model,)})
            try:
                asker.ask(role, CHECK, "Are you ready?", key=run, reply_tokens=REPLY_TOKENS)
                faults[model] = ""
            except DreamdeskError as error:
                faults[model] = str(error)
    return faults

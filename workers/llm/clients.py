"""Chooses the client for a provider. `handoff` has none, since it sends nothing.

A new provider is a module beside `anthropic_api` with a `send`, and a branch here. CONTRIBUTING.md says where else
to list it.
"""

from collections.abc import Callable

from reviewapp.spending.providers import ANTHROPIC, CLAUDE_CODE, CODEX, OPENAI, Provider
from workers.llm import claude_code, codex
from workers.llm.wire import Answer, Request


def sender_for(provider: Provider) -> Callable[[Provider, Request], Answer]:
    """Loads only this provider's SDK, since each takes a second."""
    if provider.name == ANTHROPIC:
        from workers.llm import anthropic_api

        return anthropic_api.send
    if provider.name == OPENAI:
        from workers.llm import openai_api

        return openai_api.send
    if provider.name == CLAUDE_CODE:
        return claude_code.send
    if provider.name == CODEX:
        return codex.send
    raise ValueError(f"There is no client for the provider {provider.name}.")

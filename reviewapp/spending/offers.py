"""The providers as `setup` and the console offer them: what each is, and what a dream would take with it."""

from dataclasses import dataclass, replace

from django.conf import settings
from django.db.models import QuerySet

from memoryapp.core.errors import DreamdeskError
from memoryapp.core.text import count
from memoryapp.models import Source, Store
from reviewapp.installation.config import Config
from reviewapp.spending.choosing import Choice
from reviewapp.spending.estimates import estimate_sources
from reviewapp.spending.prices import dollars
from reviewapp.spending.programs import why_not
from reviewapp.spending.providers import (
    ANTHROPIC,
    BUILTIN,
    CLAUDE_CODE,
    CODEX,
    HANDOFF,
    KEYLESS,
    OPENAI,
    PROGRAMS,
    configured_provider,
    installed_programs,
)

OLLAMA_URL = "http://127.0.0.1:11434/v1"


@dataclass(frozen=True)
class Offer:
    name: str
    about: str
    asks_for: tuple[str, ...] = ()  # fields of `Choice`

    @property
    def lack(self) -> str:
        """Why it cannot be chosen on this machine. Empty if it can."""
        is_missing = self.name in PROGRAMS and self.name not in installed_programs()
        return f"The program {PROGRAMS[self.name]} is not installed, or not on PATH." if is_missing else ""

    def objection(self, store: Store) -> str:
        """Says why it cannot dream for this store. Empty if it can."""
        if self.lack or self.name not in PROGRAMS:
            return self.lack
        return why_not(store, configured_provider(Config(model_provider=self.name)))

    def cost(self, sources: QuerySet[Source], *, again: bool = False) -> str:
        """Says what a dream over these would send and cost. It sends nothing."""
        if self.name == BUILTIN:
            return "Free, and nothing is sent."
        try:
            config = Choice(self.name).applied()
            is_addressed = bool(config.model_base_url) or self.name != OPENAI
            # An estimate needs neither the key nor the address, which are asked for later.
            address = config.model_base_url if is_addressed else OLLAMA_URL
            provider = configured_provider(replace(config, model_api_key="-", model_base_url=address))
        except DreamdeskError as error:
            return str(error)
        estimate = estimate_sources(sources, again=again, provider=provider)
        if not estimate.requests:
            return estimate.warning
        tokens = estimate.input_tokens + estimate.output_tokens
        size = f"About {count(estimate.requests, 'request')} and {round(tokens, 2 - len(str(tokens))):,} tokens"
        if not is_addressed:
            return f"{size}. Free on your own network; elsewhere, at the model's price."
        if provider.is_local and not estimate.cost_usd:
            return f"{size}. Free, since {provider.host} is on your own network."
        if self.name in PROGRAMS and (estimate.requests > config.nightly_requests or tokens > config.nightly_tokens):
            return f"{size} of your agent's allowance, over several nights (nightly_requests, nightly_tokens)."
        price = "of your agent's allowance" if self.name in KEYLESS else f"for {dollars(estimate.cost_usd)}"
        return f"{size} {price}. {estimate.warning}".strip()

    @property
    def is_current(self) -> bool:
        return bool(self.name == settings.CONFIG.model_provider)


API = ("base_url", "api_key", "model")
OFFERS = {
    offer.name: offer
    for offer in (
        Offer(BUILTIN, "No model. It finds plainly stated rules, and misses much of the rest."),
        Offer(CLAUDE_CODE, "Runs your own signed-in Claude Code, with no key. For your own stores only.", ("model",)),
        Offer(CODEX, "Runs your own signed-in Codex, with no key. For your own stores only.", ("model",)),
        Offer(HANDOFF, "Runs nothing. A dream waits until you have an agent or a script answer its prompts."),
        Offer(ANTHROPIC, "Anthropic's API, with your key.", API),
        Offer(OPENAI, "A server with OpenAI's API: Ollama, vLLM, a gateway or OpenAI.", API),
    )
}

"""The operator's model settings, with each provider's defaults filled in. Nothing here talks to a provider."""

import ipaddress
import shutil
from dataclasses import dataclass, field
from enum import StrEnum
from urllib.parse import urlsplit

from django.conf import settings

from memoryapp.core.errors import DreamdeskError
from memoryapp.privacy.typed_text import SUGGESTION
from reviewapp.installation.config import Config
from reviewapp.spending.prices import FREE, Price, listed_price, own_table

BUILTIN, ANTHROPIC, OPENAI = "builtin", "anthropic", "openai"
CLAUDE_CODE, CODEX, HANDOFF = "claude-code", "codex", "handoff"
PROGRAMS = {CLAUDE_CODE: "claude", CODEX: "codex"}  # the providers that run the user's own agent, and its command
KEYLESS = (*PROGRAMS, HANDOFF)
ANTHROPIC_URL = "https://api.anthropic.com"
ANY_MODEL = "default"  # a server that has one model loaded answers to any name
VERBATIM_FORMATS = (SUGGESTION, "memory_import")  # claims already, so no analyzer reads them

BYTES_PER_TOKEN = 3  # low for prose, and about right for code, logs and Chinese
INSTRUCTION_TOKENS = 2_750  # the longest prompt
LARGEST_CHUNK = 120_000  # bytes; a model that is given more overlooks more
LONGEST_REPLY = 32_000  # tokens, thinking included
LONGEST_COMPATIBLE_REPLY = 16_000  # some models behind that API refuse to be offered more
SMALLEST_CONTEXT = 4_096


class ModelRole(StrEnum):
    ANALYZE = "analyze"
    ORGANIZE = "organize"


class NotNow(DreamdeskError):
    """No request was sent, through no fault of what was to be asked."""


class NotSetUp(NotNow):
    """No request can be made until the operator changes a setting."""


@dataclass(frozen=True)
class Provider:
    name: str
    base_url: str
    api_key: str = field(repr=False)
    models: dict[ModelRole, tuple[str, ...]]  # the first choice, then any fallback
    context_tokens: int
    timeout_seconds: float
    workspace: str = ""

    @property
    def host(self) -> str:
        """For messages: the URL itself may hold a password. A provider without one goes by its name."""
        return urlsplit(self.base_url).netloc.rpartition("@")[2] or self.name

    @property
    def is_local(self) -> bool:
        if self.name in KEYLESS:
            return False
        host = urlsplit(self.base_url).hostname or ""
        try:
            return not ipaddress.ip_address(host).is_global
        except ValueError:
            return "." not in host or host.endswith((".localhost", ".local", ".internal", ".lan", ".home.arpa"))

    @property
    def reply_tokens(self) -> int:
        return min(LONGEST_COMPATIBLE_REPLY if self.name == OPENAI else LONGEST_REPLY, self.context_tokens // 4)

    @property
    def room(self) -> int:
        """The bytes that one request can hold beside its instructions and its reply."""
        return (self.context_tokens - self.reply_tokens - INSTRUCTION_TOKENS) * BYTES_PER_TOKEN

    @property
    def chunk_bytes(self) -> int:
        """A transcript's share of the room. The rest is for what the store knows."""
        return min(LARGEST_CHUNK, self.room * 3 // 4)

    def ledger_name(self, model: str) -> str:
        """A program's requests are told apart in the ledger, since they count toward the night's caps."""
        return f"{self.name}/{model}" if self.name in PROGRAMS else model

    def price(self, model: str) -> Price:
        if self.name in KEYLESS:
            return FREE
        if price := listed_price(model) or (FREE if self.is_local else None):
            return price
        raise NotSetUp(
            f'{model} has no price, so the spending caps could not hold. Add ["{model}"] to {own_table()}, with input'
            " and output in dollars for a million tokens (0 if it is free)."
        )


def configured_provider(config: Config | None = None) -> Provider:
    """Returns the provider in force, or that of settings which are not saved yet."""
    config = config or settings.CONFIG
    name, base_url = config.model_provider, config.model_base_url
    if name == BUILTIN:
        raise NotSetUp("No model is configured. Set model_provider, or run `dreamdesk setup`.")
    if 0 < config.model_context_tokens < SMALLEST_CONTEXT:
        raise NotSetUp(f"model_context_tokens must be at least {SMALLEST_CONTEXT}.")
    if name in KEYLESS:
        return _keyless(config)
    if name == OPENAI and not base_url:
        raise NotSetUp("The openai provider needs model_base_url, such as http://127.0.0.1:11434/v1 for Ollama.")
    if not base_url and not config.model_api_key.strip():
        raise NotSetUp(f"The {name} provider needs model_api_key. Set it, or DREAMDESK_MODEL_API_KEY.")
    if not (config.model_api_key.isascii() and config.model_api_key.strip().isprintable()):
        raise NotSetUp("model_api_key holds a character that no key has. Copy the key again.")

    if name == ANTHROPIC:
        analyze = (config.analyze_model or "claude-haiku-5-5", config.analyze_fallback or "claude-haiku-4-5")
        organize = (config.organize_model or "claude-sonnet-5-5", config.organize_fallback or "claude-sonnet-5")
        base_url = anthropic_url(base_url)
    else:
        analyze = (config.analyze_model or config.organize_model or ANY_MODEL, config.analyze_fallback)
        organize = (config.organize_model or analyze[0], config.organize_fallback)
    return Provider(
        name=name,
        base_url=base_url,
        api_key=config.model_api_key.strip(),
        models={ModelRole.ANALYZE: _choices(*analyze), ModelRole.ORGANIZE: _choices(*organize)},
        context_tokens=config.model_context_tokens or (200_000 if name == ANTHROPIC else 32_768),
        timeout_seconds=config.model_timeout_seconds,
        workspace=config.model_workspace_id,
    )


def anthropic_url(base_url: str) -> str:
    """Returns the base URL for Anthropic's SDK. That adds /v1 itself, and people write it anyway."""
    return base_url.rstrip("/").removesuffix("/v1") or ANTHROPIC_URL


def installed_programs() -> dict[str, str]:
    """Returns the path of each provider's program that is on PATH, by the provider's name. It runs none of them."""
    return {name: path for name, command in PROGRAMS.items() if (path := shutil.which(command))}


def _keyless(config: Config) -> Provider:
    name = config.model_provider
    analyze = organize = HANDOFF
    if name in PROGRAMS:
        analyze = config.analyze_model or ("sonnet" if name == CLAUDE_CODE else ANY_MODEL)
        organize = config.organize_model or analyze
    return Provider(
        name=name,
        base_url="",
        api_key="",
        models={ModelRole.ANALYZE: (analyze,), ModelRole.ORGANIZE: (organize,)},
        context_tokens=config.model_context_tokens or 200_000,
        timeout_seconds=config.model_timeout_seconds,
    )


def _choices(first: str, fallback: str) -> tuple[str, ...]:
    return (first,) if fallback in ("", "none", first) else (first, fallback)

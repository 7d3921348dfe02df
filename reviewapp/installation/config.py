"""The operator's settings: `config.toml` in the data folder, overridden by DREAMDESK_* variables."""

import json
import os
import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import time
from decimal import Decimal
from ipaddress import ip_network
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from platformdirs import user_data_path
from tzlocal import get_localzone_name

from memoryapp.core.errors import DreamdeskError

DEFAULT_PORT = 8420
SERVERS = ("database_url", "redis_url")  # the settings that say where an installation's data lies


def data_home() -> Path:
    return Path(os.environ.get("DREAMDESK_HOME") or user_data_path("dreamdesk")).expanduser().resolve()


def time_of_day(text: str) -> time:
    found = re.fullmatch(r"(\d{1,2}):(\d\d)(?::(\d\d))?", text)
    if not found:
        raise ValueError(text)
    return time(int(found[1]), int(found[2]), int(found[3] or 0))


def _local_zone() -> str:
    try:
        return ZoneInfo(get_localzone_name()).key
    except (LookupError, ValueError, TypeError, OSError):
        return "UTC"


def _positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def _dollars(text: str) -> Decimal:
    if not re.fullmatch(r"\d{1,6}(\.\d+)?", text):
        raise ValueError(text)
    return Decimal(text)


def _url(*schemes: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        parts = urlsplit(text)
        if text and (parts.scheme not in schemes or not parts.hostname or parts.port == 0):
            raise ValueError(text)
        return text

    return parse


def _server_url(*schemes: str) -> Callable[[str], str]:
    """Unlike a web address it may name a socket and no host, or several sentinels."""

    def parse(text: str) -> str:
        first = urlsplit(text.partition(";")[0])
        if text and (first.scheme not in schemes or first.port == 0):
            raise ValueError
        if first.scheme in ("redis", "rediss") and not re.fullmatch(r"/?\d*", first.path):
            raise ValueError
        return text

    return parse


def _each(parse: Callable[[str], str]) -> Callable[[str], tuple[str, ...]]:
    """A list in the file; in a variable, a JSON list or one item."""
    # What only looks like a list is refused: as one pattern it would be valid, and redact nothing.
    is_list = re.compile(r"""\["|\[\]|\s*\[\s*(["'].*["'][\s,]*)?\]\s*$""", re.DOTALL).match
    return lambda text: tuple(parse(str(item)) for item in (json.loads(text) if is_list(text) else [text]))


def _at_least(characters: int) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if len(text) < characters:
            raise ValueError
        return text

    return parse


def _one_of(*choices: str) -> Callable[[str], str]:
    return lambda text: choices[choices.index(text)]


@dataclass(frozen=True)
class Config:
    database_url: str = field(default="", repr=False)  # empty for SQLite
    redis_url: str = field(default="", repr=False)  # empty for the embedded broker
    dream_time: time = time(3)
    zone: str = field(default_factory=_local_zone)
    tick_seconds: int = 10
    lease_seconds: int = 45
    worker_threads: int = 2
    model_provider: str = "builtin"
    model_base_url: str = ""
    model_api_key: str = field(default="", repr=False)
    analyze_model: str = ""  # these four are empty for the provider's default
    analyze_fallback: str = ""
    organize_model: str = ""
    organize_fallback: str = ""
    model_timeout_seconds: int = 300
    model_context_tokens: int = 0  # 0 for the provider's default
    dream_cap_usd: Decimal = Decimal(10)
    monthly_cap_usd: Decimal = Decimal(100)
    embedding_model: str = "Xenova/all-MiniLM-L6-v2"
    base_url: str = ""  # where people reach the console, for links in messages
    smtp_url: str = field(default="", repr=False)
    mail_from: str = "dreamdesk@localhost"
    requests_per_minute: int = 600  # for each token
    redact_patterns: tuple[str, ...] = ()
    redact_personal: tuple[str, ...] = ()
    watch_roots: tuple[str, ...] = ()  # under which owners may have folders watched
    webhook_hosts: tuple[str, ...] = ()  # to which owners may have the digest posted
    secret_key: str = field(default="", repr=False)  # empty for the one in the data folder
    trusted_proxies: tuple[str, ...] = ("127.0.0.1",)  # whose word for a client's address is taken
    log_format: str = "text"
    log_level: str = "warning"
    metrics_token: str = field(default="", repr=False)
    oidc_issuer: str = ""
    oidc_client_id: str = ""
    oidc_client_secret: str = field(default="", repr=False)
    oidc_name_claim: str = "email"


# How each setting is read, and what to say when it cannot be.
PARSERS: dict[str, tuple[Callable[[str], Any], str]] = {
    "database_url": (
        _server_url("postgres", "postgresql"),
        "a URL such as postgresql://user:password@host/name, with odd characters %-encoded",
    ),
    "redis_url": (
        _server_url("redis", "rediss", "redis+socket", "sentinel"),
        "a URL such as redis://host:6379/0, with odd characters %-encoded",
    ),
    "dream_time": (time_of_day, "a time such as 03:00"),
    "zone": (lambda text: ZoneInfo(text).key, "a time zone such as Europe/Stockholm"),
    "tick_seconds": (_positive, "a whole number from 1"),
    "lease_seconds": (_positive, "a whole number from 1"),
    "worker_threads": (_positive, "a whole number from 1"),
    "model_provider": (_one_of("builtin", "anthropic", "openai"), "builtin, anthropic or openai"),
    "model_base_url": (_url("http", "https"), "an http or https URL"),
    "model_api_key": (str, "text"),
    **dict.fromkeys(("analyze_model", "analyze_fallback", "organize_model", "organize_fallback"), (str, "a name")),
    "model_timeout_seconds": (_positive, "a whole number from 1"),
    "model_context_tokens": (_positive, "a whole number from 1"),
    "dream_cap_usd": (_dollars, "an amount such as 2.50"),
    "monthly_cap_usd": (_dollars, "an amount such as 100"),
    "embedding_model": (str, "a Hugging Face model's name, a folder, or off"),
    "base_url": (_url("http", "https"), "an http or https URL"),
    "smtp_url": (_url("smtp", "smtp+tls", "smtps"), "a URL such as smtp+tls://user:password@host:587"),
    "mail_from": (str, "an email address"),
    "requests_per_minute": (_positive, "a whole number from 1"),
    "redact_patterns": (_each(lambda text: re.compile(text).pattern), "a list of regular expressions"),
    "redact_personal": (_each(_one_of("email", "phone", "card")), "a list of email, phone and card"),
    "watch_roots": (_each(lambda text: str(Path(text).expanduser().resolve())), "a list of folders"),
    "webhook_hosts": (_each(str.lower), "a list of hosts such as hooks.slack.com"),
    "secret_key": (_at_least(50), "random text of 50 characters or more"),
    "trusted_proxies": (
        _each(lambda text: str(ip_network(text))),
        "a list of addresses or networks such as 10.0.0.0/8",
    ),
    "log_format": (_one_of("text", "json"), "text or json"),
    "log_level": (_one_of("info", "warning", "error"), "info, warning or error"),
    "metrics_token": (_at_least(16), "random text of 16 characters or more"),
    "oidc_issuer": (_url("http", "https"), "the provider's https URL"),
    **dict.fromkeys(("oidc_client_id", "oidc_client_secret", "oidc_name_claim"), (str, "text")),
}


def variable_for(setting: str) -> str:
    return f"DREAMDESK_{setting.upper()}"


def without_servers(written: bytes) -> bytes:
    """Returns a config.toml for another installation, which must not reach into this one's database or broker."""
    import tomlkit

    document = tomlkit.parse(written.decode("utf-8-sig"))
    for name in SERVERS:
        document.pop(name, None)
    return tomlkit.dumps(document).encode()


def load_config(home: Path) -> Config:
    file = home / "config.toml"
    try:
        written = tomllib.loads(file.read_text("utf-8-sig")) if file.is_file() else {}
    except ValueError as error:
        raise DreamdeskError(f"{file} is not valid TOML in UTF-8: {error}.") from None
    if unknown := sorted(written.keys() - PARSERS.keys()):
        raise DreamdeskError(f"{file} has an unknown setting, {unknown[0]}. The settings are {', '.join(PARSERS)}.")
    values = {}
    for name, (parse, expected) in PARSERS.items():
        variable = variable_for(name)
        origin, value = (variable, os.environ[variable]) if os.environ.get(variable) else (file, written.get(name))
        try:
            if value is not None:
                values[name] = parse(json.dumps(value) if isinstance(value, list) else str(value))
        except (LookupError, ValueError, OSError, re.error):
            raise DreamdeskError(f"The setting {name} (from {origin}) must be {expected}.") from None
    if values.get("oidc_issuer") and not values.get("oidc_client_id"):
        raise DreamdeskError("The setting oidc_client_id must be given with oidc_issuer.")
    return Config(**values)

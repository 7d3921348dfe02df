"""The operator's settings: `config.toml` in the data folder, overridden by DREAMDESK_* variables."""

import json
import os
import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from datetime import time
from decimal import Decimal
from ipaddress import ip_network
from pathlib import Path
from typing import Annotated, get_args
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


def _identifier(text: str) -> str:
    if not re.fullmatch(r"[\w-]*", text, re.ASCII):
        raise ValueError(text)
    return text


def _url(*schemes: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        parts = urlsplit(text)
        if text and (parts.scheme not in schemes or not parts.hostname or parts.port == 0):
            raise ValueError(text)
        return text

    return parse


def _server_url(*schemes: str) -> Callable[[str], str]:
    """Returns a parser of a server's URL, which may name a socket and no host."""

    def parse(text: str) -> str:
        first = urlsplit(text.partition(";")[0])
        if text and (first.scheme not in schemes or first.port == 0):
            raise ValueError
        if first.scheme in ("redis", "rediss") and not re.fullmatch(r"/?\d*", first.path):
            raise ValueError
        return text

    return parse


def _list_of(parse: Callable[[str], str]) -> Callable[[str], tuple[str, ...]]:
    """Returns a parser of a list. In a variable, that is a JSON list or one item."""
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


Text = Annotated[str, str, "text"]
Name = Annotated[str, str, "a name"]
Positive = Annotated[int, _positive, "a whole number from 1"]
WebUrl = Annotated[str, _url("http", "https"), "an http or https URL"]
DatabaseUrl = Annotated[
    str,
    _server_url("postgres", "postgresql"),
    "a URL such as postgresql://user:password@host/name, with odd characters %-encoded",
]
RedisUrl = Annotated[
    str,
    _server_url("redis", "rediss", "redis+socket"),
    "a URL such as redis://host:6379/0, with odd characters %-encoded (Sentinel is not supported)",
]
SmtpUrl = Annotated[str, _url("smtp", "smtp+tls", "smtps"), "a URL such as smtp+tls://user:password@host:587"]
Zone = Annotated[str, lambda text: ZoneInfo(text).key, "a time zone such as Europe/Stockholm"]
Provider = Annotated[
    str,
    _one_of("builtin", "claude-code", "codex", "handoff", "anthropic", "openai"),
    "builtin, claude-code, codex, handoff, anthropic or openai",
]
Texts = tuple[str, ...]
Patterns = Annotated[Texts, _list_of(lambda text: re.compile(text).pattern), "a list of regular expressions"]
PersonalKinds = Annotated[Texts, _list_of(_one_of("email", "phone", "card")), "a list of email, phone and card"]
Folders = Annotated[Texts, _list_of(lambda text: str(Path(text).expanduser().resolve())), "a list of folders"]
Hosts = Annotated[Texts, _list_of(str.lower), "a list of hosts such as hooks.slack.com"]
Networks = Annotated[
    Texts, _list_of(lambda text: str(ip_network(text))), "a list of addresses or networks such as 10.0.0.0/8"
]
SecretKey = Annotated[str, _at_least(50), "random text of 50 characters or more"]


@dataclass(frozen=True)
class Config:
    """Each setting is `Annotated` with the function that parses it, and with what it must be, for the error message.

    Pydantic would do the same, but every command and hook would wait for it to load.
    """

    database_url: DatabaseUrl = field(default="", repr=False)  # empty for SQLite
    redis_url: RedisUrl = field(default="", repr=False)  # empty for the embedded broker
    dream_time: Annotated[time, time_of_day, "a time such as 03:00"] = time(3)
    zone: Zone = field(default_factory=_local_zone)
    tick_seconds: Positive = 10
    lease_seconds: Positive = 45
    worker_threads: Positive = 2
    model_provider: Provider = "builtin"
    model_base_url: WebUrl = ""
    model_api_key: Text = field(default="", repr=False)
    model_workspace_id: Annotated[str, _identifier, "an id such as wrkspc_01AB"] = ""
    model_reads: Annotated[str, _one_of("selected", "everything"), "selected or everything"] = "selected"
    analyze_model: Name = ""  # these four are empty for the provider's default
    analyze_fallback: Name = ""
    organize_model: Name = ""
    organize_fallback: Name = ""
    model_timeout_seconds: Positive = 300
    model_context_tokens: Positive = 0  # 0 for the provider's default
    dream_cap_usd: Annotated[Decimal, _dollars, "an amount such as 2.50"] = Decimal(10)
    monthly_cap_usd: Annotated[Decimal, _dollars, "an amount such as 100"] = Decimal(100)
    nightly_requests: Positive = 100  # these two are for the providers that run a program
    nightly_tokens: Positive = 2_000_000
    embedding_model: Annotated[str, str, "multilingual, a Hugging Face name, a folder, or off"] = (
        "Xenova/all-MiniLM-L6-v2"
    )
    base_url: WebUrl = ""  # where people reach the console, for links in messages
    smtp_url: SmtpUrl = field(default="", repr=False)
    mail_from: Annotated[str, str, "an email address"] = "dreamdesk@localhost"
    requests_per_minute: Positive = 600  # for each token
    redact_patterns: Patterns = ()
    redact_personal: PersonalKinds = ()
    watch_roots: Folders = ()  # under which owners may have folders watched
    webhook_hosts: Hosts = ()  # to which owners may have the digest posted
    secret_key: SecretKey = field(default="", repr=False)  # empty for the one in the data folder
    trusted_proxies: Networks = ("127.0.0.1",)  # whose word for a client's address is taken
    log_format: Annotated[str, _one_of("text", "json"), "text or json"] = "text"
    log_level: Annotated[str, _one_of("info", "warning", "error"), "info, warning or error"] = "warning"
    metrics_token: Annotated[str, _at_least(16), "random text of 16 characters or more"] = field(default="", repr=False)
    oidc_issuer: Annotated[str, _url("http", "https"), "the provider's https URL"] = ""
    oidc_client_id: Text = ""
    oidc_client_secret: Text = field(default="", repr=False)
    oidc_name_claim: Text = "email"


PARSERS = {setting.name: get_args(setting.type)[1:] for setting in fields(Config)}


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

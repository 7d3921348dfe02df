"""The database and the broker: embedded by default, or those that DATABASE_URL and REDIS_URL name."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from memoryapp.errors import DreamdeskError

CONNECT_SECONDS = 10


def database(home: Path) -> dict[str, Any]:
    url = _url("DATABASE_URL", ("postgres", "postgresql"), "postgresql://user:password@host/name")
    if not url:
        options = {
            "transaction_mode": "IMMEDIATE",
            "timeout": 60,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON; PRAGMA temp_store=MEMORY",
        }
        return {"ENGINE": "django.db.backends.sqlite3", "NAME": home / "dreamdesk.sqlite3", "OPTIONS": options}
    import dj_database_url

    found: dict[str, Any] = dict(dj_database_url.parse(url, conn_health_checks=True))
    if not found["NAME"]:
        raise DreamdeskError("The setting DATABASE_URL names no database. End it with one, as in …@host/dreamdesk.")
    return found | {"OPTIONS": {"connect_timeout": CONNECT_SECONDS, **found.get("OPTIONS", {})}}


def redis_url() -> str:
    url = _url("REDIS_URL", ("redis", "rediss", "redis+socket", "sentinel"), "redis://host:6379/0")
    if url.startswith(("redis:", "rediss:")) and not re.fullmatch(r"/?\d*", urlsplit(url.partition(";")[0]).path):
        raise DreamdeskError("The setting REDIS_URL must end with a database's number, as in redis://host:6379/0.")
    return url


def _url(name: str, schemes: tuple[str, ...], example: str) -> str:
    """The message never repeats the value, which may hold a password."""
    url = os.environ.get(name, "")
    try:
        is_sound = not url or (urlsplit(url).scheme in schemes and urlsplit(url.partition(";")[0]).port != 0)
    except ValueError:
        is_sound = False
    if not is_sound:
        raise DreamdeskError(f"The setting {name} must be a URL such as {example}, with odd characters %-encoded.")
    return url

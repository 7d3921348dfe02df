"""How the database and the broker are reached: embedded by default, or as `database_url` and `redis_url` say."""

from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from memoryapp.core.errors import DreamdeskError

CONNECT_SECONDS = 10
CHECKED, UNCHECKED = ("required", "CERT_REQUIRED", "optional", "CERT_OPTIONAL"), ("none", "CERT_NONE")
SQLITE_FILE = "dreamdesk.sqlite3"


def database(home: Path, url: str) -> dict[str, Any]:
    if not url:
        options = {
            "transaction_mode": "IMMEDIATE",
            "timeout": 60,
            "cached_statements": 1024,  # one dream and its approval use more than the default 128
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON; PRAGMA temp_store=MEMORY",
        }
        return {"ENGINE": "django.db.backends.sqlite3", "NAME": home / SQLITE_FILE, "OPTIONS": options}
    import dj_database_url

    found: dict[str, Any] = dict(dj_database_url.parse(url, conn_health_checks=True))
    if not found["NAME"]:
        raise DreamdeskError("The setting database_url names no database. End it with one, as in …@host/dreamdesk.")
    return found | {"OPTIONS": {"connect_timeout": CONNECT_SECONDS, **found.get("OPTIONS", {})}}


def broker_url(redis_url: str) -> str:
    """Asks for certificates to be checked, which kombu does not by itself. In the URL, it reaches every connection."""
    return ";".join(_checked(url) if urlsplit(url).scheme == "rediss" else url for url in redis_url.split(";"))


def _checked(url: str) -> str:
    parts = urlsplit(url)
    options = {"ssl_cert_reqs": "required"} | dict(parse_qsl(parts.query))
    if options["ssl_cert_reqs"] not in (*CHECKED, *UNCHECKED):  # kombu would take a typing error for "none"
        raise DreamdeskError("In the setting redis_url, ssl_cert_reqs must be required or none.")
    options.setdefault("ssl_check_hostname", "true" if options["ssl_cert_reqs"] in CHECKED else "false")
    return parts._replace(query=urlencode(options)).geturl()

"""Django's settings for the database: SQLite in the data folder, or the PostgreSQL that `database_url` names."""

from pathlib import Path
from typing import Any

from memoryapp.errors import DreamdeskError

CONNECT_SECONDS = 10
SQLITE_FILE = "dreamdesk.sqlite3"


def database(home: Path, url: str) -> dict[str, Any]:
    if not url:
        options = {
            "transaction_mode": "IMMEDIATE",
            "timeout": 60,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON; PRAGMA temp_store=MEMORY",
        }
        return {"ENGINE": "django.db.backends.sqlite3", "NAME": home / SQLITE_FILE, "OPTIONS": options}
    import dj_database_url

    found: dict[str, Any] = dict(dj_database_url.parse(url, conn_health_checks=True))
    if not found["NAME"]:
        raise DreamdeskError("The setting database_url names no database. End it with one, as in …@host/dreamdesk.")
    return found | {"OPTIONS": {"connect_timeout": CONNECT_SECONDS, **found.get("OPTIONS", {})}}

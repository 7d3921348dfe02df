"""Makes the data folder ready on first use, and starts Django on it."""

import os
import secrets
import shutil
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

import django
from django.db import connection
from filelock import FileLock

from memoryapp.core.errors import DreamdeskError
from reviewapp.installation import database_kind
from reviewapp.installation.config import data_home
from reviewapp.installation.environment import drop_foreign_variables

APPS = ("memoryapp", "reviewapp")


def prepare(*, migrate: bool = True) -> None:
    if not shutil.which("git"):
        raise DreamdeskError("Git is not installed, or not on PATH. Install it and try again.")
    drop_foreign_variables()
    os.umask(0o077)  # transcripts are private, whatever the folder's own mode
    home = data_home()
    if home.is_dir() and {path.name for path in home.iterdir()} <= {"config.toml"}:  # made for us, and still new
        with suppress(PermissionError):
            home.chmod(0o700)
    (home / "locks").mkdir(parents=True, exist_ok=True)
    first_use = FileLock(home / "locks" / "home.lock")
    with first_use:
        database_kind.note_if_new(home)
        _make_secret_key(home / "secret.key")
        os.environ["DJANGO_SETTINGS_MODULE"] = "reviewapp.project.settings"
        django.setup()
        database_kind.require_own_database(home)
        if migrate:
            if _is_behind():
                _migrate()
            database_kind.note_database(home)


def _make_secret_key(file: Path) -> None:
    if not file.is_file() or not file.stat().st_size:
        file.write_text(secrets.token_urlsafe(50))


def _migrate() -> None:
    from django.core.management import call_command

    from memoryapp.db.locks import installation_lock
    from memoryapp.db.schema import create_if_new

    with installation_lock("migrate"):
        create_if_new(APPS)
        call_command("migrate", verbosity=0, skip_checks=True)


def _is_behind() -> bool:
    """Compares names first, since loading the migrations would slow every command."""
    applied = set()
    if "django_migrations" in connection.introspection.table_names():
        with connection.cursor() as cursor:
            cursor.execute("SELECT app, name FROM django_migrations")
            applied = set(cursor.fetchall())
    scripts = ((app, file.name) for app in APPS for file in files(f"{app}.migrations").iterdir())
    ours = {(app, name.removesuffix(".py")) for app, name in scripts if name[0].isdigit()}
    if any(app in APPS for app, _ in applied - ours):
        raise DreamdeskError("The data is from a newer Dreamdesk, and was left untouched. Upgrade first.")
    return bool(ours - applied) or not any(app == "sessions" for app, _ in applied)

"""Which kind of database a data folder belongs to, so that a missing setting cannot start it afresh on SQLite.

An empty database would show no memory, take in sessions that nobody finds, and build the repositories over.
"""

from pathlib import Path

from django.db import connection

from memoryapp.core.errors import DreamdeskError

FILE = "database.kind"
SQLITE = "sqlite"
REMEDY = (
    "Set DREAMDESK_DATABASE_URL, or database_url in its config.toml, to that database; DATABASE_URL is not read. "
    "For a new installation on SQLite, name another DREAMDESK_HOME."
)


def note_if_new(home: Path) -> None:
    """Lets a new folder start on SQLite, even after a first start that failed or was interrupted."""
    if not any((home / name).exists() for name in (FILE, "secret.key", "repositories")):
        (home / FILE).write_text(f"{SQLITE}\n")


def require_own_database(home: Path) -> None:
    """Refuses SQLite for a folder of a PostgreSQL installation. A folder of 0.4 does not say which kind it is."""
    if connection.vendor != SQLITE or _kind(home) == SQLITE:
        return
    has_file = Path(connection.settings_dict["NAME"]).is_file()
    if _kind(home):
        back = f" To go back to the SQLite database that it also holds, delete {home / FILE}." if has_file else ""
        raise DreamdeskError(f"The data folder {home} belongs to a PostgreSQL database. {REMEDY}{back}")
    if not has_file or _is_stray(home):
        raise DreamdeskError(f"The data folder {home} was used with another database, as a rule PostgreSQL. {REMEDY}")
    note_database(home)


def note_database(home: Path) -> None:
    if _kind(home) != connection.vendor:
        (home / FILE).write_text(f"{connection.vendor}\n")


def _kind(home: Path) -> str:
    return (home / FILE).read_text().strip() if (home / FILE).is_file() else ""


def _is_stray(home: Path) -> bool:
    """Tells whether SQLite holds nothing beside another database's repositories, as a hook of 0.4 could leave it."""
    repositories = list(home.glob("repositories/*.git"))
    if not repositories:
        return False
    from memoryapp.wiki.repository import MAIN, Repository

    known = set()
    if "memoryapp_version" in connection.introspection.table_names():
        with connection.cursor() as cursor:  # in plain SQL, since it is not migrated yet
            cursor.execute("SELECT 1 FROM memoryapp_source UNION ALL SELECT 1 FROM memoryapp_version WHERE number > 1")
            if cursor.fetchone():
                return False
            cursor.execute('SELECT "commit" FROM memoryapp_version')
            known = {commit for [commit] in cursor.fetchall()}
    return any(Repository(path).branches().get(MAIN) not in known for path in repositories)

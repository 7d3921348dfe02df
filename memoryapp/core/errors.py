"""Errors that are shown to people. Each message names the cause and, where there is one, the remedy."""

import errno
import traceback
from pathlib import Path

DISK_FULL, DATABASE_AWAY = "The disk is full.", "The database is not available."
BROKER_AWAY = "Redis is not available."
# By SQLite's name for the error, or PostgreSQL's code. The first that the name starts with counts.
OUTAGES = {
    DISK_FULL: ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE", "53100"),
    DATABASE_AWAY: ("SQLITE_BUSY", "SQLITE_IOERR", "SQLITE_CANTOPEN", "08", "25006", "53300", "57P"),
}
REMEDIES = {DISK_FULL: "Free some space where the data lies.", BROKER_AWAY: "Check DREAMDESK_REDIS_URL and its server."}


class DreamdeskError(Exception):
    pass


class NotFound(DreamdeskError):
    """Also raised for what exists but is hidden, so that the two look alike."""


class Forbidden(DreamdeskError):
    pass


class BadFile(DreamdeskError):
    """A file cannot be read. The message gives the place and the cause, and never quotes the content."""


def outage(error: BaseException | None) -> str:
    """Returns the cause, if it is no fault of the work, which will succeed later. Anyone may be told it."""
    if error is None:
        return ""
    if earlier := outage(error.__cause__ or error.__context__):  # cleaning up after one tends to fail too
        return earlier
    if isinstance(error, OSError):
        return DISK_FULL if error.errno in (errno.ENOSPC, errno.EDQUOT) else ""
    library, name = type(error).__module__.partition(".")[0], type(error).__name__
    if library == "redis":
        return BROKER_AWAY if name in ("ConnectionError", "TimeoutError", "BusyLoadingError") else ""
    code = getattr(error, "sqlite_errorname", None) or getattr(error, "sqlstate", None) or ""
    if not code and library == "psycopg":  # no server has answered
        return DATABASE_AWAY if name in ("OperationalError", "ConnectionTimeout") else ""
    return next((cause for cause, codes in OUTAGES.items() if code.startswith(codes)), "")


def describe(error: Exception) -> str:
    """Describes an error in one line. An unexpected one's message may quote a transcript, so only its place is told."""
    name = type(error).__name__
    if isinstance(error, DreamdeskError):
        return str(error)
    if isinstance(error, OSError):
        place = error.filename or "The system"
        return f"{place}: {error.strerror or error}. Check the path, its rights and free space."
    if (away := outage(error)) in REMEDIES:
        return f"{away} {REMEDIES[away]}"
    if name in ("OperationalError", "DatabaseError", "InterfaceError"):  # by name, since this module is free of Django
        cause = str(error).partition("\n")[0].rstrip(".")  # PostgreSQL's further lines may quote a row
        is_postgresql = any(type(link).__module__.startswith("psycopg") for link in (error, error.__cause__))
        where = "DREAMDESK_DATABASE_URL and its server" if is_postgresql else "the data folder's rights and free space"
        return f"The database cannot be used: {cause}. Check {where}."
    if name == "DisallowedHost":
        return "A request named a host that is not this one's. Set base_url, and have the proxy pass Host on."
    if away:
        return away
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"Dreamdesk has a bug ({name} at {Path(frame.filename).name}:{frame.lineno}). Please report it."

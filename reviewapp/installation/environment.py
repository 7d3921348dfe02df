"""Keeps a project's shell, in which commands and hooks run, from steering Dreamdesk."""

import os
import sys
from pathlib import Path

ROOT = os.path.realpath(Path(__file__).parents[2])

# Libraries read these by themselves, and most would outrank Dreamdesk's settings.
FOREIGN_PREFIXES = ("PG", "PSYCOPG_", "CELERY_", "KOMBU_", "DJANGO_", "GIT_")
CELERY_OPTIONS = ("APP", "BROKER_URL", "RESULT_BACKEND", "LOADER", "CONFIG_MODULE")
UVICORN_OPTIONS = ("WEB_CONCURRENCY", "FORWARDED_ALLOW_IPS")


def drop_foreign_variables() -> None:
    """Takes the variables that were set for another program out of this process and its children."""
    for name in list(os.environ):
        if name.startswith(FOREIGN_PREFIXES) or name in (*CELERY_OPTIONS, *UVICORN_OPTIONS):
            del os.environ[name]


def prefer_own_modules() -> None:
    """Moves the working folder and PYTHONPATH to the end of the import path, since a project may have `workers` too."""
    ahead = sys.path[: sys.path.index(str(Path(os.__file__).parent))]
    for folder in ahead:
        if os.path.realpath(folder) != ROOT:
            sys.path.remove(folder)
            sys.path.append(folder)


def python_command() -> list[str]:
    """Returns the command for a Python that heeds neither the working folder nor the PYTHON* variables."""
    needs_path = ROOT in map(os.path.realpath, filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)))
    return [sys.executable, "-P"] if needs_path else [sys.executable, "-E", "-P"]

"""The product's settings, on a temporary home and with nothing of this machine's own."""

import atexit
import gc
import os
import shutil
import tempfile
from pathlib import Path

from tests.support.servers import PostgreSQL

gc.set_threshold(50_000, 20, 20)  # as in a command

FOREIGN = ("ANTHROPIC_", "OPENAI_", "CLAUDE", "CODEX", "DREAMDESK_", "PG", "CELERY_")
for name in [name for name in os.environ if name.startswith(FOREIGN)]:
    del os.environ[name]
os.environ["DREAMDESK_HOME"] = _home = tempfile.mkdtemp(prefix="dreamdesk-tests-")
os.environ["DREAMDESK_EMBEDDING_MODEL"] = "off"  # the `embedder` fixture switches it on
os.environ["DREAMDESK_ZONE"] = "UTC"
os.environ["KF_RULE_CACHE_DIR"] = str(Path(__file__).parents[1] / ".tools" / "rules")  # slow to compile
atexit.register(shutil.rmtree, _home, ignore_errors=True)

if os.environ.get("TEST_DATABASE") == "postgresql":
    if "TEST_SERVER_URL" not in os.environ:  # pytest's own workers inherit it
        _server = PostgreSQL().__enter__()
        atexit.register(_server.__exit__)
        os.environ["TEST_SERVER_URL"] = _server.url
    os.environ["DREAMDESK_DATABASE_URL"] = os.environ["TEST_SERVER_URL"]

from reviewapp.project.settings import *  # noqa: E402, F403

SECRET_KEY = "only for tests"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # for speed
WHITENOISE_AUTOREFRESH = True  # or each test client would first list every static file
if "DREAMDESK_DATABASE_URL" not in os.environ:
    DATABASES["default"]["NAME"] = f"{_home}/test.sqlite3"  # noqa: F405 - apart from a process's on the same home

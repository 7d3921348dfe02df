"""A temporary data folder for a benchmark."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def fresh_home(embedding_model="off"):
    """Starts Django on a temporary data folder, and yields its path. Once a process."""
    with tempfile.TemporaryDirectory(prefix="dreamdesk-benchmark-") as home:
        os.environ["DREAMDESK_HOME"] = home
        os.environ.setdefault("DREAMDESK_EMBEDDING_MODEL", embedding_model)
        from reviewapp.installation.home import prepare

        prepare()
        yield Path(home)

"""The settings that choose a model: writing them to config.toml, and following that file while running."""

import logging
import os
import threading
import tomllib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import NamedTemporaryFile

from django.conf import settings

from memoryapp.core.errors import DreamdeskError, describe
from reviewapp.installation.config import PARSERS, load_config, variable_for

logger = logging.getLogger(__name__)

KEY = "model_api_key"
MODEL_SETTINGS = tuple(name for name in PARSERS if name.startswith(("model_", "analyze_", "organize_")))
# They make sense for one provider only.
PROVIDERS_OWN = tuple(name for name in MODEL_SETTINGS if name not in ("model_provider", "model_timeout_seconds"))

_following = threading.Lock()


def config_file() -> Path:
    return Path(settings.HOME, "config.toml").resolve()  # it may be a link into someone's dotfiles


def file_version(home: Path) -> tuple[int, ...]:
    """Returns what changes whenever config.toml does."""
    try:
        status = (home / "config.toml").stat()
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_ctime_ns


def overridden() -> dict[str, str]:
    """Returns the variable that outranks the file, for each model setting that has one."""
    return {name: variable for name in MODEL_SETTINGS if os.environ.get(variable := variable_for(name))}


def written() -> dict[str, str]:
    """Returns what the file says, whatever overrides it."""
    load_config(settings.HOME)  # a file that is half edited is refused
    return {name: str(value) for name, value in tomllib.loads(_text()).items()}


def is_writable() -> bool:
    file = config_file()
    return os.access(file.parent, os.W_OK) and (os.access(file, os.W_OK) or not file.exists())


def write(values: Mapping[str, str]) -> None:
    """Sets these, and keeps all else. One that is set to nothing becomes a comment, but a key is deleted."""
    import tomlkit

    file, document = config_file(), tomlkit.parse(_text())
    for name, value in values.items():
        if value:
            document[name] = value
        elif name in document:
            line = tomlkit.item("" if name == KEY else document.item(name).unwrap())  # one line, however it was written
            document[name] = line
            line.trivia.indent = "# "
    # The new file is its user's alone from the first byte, whatever the old one's mode.
    with NamedTemporaryFile(dir=file.parent, prefix=f".{file.name}", delete=False) as staged:
        try:
            staged.write(tomlkit.dumps(document).encode())
            staged.flush()
            os.fsync(staged.fileno())
            Path(staged.name).replace(file)
        finally:
            Path(staged.name).unlink(missing_ok=True)


def follow_file() -> None:
    """Takes up the model settings if config.toml has changed. A file with a fault leaves them as they are."""
    with _following:
        version = file_version(settings.HOME)
        if version == settings.CONFIG_VERSION:
            return
        config = settings.CONFIG
        try:
            written = load_config(settings.HOME)
            config = replace(config, **{name: getattr(written, name) for name in MODEL_SETTINGS})
        except (DreamdeskError, OSError) as error:
            logger.warning("The model settings stay as they were. %s", describe(error))
        # Straight into Django's cache. An assignment empties that first, and another thread could refill it stale.
        vars(settings).update(CONFIG=config, CONFIG_VERSION=version)


def _text() -> str:
    return config_file().read_bytes().decode("utf-8-sig") if config_file().is_file() else ""

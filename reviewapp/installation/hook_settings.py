"""Gives hooks and their MCP server the settings that commands get from variables, which an agent may not pass on.

They may hold a password, so they are kept in the data folder, and only while an agent is connected to it.
"""

import json
import os
from pathlib import Path
from tempfile import NamedTemporaryFile

from reviewapp.installation.config import SERVERS, variable_for
from reviewapp.installation.services import SQLITE_FILE

FILE = "hook-settings.json"
SETTINGS = (*SERVERS, "embedding_model", "redact_patterns", "redact_personal")


def remember(home: Path) -> None:
    """Notes this command's variables, once it has opened its database with them."""
    file = home / FILE
    if all(json.loads(path.read_text() or "{}").get("url") for path in home.glob("connections/*/connection.json")):
        file.unlink(missing_ok=True)
        return
    variables = {name: os.environ[name] for name in map(variable_for, SETTINGS) if os.environ.get(name)}
    if not file.is_file() or json.loads(file.read_text()) != variables:
        with NamedTemporaryFile("w", dir=home, prefix=f".{FILE}", delete=False) as staged:
            json.dump(variables, staged)
        Path(staged.name).replace(file)


def adopt(home: Path) -> None:
    """Points this process at that folder's data, wherever the agent's variables point."""
    file = home / FILE
    os.environ["DREAMDESK_HOME"] = str(home)
    if file.is_file() or (home / SQLITE_FILE).is_file():  # otherwise no command has run since the upgrade from 0.4
        for setting in SERVERS:
            os.environ.pop(variable_for(setting), None)
    for name, value in (json.loads(file.read_text()) if file.is_file() else {}).items():
        os.environ.setdefault(name, value)
    os.environ["PATH"] = os.pathsep.join([*os.get_exec_path(), os.defpath])  # for Git

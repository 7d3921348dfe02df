"""Adding Dreamdesk to the settings of Claude Code and Codex, and taking it out. All else in them is kept."""

import json
import os
import re
import shlex
from collections.abc import Callable, Iterator, MutableMapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil
from pathlib import Path
from typing import Any

import tomlkit

from memoryapp.core.errors import DreamdeskError
from reviewapp.agents.connection import MODULE, Connection
from reviewapp.agents.file_edits import Edit, IgnoreEdit, require_untracked

SERVER = "dreamdesk"
END_SECONDS = 3  # the most that Codex allows

Table = MutableMapping[str, Any]


@dataclass(frozen=True)
class SettingsEdit(Edit):
    change: Callable[[Table], None]

    def texts(self) -> tuple[str, str]:
        """Returns the text before and after, with JSON in one layout so that only the change shows."""
        try:
            text = self.path.read_bytes().decode("utf-8-sig") if self.path.exists() else ""
            settings: Any = tomlkit.parse(text) if self.path.suffix == ".toml" else json.loads(text.strip() or "{}")
            before = self._written(settings, text)
            self.change(settings)
        except (ValueError, TypeError, AttributeError, tomlkit.exceptions.TOMLKitError) as error:
            cause = error if isinstance(error, ValueError) else "a setting has an unexpected type"
            raise DreamdeskError(f"{self.path} cannot be read ({cause}). Nothing was changed; mend it first.") from None
        return before, self._written(settings, text)

    def _written(self, settings: Table, original: str) -> str:
        if self.path.suffix == ".toml":
            text = tomlkit.dumps(settings)
            return text.rstrip() + ("\r\n" if "\r\n" in text else "\n") if text.strip() else ""
        indent = re.search(r"\n([ \t]+)\S", original)
        text = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False)
        text = text.encode(errors="backslashreplace").decode()  # half of an emoji, as JavaScript cuts them
        return text + "\n" * (original.endswith("\n") or not original) if settings else ""


def edits_for(connection: Connection, events: Sequence[str]) -> list[Edit]:
    """Returns the edits that set up these of mcp, start and end. With no events, they take Dreamdesk out."""
    program, *arguments = connection.command("mcp")
    server: Table | None = {"command": program, "args": arguments} if "mcp" in events else None
    only_in = connection.only_in
    keys: tuple[str, ...]
    if connection.tool == "codex":
        folder = Path(only_in, ".codex") if only_in else Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
        servers, hooks, keys = folder / "config.toml", folder / "hooks.json", ("mcp_servers",)
        server = server and {**server, "env_vars": ["DREAMDESK_INCOGNITO"]}  # Codex passes on only those named
    else:
        moved = os.environ.get("CLAUDE_CONFIG_DIR")
        servers = Path(moved or Path.home(), ".claude.json")
        own = Path(moved or Path.home() / ".claude", "settings.json")
        # For one project, both go where they are this user's alone, and not into files that the team shares.
        hooks = Path(only_in, ".claude", "settings.local.json") if only_in else own
        keys = ("projects", only_in, "mcpServers") if only_in else ("mcpServers",)
        server = server and {"type": "stdio", **server}
    edits: list[Edit] = [
        SettingsEdit(servers, partial(_set_server, keys, server)),
        SettingsEdit(hooks, partial(_set_hooks, connection, events)),
    ]
    if not only_in:
        return edits
    # They will name this machine's paths, which are of no use to the team and none of its business.
    private = [path for path in (servers, hooks) if path.parent == hooks.parent] if events else []
    for path in private:
        require_untracked(path, Path(only_in))
    ignoring = IgnoreEdit(hooks.with_name(".gitignore"), tuple(path.name for path in private))
    return [ignoring, *edits] if events else [*edits, ignoring]


def _set_server(keys: Sequence[str], server: Table | None, settings: Table) -> None:
    there = _reach(settings, keys).get(SERVER)
    if there is not None and MODULE not in there.get("args", ()):
        if server:
            raise DreamdeskError(f"An MCP server named {SERVER} was added by hand. Remove or rename it first.")
    elif server:
        _reach(settings, keys, create=True).setdefault(SERVER, {})
        _reach(settings, (*keys, SERVER)).update(server)
    elif there is not None:
        _drop(settings, (*keys, SERVER))


def _set_hooks(connection: Connection, events: Sequence[str], settings: Table) -> None:
    for event, name in (("start", "SessionStart"), ("end", "SessionEnd")):
        there = _reach(settings, ["hooks"]).get(name, [])
        groups = list(_others(there))
        if event in events:
            timeout = ceil(connection.wait) + 2 if event == "start" else END_SECONDS
            hook = {"type": "command", "command": shlex.join(connection.command(event)), "timeout": timeout}
            # A resumed session has its note already.
            ours = {"matcher": "startup|clear|compact", "hooks": [hook]} if event == "start" else {"hooks": [hook]}
            groups = there if ours in there and len(there) == len(groups) + 1 else [*groups, ours]
        if groups:
            _reach(settings, ["hooks"], create=True)[name] = groups
        elif there:
            _drop(settings, ["hooks", name])


def _others(groups: list[Table]) -> Iterator[Table]:
    for group in groups:
        hooks = [hook for hook in group.get("hooks", []) if MODULE not in hook.get("command", "")]
        if hooks == group.get("hooks", []):
            yield group
        elif hooks:
            yield {**group, "hooks": hooks}


def _reach(table: Table, keys: Sequence[str], *, create: bool = False) -> Table:
    for key in keys:
        if create and key not in table:
            table[key] = tomlkit.table(is_super_table=True) if isinstance(table, tomlkit.TOMLDocument) else {}
        table = table.get(key, {})
    return table


def _drop(table: Table, keys: Sequence[str]) -> None:
    """Deletes a key, and each table around it that is then empty."""
    if len(keys) > 1:
        _drop(table[keys[0]], keys[1:])
    if len(keys) == 1 or (keys[0] in table and not table[keys[0]]):
        del table[keys[0]]

"""Walking a folder for files to hand in. Links are followed, and each folder is entered once."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from django.conf import settings

# Hidden names are otherwise read: .claude, .specstory and .aider.chat.history.md hold transcripts.
NEVER_WALKED = {".git", ".hg", ".svn", ".venv", "node_modules", "site-packages", "__pycache__", "__MACOSX"}


class Passed(NamedTuple):
    """What the walk did not enter or yield, and why."""

    path: Path
    reason: str | OSError


def walk(top: Path, is_open: Callable[[Path], bool] | None = None) -> Iterator[Path | Passed]:
    """Yields a folder's files before its subfolders', and so a session before its subagents. Linked folders come last.

    `is_open` says where a link may lead, if it is confined.
    """
    starts, entered = deque([top]), set[Path]()
    while starts:
        start = starts.popleft()
        if start is not top and (refusal := _refusal(start, top, is_open)):
            yield Passed(start, refusal)
            continue
        errors: list[OSError] = []
        for parent, folders, names in os.walk(start, onerror=errors.append):
            real = Path(os.path.realpath(parent))
            if real in entered or (real == settings.HOME and entered):
                folders.clear()
                continue
            entered.add(real)
            folders[:] = sorted(set(folders) - NEVER_WALKED)
            starts.extend(Path(parent, name) for name in folders if Path(parent, name).is_symlink())
            for path in (Path(parent, name) for name in sorted(names)):
                if (is_open or os.path.islink(path)) and (refusal := _refusal(path, top, is_open)):  # noqa: PTH114
                    yield Passed(path, refusal)
                elif os.path.exists(path) and not os.path.isfile(path):  # noqa: PTH110, PTH113
                    yield Passed(path, "a pipe, a socket or a device, not a file")
                else:
                    yield path
        yield from (Passed(Path(error.filename), error) for error in errors)


def _refusal(link: Path, top: Path, is_open: Callable[[Path], bool] | None) -> str:
    """Says why a link is not followed. Empty if it is."""
    target, around = Path(os.path.realpath(link)), (top, link.parent)
    if is_open and not is_open(link):
        return "a link that leads outside the operator's watch_roots"
    if target.is_relative_to(settings.HOME):
        return "a link into Dreamdesk's own data folder"
    if any(Path(os.path.realpath(folder)).is_relative_to(target) for folder in around):
        return "a link back to a folder that it lies in"
    return ""

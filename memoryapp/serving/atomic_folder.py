"""Putting a set of read-only files in a folder's place, so that a reader sees the old ones or the new."""

import ctypes
import os
import shutil
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

AT_FDCWD, EXCHANGE = -100, 2  # Linux's RENAME_EXCHANGE, and macOS's RENAME_SWAP too


def survey(folder: Path, is_ours: Callable[[str, str], bool]) -> tuple[dict[str, str], list[str]]:
    """Returns our files with their text, and the names of all else."""
    ours, foreign = {}, []
    for parent, folders, names in os.walk(folder):
        for path in (Path(parent, name) for name in (*folders, *names)):
            name = path.relative_to(folder).as_posix()
            is_page = path.suffix == ".md" and path.is_file() and not path.is_symlink()
            if is_page and is_ours(name, text := path.read_bytes().decode(errors="replace")):
                ours[name] = text
            elif path.is_symlink() or not path.is_dir() or not any(path.iterdir()):
                foreign.append(name)
    return ours, sorted(foreign)


def siblings_of(folder: Path) -> list[Path]:
    """Returns where a swap stages the new files, and where it puts the old ones."""
    return [folder.parent / f".{folder.name}.dreamdesk-{step}" for step in ("new", "old")]


def swap_in(folder: Path, files: dict[str, str]) -> None:
    staging, retired = siblings_of(folder)
    try:
        for leftover in (staging, retired):
            shutil.rmtree(leftover, ignore_errors=True)
        staging.mkdir(parents=True)
        for name, text in files.items():
            _write(staging, name, text)
        if not folder.exists():
            staging.rename(folder)
            return
        shutil.copymode(folder, staging)  # the top folder alone decides who may read
        if not _exchange(staging, folder):
            folder.rename(retired)
            staging.rename(folder)
    finally:
        for leftover in (staging, retired):
            shutil.rmtree(leftover, ignore_errors=True)


def update_in_place(folder: Path, files: dict[str, str], ours: dict[str, str], foreign: Collection[str]) -> None:
    """Rewrites a folder file by file. What is foreign stays, and nothing is written through a foreign link."""
    for name, text in ours.items():
        if files.get(name) != text:
            (folder / name).unlink()
            with suppress(OSError):
                for parent in Path(name).parents[:-1]:
                    (folder / parent).rmdir()
    for name, text in files.items():
        is_taken = any(path.as_posix() in foreign for path in (Path(name), *Path(name).parents))
        if ours.get(name) != text and not is_taken:
            _write(folder, name, text)


def _write(folder: Path, name: str, text: str) -> None:
    for parent in reversed(Path(name).parents[:-1]):
        if not (folder / parent).is_dir():
            (folder / parent).mkdir()
            (folder / parent).chmod(0o755)
    (folder / name).write_bytes(text.encode())
    (folder / name).chmod(0o444)


def _exchange(one: Path, other: Path) -> bool:
    """Swaps two folders in one step, and returns whether the system and the disk could."""
    system = ctypes.CDLL(None)
    if hasattr(system, "renameat2"):
        return bool(system.renameat2(AT_FDCWD, bytes(one), AT_FDCWD, bytes(other), EXCHANGE) == 0)
    return hasattr(system, "renamex_np") and system.renamex_np(bytes(one), bytes(other), EXCHANGE) == 0

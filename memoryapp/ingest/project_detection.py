"""Finds the project that a source belongs to, so that one repository's habits are not served in another."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from memoryapp.core.transcripts import Role, Transcript

HOME = re.compile(r"(/mnt/[a-z]|/?[a-z]:|/var)?/(users|home)/[^/]+|/root|~|/?[a-z]:|/mnt/[a-z]", re.I)
TEMPORARY = re.compile(r"(/private)?(/var)?/(tmp|folders)(/|$)|.*/(appdata/local|windows)/temp(/|$)", re.I)
SYSTEM = re.compile(r"/(bin|dev|etc|proc|sys|usr/(?!src/)|var/log|mnt/session)(/|$|(?<=/))")
# Folders that hold projects, or anything at all, and are none themselves.
CONTAINERS = frozenset(
    """code data desktop dev development docs documents downloads git github go home inbox mnt notes onedrive opt
    projects repo repos repositories sandbox source src srv temp testbed tmp transcripts users usr var volumes work
    workspace workspaces www""".split()  # noqa: SIM905
)
SUBFOLDERS = {"apps", "backend", "crates", "docs", "frontend", "lib", "packages", "scripts", "src", "test", "tests"}
# Tools that keep the worktrees of every repository in one place, named after the repository.
POOLED_WORKTREE = re.compile(
    r".*/(\.codex/worktrees/[^/]+|\.cursor/worktrees|\.claude-worktrees|conductor/workspaces)/[^/]+"
)
WORKTREE = re.compile(r"(.+?)(?:/\.claude/worktrees|/\.?worktrees|/\.trees|[.-]worktrees)/(?!\.claude/)")
ABSOLUTE = r"((?:[A-Za-z]:)?(?:/[\w.@+-]+){1,30}?)"
SHOWN_FOLDER = re.compile(
    rf"""\bcd ["']?{ABSOLUTE}/?(?![\w./@+-])|(?<![\w.:/~-]){ABSOLUTE}/"""
    r"(?:\.git|\.github|\.specstory|\.venv|src|tests?|README\.md|Makefile|package\.json|pyproject\.toml|go\.mod)\b"
)
REMOTE_URL = re.compile(r"\w[\w+]*://(?:[^/]*@)?([^/:@]*)(?::[^/@]*)?(/.*)?")
SCP_LIKE = re.compile(r"(?:[^/]*@)?([^/:@]{2,}):(.*)")  # one letter is a drive
# The host that a service keeps for SSH, and the ending of an SSH alias such as github.com-work.
HOST_EXTRAS = re.compile(r"^(ssh|altssh|www)\.(?=.*\.)|(?<=\.com|\.org)[-_][^.]*$")
FORMATS_THAT_SHOW_PATHS = {"aider", "anthropic-messages", "cookbook", "openai-chat", "specstory"}
FILED_IN_PROJECTS = ("aider", "specstory", "document")  # formats whose own path tells something


@dataclass(frozen=True)
class Project:
    name: str = ""  # empty for none
    root: str = ""  # the repository's folder, where it is known to be one
    remote: str = field(default="", compare=False)  # as `remote_in` spells it; one tool shows it and another does not

    @property
    def reference(self) -> str:
        """What to call it before a store that cannot see this disk, and may know another project by its name."""
        return f"git://{self.remote}" if self.remote else self.name


def find_project(transcript: Transcript, path: Path | None, known_roots: Mapping[str, str]) -> Project:
    """Finds the project of a transcript that lies at `path`. `known_roots` maps roots seen before to their projects."""
    if transcript.project:
        return Project(transcript.project)
    path = path.resolve() if path and transcript.format in FILED_IN_PROJECTS else None
    lies_in = path.parent.as_posix() if path else ""
    home = _own_place(transcript, path)
    folder = home or _normal(transcript.folder) or _shown_folder(transcript)
    remote = remote_in(transcript.repository_url)
    project = _from_folder(folder, _name_of(remote), transcript.in_repository, known_roots)
    project = replace(project, remote=remote or project.remote)
    if not project.name and transcript.format in FILED_IN_PROJECTS:
        project = _on_disk(lies_in, known_roots) or project
    if not project.name and transcript.format == "document":
        project = _from_title(transcript.title, lies_in, known_roots)
    return project


def remote_in(url: str) -> str:
    """Spells a remote one way, such as `github.com/acme/api`, whatever its protocol, and without user or token."""
    address = re.sub(r"[?#].*", "", url[:1000].strip().replace("\\", "/"))
    match = REMOTE_URL.fullmatch(address) or SCP_LIKE.fullmatch(address)
    host, path = (match[1].lower(), match[2] or "") if match else ("", address)
    parts = [part for part in path.rstrip("/").removesuffix(".git").split("/") if part not in ("", ".", "..", "_git")]
    if len(parts) > 2 and parts[0] in ("scm", "v3"):  # Bitbucket's and Azure's, for one protocol only
        del parts[0]
    return "/".join(filter(None, [HOST_EXTRAS.sub("", host), *parts])) if parts else ""


def remote_at(root: str) -> str:
    """Returns the remote of the repository at `root`, if that is on this disk."""
    found = _on_disk(root, {})
    return found.remote if found and found.root == root else ""


def _own_place(transcript: Transcript, path: Path | None) -> str:
    """Returns the project folder that a file of Aider or SpecStory still lies in, since they write into it."""
    place = path.as_posix() if path and transcript.format in ("aider", "specstory") else ""
    match = re.match(r"(.+)/(\.specstory/|\.aider[^/]*$)", place)
    return match[1] if match and _can_be_project(match[1], is_repository=True) else ""


def _from_folder(folder: str, remote: str, in_repository: bool, known_roots: Mapping[str, str]) -> Project:
    """Finds a folder's project. `remote` is the last part of the remote's address, if the transcript shows one."""
    found = _on_disk(folder, known_roots)
    folder, is_worktree = _main_folder(folder)
    if found := found or _on_disk(folder, known_roots):
        return found if found.root in known_roots else replace(found, name=remote or found.name)
    enclosing = _enclosing(folder)
    # The folder that bears the remote's name is the root, also where it lies inside another repository.
    root = next((place for place in enclosing if remote and _name_of(place).lower() == remote.lower()), "")
    for place in [root] if root else reversed(enclosing):
        if place in known_roots:
            return Project(known_roots[place], place)
    is_repository = bool(in_repository or remote or is_worktree)
    root = root or _above_subfolder(folder)
    if not _can_be_project(root, is_repository=is_repository):
        return Project(remote)
    return Project(remote or _name_of(root), root if is_repository else "")


def _main_folder(folder: str) -> tuple[str, bool]:
    if match := POOLED_WORKTREE.match(folder):
        return match[0], True
    if (match := WORKTREE.match(folder)) and _can_be_project(match[1], is_repository=True):
        return match[1], True
    return folder, False


def _above_subfolder(folder: str) -> str:
    """Guesses a repository's root from the usual names of its subfolders, where there is no disk to look at."""
    for place in reversed(_enclosing(folder)):
        parent = place.rpartition("/")[0]
        if _name_of(place).lower() in SUBFOLDERS and _can_be_project(parent, is_repository=False):
            return parent
    return folder


def _on_disk(folder: str, known_roots: Mapping[str, str]) -> Project | None:
    try:
        if not (folder.startswith("/") and Path(folder).is_dir()):
            return None
        for place in _enclosing(folder):
            git = Path(place, ".git")
            if git.exists() and not HOME.fullmatch(place) and Path(place) != Path.home():
                # A linked worktree's .git is a file that points into the main one.
                link = re.match(r"gitdir: (.+)/worktrees/[^/]+$", _small_file(git).strip())
                git = Path(place, link[1]).resolve() if link else git
                root = (git.parent if git.name.startswith(".") else git).as_posix()
                origin = re.search(r'\[remote "origin"\][^\[]*?\burl *= *(\S+)', _small_file(git / "config"))
                remote = remote_in(origin[1]) if origin else ""
                return Project(known_roots.get(root) or _name_of(remote or root.removesuffix(".git")), root, remote)
    except (OSError, ValueError, RuntimeError):  # the folder's name comes from a file, and may be anything
        pass
    return None


def _small_file(path: Path) -> str:
    return path.read_text("utf-8", "replace") if path.is_file() and path.stat().st_size < 1_000_000 else ""


def _shown_folder(transcript: Transcript) -> str:
    """Returns the folder that commands enter most, or that holds what a repository's root holds."""
    if transcript.format not in FORMATS_THAT_SHOW_PATHS:
        return ""
    calls = (turn.text[:2000].replace("\\", "/") for turn in transcript.turns if turn.role is Role.TOOL_CALL)
    shown = (_normal(match[1] or match[2]) for text in calls for match in SHOWN_FOLDER.finditer(text))
    votes = Counter(folder for folder in shown if _can_be_project(folder, is_repository=False))
    if not votes:
        return ""
    return [place for place in _enclosing(max(votes, key=votes.__getitem__)) if place in votes][-1]


def _from_title(title: str, lies_in: str, known_roots: Mapping[str, str]) -> Project:
    """Notes belong to the project that their heading names: the folder they are filed in, or one the store knows."""
    words = set(re.findall(r"\w+(?:[.-]\w+)*", title))
    folder = _name_of(lies_in)
    if folder in words and _can_be_project(lies_in, is_repository=True):
        return Project(folder)
    named = words & set(known_roots.values())
    return Project(named.pop() if len(named) == 1 else "")


def _can_be_project(folder: str, *, is_repository: bool) -> bool:
    name = _name_of(folder).lower()
    if not name or name.startswith(".") or name in CONTAINERS or HOME.fullmatch(folder) or SYSTEM.match(folder):
        return False
    return is_repository or not TEMPORARY.match(folder)


def _normal(folder: str) -> str:
    """Spells a folder one way, whichever system and tool wrote it."""
    folder = folder[:1000].replace("\\", "/").removeprefix("//?/")
    folder = re.sub(r"^/?([a-zA-Z]):", lambda match: match[1].upper() + ":", folder)
    return PurePosixPath(folder).as_posix() if folder else ""


def _enclosing(folder: str) -> list[str]:
    """Returns the folder and those around it, from the innermost."""
    path = PurePosixPath(folder)
    return [place.as_posix() for place in (path, *path.parents) if place.name]


def _name_of(folder: str) -> str:
    return folder.rpartition("/")[2]

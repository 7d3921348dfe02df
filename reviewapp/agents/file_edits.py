"""Changes to the user's own files, which are shown before they are made."""

import difflib
import re
import shutil
import subprocess
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from memoryapp.core.errors import DreamdeskError

BEGIN, END = "# Dreamdesk: these name paths on this machine", "# End of Dreamdesk's lines"
OUR_LINES = re.compile(rf"^{BEGIN}\r?\n.*?^{END}\r?\n?", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Edit(ABC):
    path: Path

    @abstractmethod
    def texts(self) -> tuple[str, str]:
        """Returns the text before and after; empty for no file."""

    def diff(self) -> list[str]:
        """Returns the changed lines alone, since other servers' keys may stand beside them."""
        before, after = (text.splitlines() for text in self.texts())
        # A neighbour's line that only gains or loses a comma is not ours.
        old, new = ([line.rstrip(",") for line in lines] for lines in (before, after))
        shown = []
        for tag, start, end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
            if tag != "equal":
                shown += [f"-{line}" for line in before[start:end]] + [f"+{line}" for line in after[new_start:new_end]]
        return shown

    def apply(self) -> None:
        """Writes the change into the file as it is now, since a running agent may have written it meanwhile."""
        before, after = self.texts()
        path = self.path.resolve()  # it may be a link into someone's dotfiles
        if before == after:
            return
        if not after and not self.path.is_symlink():
            path.unlink()
            if path.parent.name in (".claude", ".codex") and not any(path.parent.iterdir()):
                path.parent.rmdir()
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        staged = path.with_name(f".{path.name}.dreamdesk-new")
        staged.write_bytes((after or ("{}\n" if self.path.suffix == ".json" else "")).encode())
        if path.exists():
            shutil.copymode(path, staged)
        staged.replace(path)


@dataclass(frozen=True)
class IgnoreEdit(Edit):
    """Keeps files out of Git by the .gitignore beside them, which also holds in a repository that is made later."""

    names: tuple[str, ...]

    def texts(self) -> tuple[str, str]:
        try:
            before = self.path.read_bytes().decode() if self.path.exists() else ""
        except UnicodeError:
            raise DreamdeskError(f"{self.path} is not in UTF-8. Nothing was changed; mend it first.") from None
        theirs = OUR_LINES.sub("", before)
        if not self.names:
            return before, theirs
        names = self.names if theirs else (*self.names, self.path.name)
        ours = "".join(f"{line}\n" for line in (BEGIN, *(f"/{name}" for name in names), END))
        return before, theirs + ("\n" if theirs and not theirs.endswith("\n") else "") + ours


def require_untracked(path: Path, project: Path) -> None:
    """Refuses a file that the project's repository tracks, since no .gitignore keeps a change to it out."""
    listing = ["git", "-C", str(project), "--literal-pathspecs", "ls-files", "--", str(path.resolve())]
    if subprocess.run(listing, capture_output=True).stdout:
        raise DreamdeskError(
            f"Git tracks {path}, so this machine's paths would be committed with it. Nothing was changed. "
            "Connect without --folder, or take the file out of Git with `git rm --cached`."
        )

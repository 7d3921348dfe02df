"""Installing the skill by which Claude Code or Codex answers a dream's requests, and taking it out."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from memoryapp.core.errors import DreamdeskError
from reviewapp.agents.connection import Connection
from reviewapp.agents.file_edits import Edit, require_untracked
from reviewapp.installation.environment import python_command

OURS = "Written by `dreamdesk connect`, which replaces and removes it."
# Codex does not read the front matter's `disable-model-invocation`.
ONLY_WHEN_ASKED = f"# {OURS}\npolicy:\n  allow_implicit_invocation: false\n"
IGNORE_ALL = f"# {OURS}\n*\n"


@dataclass(frozen=True)
class SkillEdit(Edit):
    text: str  # empty to remove it
    root: Path  # the folders below this go once they are empty

    def texts(self) -> tuple[str, str]:
        before = self.path.read_bytes().decode(errors="replace") if self.path.is_file() else ""
        if OURS in before or not before:
            return before, self.text
        if self.text:
            raise DreamdeskError(f"{self.path} is not Dreamdesk's. Nothing was changed; rename that skill first.")
        return before, before

    def apply(self) -> None:
        before, after = self.texts()
        super().apply()
        for folder in self.path.parents if before and not after else ():
            if folder == self.root or folder.is_symlink() or any(folder.iterdir()):
                break
            folder.rmdir()


def skill_edits(connection: Connection, *, is_wanted: bool) -> list[Edit]:
    """Returns the edits that install the skill, or else those that take it out."""
    root = Path(connection.only_in or Path.home())
    folder = root / (".agents" if connection.tool == "codex" else ".claude") / "skills" / "dream"
    moved = os.environ.get("CLAUDE_CONFIG_DIR")
    if moved and connection.tool != "codex" and not connection.only_in:
        root, folder = Path(moved), Path(moved, "skills", "dream")
    files = {"SKILL.md": _skill(connection)}
    if connection.tool == "codex":
        files["agents/openai.yaml"] = ONLY_WHEN_ASKED
    if connection.only_in:  # it names this machine's paths
        files[".gitignore"] = IGNORE_ALL
        if is_wanted:
            require_untracked(folder, root)
    return [SkillEdit(folder / name, text if is_wanted else "", root) for name, text in files.items()]


def _skill(connection: Connection) -> str:
    variables = [f"DREAMDESK_HOME={connection.folder.parents[1]}", "DREAMDESK_MODEL_PROVIDER=handoff"]
    command = shlex.join(["env", *variables, *python_command(), "-m", "reviewapp.project"])
    template = Path(__file__).with_suffix(".md").read_text("utf-8")
    return template.format(ours=OURS, command=command, store=shlex.quote(connection.store))

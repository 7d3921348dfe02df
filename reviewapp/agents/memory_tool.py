"""A backend for the memory tool of Anthropic's SDK. The model reads approved pages; what it writes is suggested."""

import os
from collections.abc import Callable

from anthropic.lib.tools import ToolError
from anthropic.tools.memory import BetaAbstractMemoryTool
from anthropic.types import beta

from memoryapp.core.errors import DreamdeskError
from memoryapp.core.transcripts import MEMORY_MARKER
from memoryapp.readers.echoes import WIKI_LINE
from memoryapp.readers.formats import memory_folder
from memoryapp.wiki.render import SKILL_PARTS
from reviewapp.agents.contract import HEADING, Memory
from reviewapp.agents.remote import RemoteMemory

ROOT = "/memories"
MOST_CLAIMS = 20  # in one write
MOST_PAGES = 300


class DreamdeskMemoryTool(BetaAbstractMemoryTool):
    """Talks to a running Dreamdesk. `url` and `token` default to DREAMDESK_URL and DREAMDESK_TOKEN."""

    def __init__(
        self,
        url: str = "",
        token: str = "",
        *,
        store: str = "default",
        project: str = "",
        cache_control: beta.BetaCacheControlEphemeralParam | None = None,
    ) -> None:
        super().__init__(cache_control=cache_control)
        url, token = url or os.environ.get("DREAMDESK_URL", ""), token or os.environ.get("DREAMDESK_TOKEN", "")
        if not (url and token):
            raise DreamdeskError("Give `url` and `token`, or set DREAMDESK_URL and DREAMDESK_TOKEN.")
        self.memory: Memory = RemoteMemory(url, token, store)
        self.project = project

    def view(self, command: beta.BetaMemoryTool20250818ViewCommand) -> str:
        return _answer(lambda: self._view(_inside(command.path), command.view_range))

    def create(self, command: beta.BetaMemoryTool20250818CreateCommand) -> str:
        return _answer(lambda: self._suggest(command.path, command.file_text))

    def insert(self, command: beta.BetaMemoryTool20250818InsertCommand) -> str:
        return _answer(lambda: self._suggest(command.path, command.insert_text))

    def str_replace(self, command: beta.BetaMemoryTool20250818StrReplaceCommand) -> str:
        return _answer(lambda: self._replace(command.path, command.old_str, command.new_str or ""))

    def delete(self, command: beta.BetaMemoryTool20250818DeleteCommand) -> str:
        raise ToolError("Only people delete pages. To dispute a line, replace it with nothing, or with what is true.")

    def rename(self, command: beta.BetaMemoryTool20250818RenameCommand) -> str:
        raise ToolError("Pages are named when memory is reviewed, and cannot be renamed here.")

    def _view(self, path: str, view_range: list[int] | None) -> str:
        if not path.endswith(".md"):
            pages = self.memory.list_pages(path and f"{path}/", project=self.project)
            if pages or not path:
                pages.sort(key=lambda page: page["path"].startswith("sessions/"))
                lines = [f"{ROOT}/{page['path']}\t{page['description']}" for page in pages[:MOST_PAGES]]
                more = [f"And {len(pages) - len(lines)} more: view a subfolder."] if len(pages) > len(lines) else []
                return "\n".join([HEADING, *(lines or ["Nothing is approved yet."]), *more])
        lines = self.memory.read_page(path, project=self.project)["text"].splitlines()
        first, last = view_range if view_range and len(view_range) == 2 else (1, -1)
        numbered = list(enumerate(lines, 1))[max(first, 1) - 1 : None if last == -1 else last]
        return "\n".join([HEADING, *(f"{number:>6}\t{line}" for number, line in numbered)])

    def _replace(self, path: str, old: str, new: str) -> str:
        """Suggests the changed lines whole, since a replaced word or flag would say nothing alone."""
        page = self._text(path)
        if not old or old not in page:
            return self._suggest(path, new)
        if page.count(old) > 1:
            raise ToolError("old_str occurs more than once on that page. Give more of the line.")
        after = page.replace(old, new)
        if set(after.split("\n")) - {"", "-", "- "} - set(page.split("\n")):
            return self._suggest(path, after)
        found = self.memory.grep(_bare(old.strip().split("\n")[0])[:400] or old, under=_inside(path))["items"]
        disputed = [entry["id"] for entry in found if entry["text"] in old]
        if not disputed:
            raise ToolError("To dispute an entry, replace its whole line with nothing.")
        for entry in disputed:
            self.memory.feedback(entry, "wrong")
        return "It is reported as wrong, and stays until a reviewer agrees."

    def _suggest(self, path: str, text: str) -> str:
        known = set(self._text(path).split("\n"))
        # Headings stay, to give each claim its subject. Those of a skill's parts name none.
        lines = (line for line in text.split("\n") if line not in known or not line.strip() or line.startswith("#"))
        lines = (line for line in lines if line.removeprefix("## ") not in SKILL_PARTS)
        written = "\n".join(_bare(line, marks="") for line in lines if MEMORY_MARKER not in line)
        page = memory_folder.read(written, path)
        if page.incognito:
            return "It is marked #incognito, so nothing was kept."
        if not page.turns:
            raise ToolError("There is nothing new in that. Write each claim as a sentence that stands on its own.")
        if len(page.turns) > MOST_CLAIMS:
            raise ToolError(f"That is {len(page.turns)} claims. Write at most {MOST_CLAIMS}, and only what will last.")
        for turn in page.turns:
            self.memory.suggest(turn.text, subject=(turn.tool or page.title)[:200], project=self.project)
        return f"Sent for review: {len(page.turns)}. They will show here once approved, so do not write them again."

    def _text(self, path: str) -> str:
        name = _inside(path)
        listed = name == "_index.md" or self.memory.list_pages(name, project=self.project)
        return str(self.memory.read_page(name, project=self.project)["text"]) if listed and name.endswith(".md") else ""


def _answer(act: Callable[[], str]) -> str:
    try:
        return act()
    except DreamdeskError as error:
        raise ToolError(str(error)) from None


def _inside(path: str) -> str:
    if not f"{path}/".startswith(f"{ROOT}/") or ".." in path.split("/"):
        raise ToolError(f"Paths begin with {ROOT}.")
    return path.removeprefix(ROOT).strip("/")


def _bare(line: str, marks: str = "- ") -> str:
    """Returns an entry's line without the date and sources that close it."""
    found = WIKI_LINE.search(line)
    return (line[: found.start()] if found else line).lstrip(marks).rstrip()

"""What becomes of pages when entries come, go and move. Main and the dreams' branches both follow this."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import count

from memoryapp.core.entry_state import Page
from memoryapp.core.enums import SHOWN, Kind
from memoryapp.core.symbols import spelled_out
from memoryapp.core.text import slug

LONGEST_NAME = 80
NOTES = {
    Kind.PREFERENCE: Page("notes/preferences.md", "Preferences", "How people want work to be done"),
    Kind.TRUSTED_SOURCE: Page("notes/sources.md", "Sources", "Which sources people trust, and which they do not"),
    Kind.READING_STYLE: Page("notes/reading-style.md", "Reading style", "How people want answers to be written"),
    Kind.QUESTION_PATTERN: Page("notes/questions.md", "Recurring questions", "What people keep asking"),
}

Revised = dict[str, Page | None]  # by path; None where the page is gone
Move = tuple[str, str]  # the page that an entry was on and the one that it is shown on now; empty for none


def shown_on(page: str, status: str) -> str:
    return page if status in SHOWN else ""


def settle(pages: Mapping[str, Page], moves: Iterable[Move], is_occupied: Callable[[str], bool]) -> Revised:
    """Revises pages after moves: one whose last entries have moved says where to, and one left empty goes."""
    revised: Revised = {}
    for old, new in sorted(set(moves)):
        if new in pages and pages[new].moved_to:
            revised[new] = replace(pages[new], moved_to="")
        if old != new and old in pages and not is_occupied(old):
            revised[old] = replace(pages[old], moved_to=new) if new else None
    for page in pages.values() if revised else ():
        if page.moved_to in revised and page.path not in revised:
            onward = revised[page.moved_to]
            if onward is None or onward.moved_to:
                revised[page.path] = onward and replace(page, moved_to=onward.moved_to)
    return revised


def page_slug(name: str) -> str:
    """Returns the file name for a new page. C, C# and C++ each get their own."""
    return slug(spelled_out(name)) if slug(name) else ""


def differ_in_symbols(name: str, other: str) -> bool:
    return slug(name) == slug(other) and page_slug(name) != page_slug(other)


def clear_of(page: Page, known: Mapping[str, Page]) -> Page:
    """Numbers a new page whose path is another's, as c.md can be that of a page "C++" from before release 0.5."""
    stem, ending = re.split(r"(?=/SKILL\.md$|(?<!/SKILL)\.md$)", page.path)
    paths = (page.path if number == 1 else f"{stem}-{number}{ending}" for number in count(1))
    return replace(page, path=next(path for path in paths if path not in known or not _is_other(page, known[path])))


def skill_page(name: str, command: str = "") -> Page:
    """Makes a skill's page. Agent Skills allow only a-z, digits and single hyphens, and reserve two words.

    A name in another script leaves none of those, so the folder is then called after the command.
    """
    words = _plain_words(name)
    if not slug(name).isascii():
        words += [word for word in _plain_words(command) if word not in words]
    return Page(f"skills/{slug('-'.join(words)) or 'skill'}/SKILL.md", name, "")


def _plain_words(name: str) -> list[str]:
    return re.findall("[a-z0-9]+", re.sub("anthropic|claude", "-", page_slug(name)))


def _is_other(page: Page, holder: Page) -> bool:
    if page.path.startswith("skills/"):
        return page_slug(page.name) != page_slug(holder.name)
    return differ_in_symbols(page.name, holder.name)

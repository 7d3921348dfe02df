"""A topic's or a skill's line in the index. It comes with a change, and goes with any entry whose words it has."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from memoryapp.core.entry_state import EntryState, Page
from memoryapp.core.text import terms
from memoryapp.wiki.page_moves import Revised

LONGEST_DESCRIPTION = 300
DESCRIBED = ("knowledge/", "skills/")  # other pages have a fixed line, or their session's title
# What the releases up to 0.4 stored for every page. It says nothing that the name does not.
STOCK = re.compile(
    r"Facts, decisions and lessons (?:about|that belong) |What is known about |What has worked for .*, and what failed"
)


def description_of(page: Page) -> str:
    return "" if page.path.startswith(DESCRIBED) and STOCK.match(page.description) else page.description


def words_of(entry: EntryState) -> str:
    return " ".join((entry.text, *entry.episodes))


def echoes(page: Page, lost: Iterable[str], kept: Iterable[str]) -> bool:
    """Whether its description has a word of the lost texts that neither its name nor the kept texts have."""
    shared = set(terms(description_of(page))) & set(terms(" ".join(lost)))
    return bool(shared and shared - set(terms(" ".join((page.name, *kept)))))


def losses(before: Iterable[EntryState], after: Mapping[int, EntryState]) -> dict[str, list[str]]:
    """Returns, by page, the words of the current entries that leave it or are reworded."""
    lost: dict[str, list[str]] = {}
    for old in before:
        new = after.get(old.id)
        if old.is_current and not (new and new.is_current and (new.page, new.text) == (old.page, old.text)):
            lost.setdefault(old.page, []).append(words_of(old))
    return lost


def redescribed(
    standing: Callable[[str], Page | None],
    offered: Sequence[Page],
    lost: Mapping[str, Sequence[str]],
    kept: Callable[[str], Iterable[str]],
) -> Revised:
    """Revises the pages whose description changes: each keeps its own, or else takes the first on offer, or has none.

    `kept` gives the words of the entries that a page will have.
    """
    offers: dict[str, list[Page]] = {path: [] for path in lost}
    for page in filter(description_of, offered):
        offers.setdefault(page.path, []).append(page)
    revised: Revised = {}
    for path, others in offers.items():
        if not path.startswith(DESCRIBED) or not (own := standing(path)):
            continue
        choices = filter(description_of, (own, *others))
        fitting = (one for one in choices if path not in lost or not echoes(one, lost[path], kept(path)))
        if (description := next((one.description for one in fitting), "")) != description_of(own):
            revised[path] = replace(own, description=description)
    return revised

"""Pages after an erasure. A page's name and path come from entries, and can outlast them."""

from pathlib import PurePosixPath

from memoryapp.core.enums import SHOWN
from memoryapp.core.hashed_phrases import Finder
from memoryapp.core.text import slug
from memoryapp.models import EntryRevision, PageRevision, Store
from memoryapp.privacy.wording import contents
from memoryapp.rows.revisions import latest
from memoryapp.wiki.page_moves import Revised


def drop_unused(store: Store) -> int:
    """Removes the pages that no entry was ever on, and the pointers to them."""
    pages = PageRevision.objects.filter(store=store)
    count = pages.exclude(path__in=EntryRevision.objects.filter(store=store).values("page")).delete()[0]
    return count + pages.exclude(moved_to="").exclude(moved_to__in=pages.values("path")).delete()[0]


def emptied(store: Store) -> Revised:
    occupied = latest(store).filter(status__in=SHOWN).values("page")
    pages = PageRevision.objects.filter(store=store, valid_to=None, moved_to="").exclude(path__in=occupied)
    return dict.fromkeys(pages.values_list("path", flat=True))


def rename(store: Store, find: Finder, erasure_id: int) -> None:
    """Gives a new path, in every version, to each page whose path or name has the words."""
    pages = PageRevision.objects.filter(store=store)
    _, *changes = contents(store)
    named = set(pages.values_list("path", "name"))
    named.update(row for rows in changes for row in rows.values_list("page", "page_name"))
    # A session's path has only its id. Any other is its name cut short, which may have cut the words too.
    listed = sorted((path, name, _stem(path)) for path, name in named if not path.startswith("sessions/"))
    by_name, by_stem = (find.spans_in([row[at] for row in listed]) for at in (1, 2))
    affected = {listed[index][0]: listed[index][2 if index in by_stem else 1] for index in sorted({*by_name, *by_stem})}
    for number, (path, words) in enumerate(affected.items(), 1):
        stem = f"{slug(find(words))[:40].strip('-') or 'page'}-{erasure_id}-{number}"
        folder = path.partition("/")[0]
        new = f"{folder}/{stem}/SKILL.md" if folder == "skills" else f"{folder}/{stem}.md"
        pages.filter(path=path).update(path=new)
        pages.filter(moved_to=path).update(moved_to=new)
        for rows in contents(store):
            rows.filter(page=path).update(page=new)


def _stem(path: str) -> str:
    return PurePosixPath(path.removesuffix("/SKILL.md").partition("/")[2]).as_posix().removesuffix(".md")

"""Edits to files as rows for the console, with the changed words marked. `parts/diff.html` shows them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from html import escape
from typing import Literal

from django.utils.safestring import SafeString, mark_safe

from memoryapp.wiki.render import INDEX, Edits

CONTEXT_LINES = 2
MOST_ROWS = 400  # of one file
ALIKE = 0.5  # below this a line counts as rewritten, and marking words would only be noise
MOST_PAIRS = 400  # of removed and added lines to compare in one place; beyond it, lines pair off in order
# Scripts that are written without spaces are compared by the character.
WORD = re.compile(r"\s*(?:[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+|\S)|\s+")
TAGS = {
    "same": "<div>{}</div>",
    "removed": "<del>{}</del>",
    "added": "<ins>{}</ins>",
    "gap": '<div class="gap">{}</div>',
}

Words = list[tuple[str, bool]]  # each with whether it changed


@dataclass(frozen=True)
class Row:
    kind: Literal["same", "removed", "added", "gap"]
    words: Words


@dataclass(frozen=True)
class FileDiff:
    path: str
    rows: list[Row]
    fate: str  # "new" or "deleted"; empty for a file that stays
    added: int
    removed: int

    @property
    def is_folded(self) -> bool:
        return self.path.startswith(INDEX.removesuffix(".md"))

    @property
    def html(self) -> SafeString:
        """Built here, because a template takes twenty times as long over thousands of words."""
        return mark_safe("".join(TAGS[row.kind].format(marked_html(row.words)) for row in self.rows))


def file_diffs(edits: Edits) -> list[FileDiff]:
    """Returns a diff for each file, the index last. Rows beyond `MOST_ROWS` are counted and left out."""
    diffs = []
    for path, (before, after) in edits.items():
        rows = list(diff_rows(before, after))
        added, removed = (sum(row.kind == kind for row in rows) for kind in ("added", "removed"))
        if len(rows) > MOST_ROWS:
            rows[MOST_ROWS:] = [Row("gap", [(f"{len(rows) - MOST_ROWS} more lines", False)])]
        diffs.append(FileDiff(path, rows, "new" if not before else "" if after else "deleted", added, removed))
    return sorted(diffs, key=lambda diff: diff.is_folded)


def diff_rows(before: str, after: str) -> Iterator[Row]:
    old, new = _without_common_ends(before.splitlines(), after.splitlines())
    for number, hunk in enumerate(SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes(CONTEXT_LINES)):
        if number:
            yield Row("gap", [])
        for tag, old_start, old_end, new_start, new_end in hunk:
            if tag == "equal":
                yield from (Row("same", [(line, False)]) for line in new[new_start:new_end])
            elif not before:  # on a new page, the entries are marked so as to stand out from its front matter
                yield from (Row("added", [(line, line.startswith("- "))]) for line in new)
            else:
                yield from _replaced(old[old_start:old_end], new[new_start:new_end])


def marked_words(old_line: str, new_line: str) -> tuple[Words, Words]:
    """Marks in each line the words that the other lacks; nothing is marked in a heavy rewrite."""
    old, new = WORD.findall(old_line), WORD.findall(new_line)
    matcher = SequenceMatcher(None, old, new, autojunk=False)
    if matcher.quick_ratio() < ALIKE or matcher.ratio() < ALIKE:
        return [(old_line, False)], [(new_line, False)]
    edits = matcher.get_opcodes()
    return (
        [("".join(old[start:end]), tag != "equal") for tag, start, end, _, _ in edits if end > start],
        [("".join(new[start:end]), tag != "equal") for tag, _, _, start, end in edits if end > start],
    )


def marked_html(words: Words) -> SafeString:
    return mark_safe("".join(_bold(text) if changed else escape(text) for text, changed in words))


def _bold(text: str) -> str:
    words = text.lstrip()
    return f"{text.removesuffix(words)}<b>{escape(words)}</b>"


def _without_common_ends(old: list[str], new: list[str]) -> tuple[list[str], list[str]]:
    """Trims the lines that both start and end with, since the matcher is slow and most edits touch one place."""
    head = _common_lines(old, new)
    tail = _common_lines(old[head:][::-1], new[head:][::-1])
    head, tail = max(0, head - CONTEXT_LINES), max(0, tail - CONTEXT_LINES)
    return old[head : len(old) - tail], new[head : len(new) - tail]


def _common_lines(old: list[str], new: list[str]) -> int:
    differing = (at for at, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differing, min(len(old), len(new)))


def _replaced(old: list[str], new: list[str]) -> Iterator[Row]:
    removed: list[Words] = [[(line, False)] for line in old]
    added: list[Words] = [[(line, False)] for line in new]
    for old_at, new_at in _pairs(old, new):
        removed[old_at], added[new_at] = marked_words(old[old_at], new[new_at])
    yield from (Row("removed", words) for words in removed)
    yield from (Row("added", words) for words in added)


def _pairs(old: list[str], new: list[str]) -> Iterator[tuple[int, int]]:
    """Pairs each removed line with the added one that shares most of its words."""
    if not 1 < len(old) * len(new) <= MOST_PAIRS:
        yield from ((at, at) for at in range(min(len(old), len(new))))
        return
    free = {at: set(line.split()) for at, line in enumerate(new) if line}
    for old_at, line in enumerate(old):
        if line and free:
            words = set(line.split())
            shared = {at: len(words & others) for at, others in free.items()}
            best = max(shared, key=shared.__getitem__)
            del free[best]
            yield old_at, best

"""Whether two procedures are uses of one command, which differ only in what each use was for."""

import re

from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import Kind
from memoryapp.core.shell import words
from workers.claims.placeholders import PLACEHOLDER
from workers.judge.commands import CODE


def calls_in(entry: EntryState) -> list[list[str]]:
    """Returns the words of each command of a procedure, with an option apart from its value."""
    spans = CODE.findall(entry.text) if entry.kind == Kind.PROCEDURE else []
    spans = [PLACEHOLDER.sub(lambda found: found[0].replace(" ", "-"), span) for span in spans]
    calls = (words(re.sub(r"(?<!\S)(--[\w-]+)=", r"\1 ", span)) for span in spans)
    return [
        [word.removeprefix("./") for word in call] for call in calls if len(call) > 1 and not call[0].startswith("-")
    ]


def are_one_call(first: EntryState, second: EntryState) -> bool:
    own, theirs = calls_in(first), calls_in(second)
    return bool(own) and len(own) == len(theirs) and all(map(_fit, own, theirs))


def begin_alike(first: EntryState, second: EntryState) -> bool:
    """Whether the first command of either is a step of the other."""
    own, theirs = calls_in(first), calls_in(second)
    return any(_fit(one[0], step) for one, other in ((own, theirs), (theirs, own)) if one for step in other)


def has_placeholders(entry: EntryState) -> bool:
    return any(PLACEHOLDER.search(word) for call in calls_in(entry) for word in call)


def _fit(first: list[str], second: list[str]) -> bool:
    if len(first) != len(second) or first[0] != second[0]:
        return False
    places = zip(first, first[1:], second[1:], strict=False)
    return all(one == other or _are_arguments(before, one, other) for before, one, other in places)


def _are_arguments(before: str, one: str, other: str) -> bool:
    """Placeholders, numbered names, messages and options' absolute paths. Any other word may be a subcommand."""
    if one.startswith("-") or other.startswith("-"):
        return False
    if _fills(one, other) or _fills(other, one):
        return True
    if all(re.search(r"\d", word) for word in (one, other)):
        return len({re.sub(r"\b[0-9a-f]{7,}\b|[\W\d_]", "", word) for word in (one, other)}) == 1
    if before in ("-m", "--message"):
        return " " in one and " " in other
    return before.startswith("--") and all(word.startswith(("/", "~")) for word in (one, other))


def _fills(word: str, form: str) -> bool:
    fixed = PLACEHOLDER.split(form)
    return len(fixed) > 1 and word.startswith(fixed[0]) and word.endswith(fixed[-1])

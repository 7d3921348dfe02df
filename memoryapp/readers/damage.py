"""What is lost of a session log: it is told by line, and must not have been the wish to keep the session out."""

import re

from memoryapp.core.errors import BadFile
from memoryapp.core.text import has_surrogates
from memoryapp.readers.contract import Skip
from memoryapp.readers.decoding import check_sound, find_hole, line_at

MOST_NAMED = 10  # lines
# The tag at the start of a line or of a JSON string, or a flag that is not false.
KEEPS_OUT = re.compile(
    r"""(?:^|["'>]|\\n|^####)[ \t]*#incognito(?![\w-])"""
    r"""|(?:incognito|is_do_not_remember|is_temporary(?:_chat)?)["']\s*:\s*+(?!false|null)""",
    re.IGNORECASE | re.MULTILINE,
)
ADVICE = "If it held #incognito, exclude the session"


def check_lost(remains: str, line: int) -> None:
    """Refuses a log whose unreadable part shows the tag. It erases nothing: a tool may have written that."""
    if KEEPS_OUT.search(remains.replace("\0", "\n")):
        raise BadFile(
            f"line {line}: it is damaged and may mark the session as incognito, so nothing was read;"
            " mend the line, or exclude what is stored of the session"
        )


def skipped_lines(lines: list[int]) -> Skip:
    if len(lines) == 1:
        return Skip(f"line {lines[0]} is cut short or damaged; the other lines were read. {ADVICE}")
    named = ", ".join(map(str, lines[:MOST_NAMED]))
    more = f" and {len(lines) - MOST_NAMED:,} more" if len(lines) > MOST_NAMED else ""
    return Skip(f"lines {named}{more} are cut short or damaged; the other lines were read. {ADVICE}")


def note_unfinished(log: str, skips: list[Skip]) -> None:
    line = line_at(log, len(log))
    check_lost(log.rpartition("\n")[2], line)
    skips.append(Skip(f"line {line} has no line end; what it belongs to is read once it has one"))


def sound_part(log: str, skips: list[Skip]) -> str:
    """Returns a log in Markdown or plain text, up to the line in which it breaks off.

    What follows a hole is left too, since the heading that says who is speaking may be lost.
    """
    end = find_hole(log)
    if end is None and has_surrogates(log[-1:]):  # cut inside a character
        end = len(log)
    if end is not None:
        start, line = log.rfind("\n", 0, end) + 1, line_at(log, end)
        check_lost(log[start:], line)
        skips.append(Skip(f"from line {line} on, the file is cut short or zeroed out; the rest was read. {ADVICE}"))
        log = log[:start]
    check_sound(log)
    return log

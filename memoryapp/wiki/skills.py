"""What a SKILL.md needs: a description, and text that is inert, since Claude Code reads the file as a template.

It fills in `$1`, `$ARGUMENTS` and `${CLAUDE_…}`, attaches the file behind `@path`, and runs the code span or fenced
block that an exclamation mark leads to, even inside other code. The other files of a skill are read as they stand.
"""

import re
from collections.abc import Sequence
from itertools import takewhile

from memoryapp.core.text import shorten

SKILL_FILE, EXACT_FILE = "SKILL.md", "exact.md"
POINTER = f"Some signs below are escaped. [{EXACT_FILE}]({EXACT_FILE}) has those lines as written: copy from there.\n\n"

LONGEST_TRIGGER = 500  # Agent Skills allow 1,024, and each session pays for every skill's
MOST_COMMANDS, COMMAND_WORDS = 8, 5

ARGUMENT = r"\$(?=[0-9]|ARGUMENTS)"
ESCAPES = [
    # No escape reaches these two, so they get a look-alike, which fails plainly if it is run.
    (re.compile(rf"(?<=\\){ARGUMENT}|\$(?=\{{CLAUDE_)"), "\N{FULLWIDTH DOLLAR SIGN}"),
    (re.compile(ARGUMENT), r"\\$"),
    (re.compile(r"(?<=!)(?=`)|(?<=```)(?=!)"), " "),
    (re.compile(r"(?<!\S)@(?=\S)"), r"\\@"),
]


def is_skill(path: str) -> bool:
    return path.startswith("skills/") and path.endswith(f"/{SKILL_FILE}")


def command_in(text: str) -> str:
    """Returns the first command of a text, up to its first option or argument."""
    span = re.search(r"`([^`]+)`", text)
    words = span[1].split()[:COMMAND_WORDS] if span else []
    return " ".join(takewhile(re.compile(r"(?![/-])(?:[^\W\d]|[./:-])+").fullmatch, words))


def trigger(name: str, description: str, steps: Sequence[str]) -> str:
    """Returns the description by which an agent chooses the skill. It must not be empty, nor hold a tag."""
    if commands := list(dict.fromkeys(filter(None, map(command_in, steps))))[:MOST_COMMANDS]:
        plain = f"{name}. Use it before running: {'; '.join(commands)}."
    else:
        plain = ". ".join((name, *steps[:1]))
    return shorten(re.sub("[<>]", "", description or plain), LONGEST_TRIGGER).strip() or "Approved steps"


def inert(text: str) -> str:
    for pattern, replacement in ESCAPES:
        text = pattern.sub(replacement, text)
    return text


def exact_path(skill_path: str) -> str:
    return skill_path.removesuffix(SKILL_FILE) + EXACT_FILE

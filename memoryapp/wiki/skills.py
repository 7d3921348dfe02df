"""Makes text inert in a SKILL.md, which Claude Code reads as a template.

It fills in `$1`, `$ARGUMENTS` and `${CLAUDE_…}`, attaches the file behind `@path`, and runs the code span or fenced
block that an exclamation mark leads to, even inside other code. The other files of a skill are read as they stand.
"""

import re

SKILL_FILE, EXACT_FILE = "SKILL.md", "exact.md"
POINTER = f"Some signs below are escaped. [{EXACT_FILE}]({EXACT_FILE}) has those lines as written: copy from there.\n\n"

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


def inert(text: str) -> str:
    for pattern, replacement in ESCAPES:
        text = pattern.sub(replacement, text)
    return text


def exact_path(skill_path: str) -> str:
    return skill_path.removesuffix(SKILL_FILE) + EXACT_FILE

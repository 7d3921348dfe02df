"""The shell commands in a statement, reduced to what makes one the same as another."""

import re
from dataclasses import dataclass

CODE = re.compile(r"`([^`]+)`")
ENVIRONMENTS = {"prod": "prod", "production": "prod", "staging": "staging", "dev": "dev", "development": "dev"}
WRAPPERS = {"sudo", "env", "time", "nice"}
# What differs from one use to the next: numbers, versions, dates and hashes.
VARYING = re.compile(r"(?<![a-z])v?\d[\w.:-]*|\b[0-9a-f]{7,}\b")
FAILING_BEFORE = re.compile(
    r"(?:instead of|in place of|rather than|\bnot|\bnever|n't (?:use|run)|fail(?:s|ed)?(?: with| as)?|replaces|tried)"
    r"(?: the| plain| using| running)?:?\s*$",
    re.IGNORECASE,
)
FAILING_AFTER = re.compile(
    r"^\W*(?:(?:now|alone|is|was|has been|got)\s+)*"
    r"(?:fail|error|refus|no longer|does(?: not|n't)|did(?: not|n't)|gave|timed|hang|hung|broke"
    r"|disabled|removed|deprecated)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Command:
    words: tuple[str, ...]  # the program, its subcommands and what it acts on
    options: frozenset[str]  # flags with their values, and variables
    settings: frozenset[str]  # such as production

    @property
    def flags(self) -> frozenset[str]:
        return frozenset(option.partition("=")[0] for option in self.options)

    def does_the_task_of(self, other: "Command") -> bool:
        return self.words == other.words and (self.settings == other.settings or not (self.settings and other.settings))

    def is_use_of(self, other: "Command") -> bool:
        return self.does_the_task_of(other) and self.options == other.options


def commands_in(text: str) -> tuple[list[Command], list[Command]]:
    """Those that the text recommends, and those that it says fail."""
    found: tuple[list[Command], list[Command]] = ([], [])
    for span in CODE.finditer(text):
        before, after = text[max(0, span.start() - 40) : span.start()], text[span.end() :]
        fails = FAILING_BEFORE.search(before) or FAILING_AFTER.match(after)
        for line in re.split(r"&&|;", span[1]):
            if command := _parse(line.partition(" | ")[0]):
                found[bool(fails)].append(command)
    return found


def _parse(line: str) -> Command | None:
    arguments = re.findall(r"""(?:[^\s"']+|"[^"]*"|'[^']*')+""", re.sub(r"\s\d?>+\s?\S+", "", line))
    words: list[str] = []
    options: list[str] = []
    takes_value = False
    for argument in arguments:
        if argument.startswith("-") or re.match(r"[A-Z_][A-Z\d_]*=", argument):
            options.append(argument)
            takes_value = argument.startswith("-") and "=" not in argument and argument != "--"
        elif takes_value:
            options[-1], takes_value = f"{options[-1]}={argument}", False
        elif words or argument not in WRAPPERS:
            words.append(VARYING.sub("N", argument))
    if not words or words[0] == "cd" or len(arguments) < 2:
        return None
    named = (*words, *(option.partition("=")[2] for option in options))
    # A version or a date is this use's own; a small number is a setting.
    plain = (re.sub(r"=(?:v?\d+(?:[.:-]\d+)+\S*|[0-9a-f]{7,}|\d{4,})$", "=N", option) for option in options)
    return Command(
        tuple(word for word in words if word not in ENVIRONMENTS),
        frozenset(option for option in plain if option.partition("=")[2] not in ENVIRONMENTS),
        frozenset(ENVIRONMENTS[word] for word in named if word in ENVIRONMENTS),
    )

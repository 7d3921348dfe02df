"""Takes a shell command apart, without running it. A transcript's commands may be cut short, so nothing here raises."""

import re
import shlex

HEREDOC = re.compile(r"""^([^\n]*?<<-?\s*['"]?(\w+)[^\n]*)\n(.*?)(?:^[ \t]*\2$|\Z)""", re.MULTILINE | re.DOTALL)
OPERATOR = re.compile(r"\d?[<>][<>&]*|[;|&\n()`]+")
# A quote may end inside a string, so the closing mark is optional.
ARGUMENT = r"""(?:"(?:[^"\\]|\\.)*+"?|'[^']*+'?|\$\([^()]*+\)|\\.|[^\s;|&<>()`"'])++"""
TOKEN = re.compile(f"{OPERATOR.pattern}|{ARGUMENT}", re.DOTALL)
STEP = re.compile(r"""(?:[^\n;|&"'\\]|\\.|"(?:[^"\\]|\\.)*+"?|'[^']*+'?)++""", re.DOTALL)
PREFIX = re.compile(r"^(?:[\s({!]|/run\s|\w+=[^\s$`]*\s|(?:sudo|env|time|then|else|do|if|timeout\s+\w+)\s)+")
SUBSTITUTION = re.compile(r"[$<]\(([^()]*)")


def heredocs(command: str) -> list[tuple[str, str]]:
    """Returns each here-document's opening line and its body."""
    return [(found[1], found[3]) for found in HEREDOC.finditer(command)] if "<<" in command else []


def steps(command: str) -> list[str]:
    """Returns the simple commands, those in substitutions too, without prefixes such as `sudo` or `NAME=value`."""
    if "<<" in command:
        command = HEREDOC.sub(r"\1", command)
    return [PREFIX.sub("", step) for step in (*STEP.findall(command), *SUBSTITUTION.findall(command))]


def words(step: str) -> list[str]:
    try:
        return shlex.split(step)
    except ValueError:
        return step.split()

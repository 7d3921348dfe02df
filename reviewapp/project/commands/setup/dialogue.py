"""Asking at the terminal. It all goes to standard error, so that standard output holds only the result."""

import getpass
import shutil
import sys
import textwrap
from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from memoryapp.core.errors import DreamdeskError
from reviewapp.project.commands.shared import warn

T = TypeVar("T")
WIDEST = 100


class InputEnded(Exception):
    pass


@dataclass
class Dialogue:
    args: Namespace
    has_failed: bool = False

    def heading(self, title: str) -> None:
        warn(f"\n{title}\n{'-' * len(title)}")

    def say(self, text: str, indent: int = 0) -> None:
        width, margin = min(shutil.get_terminal_size().columns - 1, WIDEST), " " * indent
        wrapper = textwrap.TextWrapper(width, margin, margin, break_long_words=False, break_on_hyphens=False)
        warn(wrapper.fill(text))

    def fail(self, cause: str) -> None:
        """Reports a step's failure, which the exit status will show. The other steps go on."""
        self.has_failed = True
        warn(f"dreamdesk: {cause}")

    def confirm(self, question: str, *, default: bool) -> bool:
        """Asks for yes or no. Enter alone means yes only where nothing is sent and no other program is changed."""
        prompt = f"{question} [{'Y/n' if default else 'y/N'}]"
        if self.args.yes:
            warn(f"{prompt} yes")
            return True
        return self.ask(prompt, lambda answer: _yes_or_no(answer) if answer else default)

    def ask(self, prompt: str, parse: Callable[[str], T]) -> T:
        """Asks until `parse` takes the answer."""
        while True:
            print(f"{prompt} ", end="", file=sys.stderr, flush=True)
            try:
                return parse(_line())
            except DreamdeskError as error:
                self.say(str(error))

    def secret(self, prompt: str) -> str:
        if not sys.stdin.isatty():
            return self.ask(prompt, str)
        try:
            return getpass.getpass(f"{prompt} ", sys.stderr).strip()
        except EOFError:
            raise InputEnded from None


def short_path(path: Path) -> str:
    return f"~/{path.relative_to(Path.home())}" if Path.home() in path.parents else str(path)


def _line() -> str:
    if not (line := sys.stdin.readline()):
        raise InputEnded
    if not sys.stdin.isatty():  # nothing has echoed its end
        warn("")
    return line.strip()


def _yes_or_no(answer: str) -> bool:
    if answer.lower() not in ("y", "yes", "n", "no"):
        raise DreamdeskError("Answer y or n.")
    return answer.lower().startswith("y")

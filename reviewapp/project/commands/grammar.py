"""How a command declares its help and arguments, and the types of value that several take."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, time
from typing import Any

from reviewapp.installation.config import time_of_day

DEFAULT_STORE = "default"

Handler = Callable[[argparse.Namespace], int | None]  # returns the exit status, or None for 0


@dataclass(frozen=True)
class Argument:
    """An argument or a group of them. As a decorator under `@command`, it adds itself to that command."""

    add_to: Callable[[argparse._ActionsContainer], object]

    def __call__(self, below: "Handler | Command") -> "Command":
        declared = _as_command(below)
        return replace(declared, arguments=(self, *declared.arguments))


@dataclass(frozen=True)
class Command:
    name: str
    run: Handler
    summary: str = ""
    arguments: tuple[Argument, ...] = ()
    indexes: bool = True  # whether search catches up afterwards with a large version that it made

    def called_from(self, caller: argparse.Namespace, *words: str) -> argparse.Namespace:
        """Returns its `args` for these words, with the store and the actor of the command that runs it."""
        parser = argparse.ArgumentParser(self.name)
        add_arguments(parser, self.arguments)
        shared = {name: getattr(caller, name) for name in ("store", "operator", "usage_error")}
        return parser.parse_args(words, argparse.Namespace(command=self.name, json=False, **shared))


def command(summary: str, *, indexes: bool = True) -> Callable[[Handler | Command], Command]:
    """Makes a function the command of its name. Its `args` also hold `store`, `json`, `usage_error` and `operator`."""
    return lambda below: replace(_as_command(below), summary=summary, indexes=indexes)


def _as_command(below: Handler | Command) -> Command:
    return below if isinstance(below, Command) else Command(below.__name__.replace("_", "-"), below)


def argument(name: str, **options: Any) -> Argument:
    return Argument(lambda parser: parser.add_argument(name, **options))


def flag(name: str, help: str | None = None) -> Argument:
    return argument(name, action="store_true", help=help)


def one_of(*arguments: Argument, required: bool = False) -> Argument:
    return Argument(lambda parser: add_arguments(parser.add_mutually_exclusive_group(required=required), arguments))


def section(title: str, *arguments: Argument) -> Argument:
    return Argument(lambda parser: add_arguments(parser.add_argument_group(title), arguments))


def add_arguments(parser: argparse._ActionsContainer, arguments: tuple[Argument, ...]) -> None:
    for member in arguments:
        member.add_to(parser)


def number(text: str) -> int:
    if not (text.isascii() and text.isdigit()) or len(text) > 9:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of up to nine digits")
    return int(text)


def port(text: str) -> int:
    if number(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text} is not a port from 0 to 65535")
    return int(text)


def clock_time(text: str) -> time:
    try:
        return time_of_day(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a time such as 03:00") from None


def day(text: str) -> date:
    try:
        if not 1970 < (found := date.fromisoformat(text)).year < 9999:  # the ends overflow in other zones
            raise ValueError(text)
        return found
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a date such as 2026-03-14") from None

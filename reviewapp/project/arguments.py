"""Parses the command line. It loads no Django, so that help and usage errors are instant."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from reviewapp.project.commands import COMMANDS
from reviewapp.project.commands.grammar import DEFAULT_STORE, Command, add_arguments

FIRST_STEPS = (
    "Start with `dreamdesk setup`, which finds your own sessions. To look around first, run `dreamdesk up --demo`."
    " Each command has a --help of its own."
)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


class ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> NoReturn:
        from importlib.metadata import version  # slower to load than all the commands

        print(f"dreamdesk {version('dreamdesk')}")
        parser.exit()


def parse(argv: list[str]) -> argparse.Namespace:
    named = [command for command in COMMANDS if [command.name] == argv[:1]]
    parser = build_parser(named or COMMANDS)  # building them all would slow every command
    if not argv:
        parser.exit(2, parser.format_help())
    args = parser.parse_args(argv)
    for name, value in vars(args).items():
        texts = [item for item in value if isinstance(item, str)] if isinstance(value, list) else [value]
        if any(isinstance(text, str | Path) and re.search("[\ud800-\udfff]", str(text)) for text in texts):
            args.usage_error(f"the {name} is not valid UTF-8")
    return args


def build_parser(offered: Sequence[Command] = COMMANDS) -> Parser:
    parser = Parser(prog="dreamdesk", description="Reviewed memory for AI agents.", epilog=FIRST_STEPS)
    parser.add_argument(
        "--version",
        action=ShowVersion,
        nargs=0,
        default=argparse.SUPPRESS,
        help="show program's version number and exit",
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for command in offered:
        sub = commands.add_parser(command.name, help=command.summary, description=command.summary, allow_abbrev=False)
        sub.add_argument("--store", default=DEFAULT_STORE, metavar="NAME", help="the store (default: %(default)s)")
        sub.add_argument("--json", action="store_true", help="print one JSON value")
        add_arguments(sub, command.arguments)
        sub.set_defaults(chosen=command, usage_error=sub.error)
    return parser

"""The `dreamdesk` command's entry point."""

import io
import os
import signal
import sys
from argparse import Namespace
from contextlib import nullcontext

from memoryapp.core.errors import describe
from reviewapp.installation import hook_settings
from reviewapp.installation.config import data_home
from reviewapp.installation.environment import prefer_own_modules
from reviewapp.installation.tuning import start_quickly
from reviewapp.project.arguments import parse
from reviewapp.project.commands.shared import indexing_afterwards

# Django's own, for those who work on Dreamdesk.
DJANGO_COMMANDS = {"check", "dbshell", "makemigrations", "migrate", "shell", "showmigrations", "sqlmigrate"}


def main(argv: list[str] | None = None) -> int:
    if argv is None:
        argv = sys.argv[1:]
        prefer_own_modules()
        start_quickly()
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):  # one odd byte or character must not lose the rest
            stream.reconfigure(errors="replace")
    try:
        if argv and argv[0] in DJANGO_COMMANDS:
            return _run_djangos(argv)
        return _run(parse(argv))
    except KeyboardInterrupt:
        print("dreamdesk: interrupted. Nothing is half-written; run it again to go on.", file=sys.stderr)
        return 130
    except BrokenPipeError:  # as in `dreamdesk entries | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except Exception as error:
        if os.environ.get("DREAMDESK_TRACEBACK"):
            raise
        print(f"dreamdesk: {describe(error)}", file=sys.stderr)
        return 1


def _run(args: Namespace) -> int:
    from reviewapp.installation.home import prepare

    prepare()
    from memoryapp.access.permissions import OPERATOR

    args.operator = OPERATOR
    if args.command != "mcp":  # its variables are an agent's
        hook_settings.remember(data_home())
    with indexing_afterwards() if args.chosen.indexes else nullcontext():
        status = args.chosen.run(args)
        sys.stdout.flush()
    return status or 0


def _run_djangos(argv: list[str]) -> int:
    from reviewapp.installation.home import prepare

    prepare(migrate=argv[0] == "shell")
    from django.core.management import execute_from_command_line

    execute_from_command_line(["dreamdesk", *argv])
    return 0

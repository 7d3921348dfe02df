from datetime import date
from pathlib import Path

from reviewapp.project.arguments.values import Command, day, number


def add(command: Command) -> None:
    ingest = command("ingest", "Hand in transcripts and notes: files, folders and zip exports.")
    ingest.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    ingest.add_argument("--incognito", action="store_true", help="keep out for good what is new in these")
    ingest.add_argument("--project", default="", metavar="NAME", help="the project, instead of the one found")
    ingest.add_argument("--dry-run", action="store_true", help="show projects, dates and cost, and store nothing")
    for flag, does in (("--only", "hand in only this project"), ("--skip", "leave this project out")):
        ingest.add_argument(flag, action="append", default=[], metavar="PROJECT", help=f"{does}; can be repeated")
    ingest.add_argument("--since", type=day, default=date.min, metavar="DATE", help="leave out what began earlier")
    ingest.add_argument("--until", type=day, default=date.max, metavar="DATE", help="leave out what began later")
    incognito = command("incognito", "Set which sessions a store keeps out by itself; with no option, list that.")
    action = incognito.add_mutually_exclusive_group()
    action.add_argument("--path", metavar="PATTERN", help="keep out those that ran, or lie, in such a folder")
    action.add_argument("--project", metavar="PATTERN", help="keep out those of such a project")
    action.add_argument("--remove", type=number, metavar="RULE", help="remove a rule")
    action.add_argument("--pause", action="store_true", help="keep out all, until --resume")
    action.add_argument("--resume", action="store_true", help="end the pause")
    command("sources", "List the sources.")
    watch = command("watch", "Read a folder before each night's dream; without one, list them.")
    watch.add_argument("folder", nargs="?", type=Path, metavar="FOLDER")
    watch.add_argument("--project", default="", metavar="NAME", help="the project, instead of the one found")
    watch.add_argument("--remove", action="store_true", help="stop watching it")

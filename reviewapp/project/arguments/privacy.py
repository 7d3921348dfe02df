import argparse

from reviewapp.project.arguments.values import Command, number


def add(command: Command) -> None:
    forget = command("forget", "Take entries out of memory now. They can be restored for 30 days, and are then erased.")
    forget.add_argument("entries", type=number, nargs="+", metavar="ENTRY")
    forgotten = command("forgotten", "List the forgotten entries, or restore one.")
    forgotten.add_argument("--restore", type=number, metavar="ENTRY")

    erase = command("erase", "Erase an entry, phrases, a source or the whole store from every copy, for good.")
    what = erase.add_mutually_exclusive_group(required=True)
    what.add_argument("entry", type=number, nargs="?", metavar="ENTRY")
    what.add_argument("--text", action="append", metavar="PHRASE", help="repeat it for each name; - reads one a line")
    what.add_argument("--source", type=number, metavar="SOURCE")
    what.add_argument("--everything", action="store_true", help="all that the store holds")
    erase.add_argument(
        "--whole",
        type=number,
        action="append",
        default=[],
        metavar="SOURCE",
        help="with --text: erase all of this source",
    )
    erase.add_argument(
        "--skip",
        type=number,
        action="append",
        default=[],
        metavar="SOURCE",
        help="with --text: leave this source as it is, such as a namesake's",
    )
    erase.add_argument("--all-stores", action="store_true", help="with --text")
    erase.add_argument("--with-names", action="store_true", help="also its rare names, wherever they stand now")
    _asks_first(erase)
    exclude = command("exclude", "Make a source incognito after the fact.")
    exclude.add_argument("source", type=number, metavar="SOURCE")
    _asks_first(exclude)
    share = command("share", "Serve sessions' summaries and passages to everyone in the store, or list those that are.")
    share.add_argument("sources", type=number, nargs="*", metavar="SOURCE")
    share.add_argument("--remove", action="store_true", help="make them private again")
    reopen = command("reopen", "List the sessions that are closed to agents, or let one be served again.")
    reopen.add_argument("source", type=number, nargs="?", metavar="SOURCE")
    receipts = command("receipts", "List the receipts of erasures, or show one.")
    receipts.add_argument("receipt", type=number, nargs="?", metavar="ID")

    blocks = command("blocks", "List what keeps rejected, forgotten and erased words out, or lift a block.")
    action = blocks.add_mutually_exclusive_group()
    action.add_argument("--text", default="", metavar="WORDS", help="list only those that block these")
    action.add_argument("--lift", type=number, metavar="ID")
    holds = command("holds", "List the legal holds in force, or place or release one.")
    action = holds.add_mutually_exclusive_group()
    action.add_argument("--place", action="store_true", help="on the whole store, or on --source")
    action.add_argument("--release", type=number, metavar="ID", help="shows what that erases, and asks first")
    holds.add_argument("--source", type=number, metavar="SOURCE")
    holds.add_argument("--reason", default="", metavar="TEXT")
    _asks_first(holds)
    holds.add_argument("--seen", metavar="DIGEST", help="release only if `--preview --json` would still give this")
    retention = command("retention", "Show or set how long transcripts are kept. Cited spans stay.")
    action = retention.add_mutually_exclusive_group()
    action.add_argument("--days", type=number, metavar="N")
    action.add_argument("--forever", action="store_true")


def _asks_first(parser: argparse.ArgumentParser) -> None:
    answer = parser.add_mutually_exclusive_group()
    answer.add_argument("--yes", action="store_true", help="do not ask first")
    answer.add_argument("--preview", action="store_true", help="show what would go, and change nothing")

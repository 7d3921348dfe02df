from argparse import BooleanOptionalAction

from reviewapp.project.arguments.values import Command, clock_time, number


def add(command: Command) -> None:
    command("changes", "List the pending changes.")
    approve = command("approve", "Approve changes, as one version.")
    approve.add_argument("ids", nargs="*", type=number, metavar="ID")
    approve.add_argument("--all", action="store_true", help="every pending change that is not quarantined")
    approve.add_argument("--text", help="edit the one change to this first")
    reject = command("reject", "Reject changes. Their claims are not proposed again.")
    reject.add_argument("ids", nargs="+", type=number, metavar="ID")
    reject.add_argument("--reason", default="", metavar="TEXT")
    reject.add_argument("--private", action="store_true", help="agents should not know this at all")
    undo = command("undo", "Take decisions back, and return their changes to the queue.")
    undo.add_argument("ids", nargs="+", type=number, metavar="ID")

    resolve = command("resolve", "Decide a pending conflict.")
    resolve.add_argument("id", type=number, metavar="ID")
    resolve.add_argument(
        "--keep",
        required=True,
        choices=("new", "old", "both", "apart"),
        help="one side, both as a dispute, or both as true (apart)",
    )
    resolve.add_argument("--text", help="edit the new side to this first")
    settle = command("settle", "List the disputes in memory, or settle one by keeping a side.")
    settle.add_argument("entry", nargs="?", type=number, metavar="ENTRY")
    settle.add_argument("--apart", action="store_true", help="keep every side as true")

    policy = command("policy", "Show or set what the store approves without a person.")
    policy.add_argument("--approve", metavar="CLASS,…", help="the classes of low-risk changes, or none")
    policy.add_argument("--withhold", action=BooleanOptionalAction, help="an entry while its replacement waits")
    policy.add_argument("--old-days", type=number, metavar="DAYS", help="after which a pending change is flagged")
    digest = command("digest", "Show the morning digest, set where it goes, or send it now.")
    digest.add_argument("--email", metavar="ADDRESS,…", help="the recipients, or none")
    digest.add_argument("--webhook", metavar="URL", help="a Slack-compatible one, or none")
    digest.add_argument("--at", type=clock_time, metavar="HH:MM")
    digest.add_argument("--text", action=BooleanOptionalAction, help="include the text of the first changes")
    digest.add_argument("--send", action="store_true", help="send it now")

from pathlib import Path

from reviewapp.project.arguments.values import Command, day, number


def add(command: Command) -> None:
    audit = command("audit", "Print the audit log, or its chain head, or check a head that you kept.")
    instead = audit.add_mutually_exclusive_group()
    instead.add_argument("--csv", action="store_true", help="print CSV")
    instead.add_argument("--head", action="store_true", help="print the chain head, to keep elsewhere")
    instead.add_argument("--check", metavar="HEAD", help="exit 1 unless the log is whole and leads to this head")
    audit.add_argument("--action", default="", help="such as change.approved, or change for all of those")
    audit.add_argument("--actor", default="", metavar="NAME")
    for kind in ("entry", "source", "token"):
        audit.add_argument(f"--{kind}", type=number, metavar="ID")
    pack = command("pack", "Write a zip of the evidence for an entry or a period, a transcript, or a member's data.")
    pack.add_argument("file", type=Path, metavar="FILE")
    subject = pack.add_mutually_exclusive_group()
    subject.add_argument("--entry", type=number, metavar="ID")
    subject.add_argument("--source", type=number, metavar="ID", help="its transcript")
    subject.add_argument("--member", metavar="NAME")
    for each in (audit, pack):
        each.add_argument("--since", type=day, metavar="DATE")
        each.add_argument("--until", type=day, metavar="DATE")

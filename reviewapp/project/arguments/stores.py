from memoryapp.core.enums import Kind
from reviewapp.project.arguments.values import Command, clock_time, number


def add(command: Command) -> None:
    write = command("add", "Add entries in your own words, as one version.")
    write.add_argument("texts", nargs="+", metavar="TEXT", help="one for each entry")
    write.add_argument("--about", default="", metavar="PERSON")
    write.add_argument("--pin", action="store_true")
    edit = command("edit", "Reword an entry, or change its kind, project, page or whom it is about.")
    edit.add_argument("entry", type=number, metavar="ENTRY")
    edit.add_argument("--text")
    edit.add_argument("--about", metavar="PERSON", help="whom it concerns, if it does not name them; empty for nobody")
    for each in (write, edit):
        each.add_argument("--kind", choices=[kind.value for kind in Kind if kind != Kind.SESSION])
        each.add_argument("--project", metavar="NAME", help="empty for all projects")
        each.add_argument("--page", metavar="NAME", help="an existing page, or the name of a new one")
    pin = command("pin", "Keep entries from going stale or expiring.")
    pin.add_argument("entries", nargs="+", type=number, metavar="ENTRY")
    pin.add_argument("--remove", action="store_true", help="unpin them")
    command("status", "Show the store's version, queue, repository and nights.")
    verify = command("verify", "Check approved memory, decisions, roles, quotes, the audit chain and Git.")
    verify.add_argument("--repair", action="store_true", help="build the repository afresh first")
    schedule = command("schedule", "Show or set when the store dreams.")
    schedule.add_argument("--at", type=clock_time, metavar="HH:MM")
    schedule.add_argument("--zone", metavar="NAME", help="such as Europe/Stockholm")
    schedule.add_argument("--minimum", type=number, metavar="TURNS", help="wait for so many, up to the third night")
    member = command("member", "Grant a role in the store, creating the user if need be, or link a member to a name.")
    member.add_argument("name", metavar="NAME")
    action = member.add_mutually_exclusive_group(required=True)
    action.add_argument("--role", choices=("owner", "member", "reviewer", "auditor"))
    action.add_argument("--remove", action="store_true", help="take the role away")
    spoken = "a name that they speak under; its sessions and entries become theirs"
    action.add_argument("--link", action="extend", nargs="+", metavar="SPEAKER", help=spoken)
    action.add_argument("--unlink", action="extend", nargs="+", metavar="SPEAKER", help="take such a name away")
    command("speakers", "List the names in the store's sessions, and the member that each is linked to.")
    link = command("login-link", "Print a link that signs a user in once, within 15 minutes.")
    link.add_argument("name", nargs="?", default="operator", metavar="NAME", help="default: %(default)s")

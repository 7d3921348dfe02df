from pathlib import Path

from reviewapp.project.arguments.values import DEFAULT_PORT, Command, number, port


def add(command: Command) -> None:
    web = command("web", "Serve the console, the API and MCP, with no worker.")
    web.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    web.add_argument("--port", type=port, default=DEFAULT_PORT, metavar="N")
    worker = command("worker", "Do jobs. Any number can run.")
    worker.add_argument("--queue", choices=("analysis", "git"), help="only these jobs; analysis needs no shared disk")
    worker.add_argument("--threads", type=number, metavar="N", help="jobs at once (default: worker_threads)")
    command("beat", "Start the nights that are due, and find lost jobs. One is enough, and two do no harm.")
    backup = command("backup", "Write everything, of all stores, to one file. It can run while the rest does.")
    restore = command("restore", "Restore a backup into an empty installation, on either database.")
    restore.add_argument("--ledger", type=Path, metavar="FILE", help="a newer ledger, or backup, to apply")
    restore.add_argument("--drill", action="store_true", help="leave its folders, digests and hosted stores out")
    ledger = command("ledger", "Write the ledger, with which a restore ends again what was erased or revoked since.")
    ledger.add_argument("--apply", action="store_true", help="apply the file here instead")
    for each in (backup, restore, ledger):
        each.add_argument("file", type=Path, metavar="FILE")
    command("doctor", "Check the set-up, and name a remedy for each problem.")

"""One store's day in five phases, told by commands or through the services, and the memory that each phase leaves."""

import re
import signal
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from tests.support.helpers import git, session, write
from tests.system.faults.site import Site

PHASES = ("ingest", "dream", "approval", "rollback", "erasure")
TOOLS = ["linter", "formatter", "profiler", "debugger", "compiler", "bundler", "fuzzer", "packager"]
WAYS = (("Always run the", "before you commit"), ("Never upgrade the", "on a Friday"))
ERASED = ("Zanzibrook", "Quillmarsh")
ACCEPT = f"""
from memoryapp.access.permissions import OPERATOR
from memoryapp.erasure.requests import accept, of_phrases
from memoryapp.models import Store
accept(of_phrases(Store.objects.get(), [{ERASED[1]!r}], actor=OPERATOR))
"""
CITED = "JOIN memoryapp_evidence e ON e.id = evidence_id JOIN memoryapp_source s ON s.id = e.source_id"
# No ids, since a transaction that is rolled back may use some up.
MEMORY = {
    "sources": "SELECT external_id, is_published, turn_count, turns_read, failed_nights FROM memoryapp_source",
    "turns": "SELECT external_id, number, text FROM memoryapp_turn JOIN memoryapp_source s ON s.id = source_id",
    "entries": "SELECT kind, text, status, external_id, quote FROM memoryapp_entryrevision r"
    f" JOIN memoryapp_entryrevision_evidence ON entryrevision_id = r.id {CITED} WHERE valid_to IS NULL",
    "changes": "SELECT op, state, text, external_id, quote FROM reviewapp_change c"
    f" JOIN reviewapp_change_evidence ON change_id = c.id {CITED}",
    "dreams": "SELECT state, error FROM reviewapp_dream",
    "nights": "SELECT outcome, CAST(problems AS TEXT) FROM reviewapp_night",
    "blocks": "SELECT DISTINCT cause, digest FROM memoryapp_block",
    # Asking twice for a rollback or an erasure is recorded twice, and changes nothing more.
    "versions": "SELECT cause FROM memoryapp_version WHERE cause != 'rollback'",
    "erasures": "SELECT DISTINCT state, CAST(remaining AS TEXT) FROM memoryapp_erasure",
    "events": "SELECT action FROM memoryapp_auditevent WHERE substr(action, 1, 6) IN ('source', 'change', 'night.')"
    " AND action != 'source.glimpsed'",
    "failed jobs": "SELECT task, error FROM memoryapp_job WHERE state = 'failed'",
}


def prepare(folder, database):
    """A site to copy: a few sessions are approved, and those in `inbox` and `watched` are still to come."""
    first = ["Always run the linter before you commit.", "We decided to use MySQL for the billing service."]
    later = [f"{verb} {tool} {when}." for tool in TOOLS for verb, when in WAYS]
    later += [
        "We decided to use PostgreSQL for the billing service instead of MySQL.",
        *(f"Always ask {name} before you touch the {tool}." for name, tool in zip(ERASED, TOOLS, strict=False)),
    ]
    for number, words in enumerate(first):
        write(folder / "first" / f"{number}.json", session(words, id=f"first{number}"))
    for number, words in enumerate(later):  # more than one batch of a dream
        write(
            folder / ("inbox", "watched")[number % 2] / f"{number}.json",
            session(words, id=f"s{number}", day=number + 2),
        )
    write(folder / "inbox" / "grown.json", session(first[1], "Never log card numbers.", id="first1"))
    with Site(folder, database) as site:
        site.json("ingest", folder / "first")
        site.json("dream")
        site.json("approve", "--all")
        site.json("watch", folder / "watched")
        site.sql("UPDATE memoryapp_store SET next_night_at = '2999-01-01'")
        site.sql("DELETE FROM memoryapp_job")
    return site


def memory(site):
    found = {name: sorted(site.sql(query)) for name, query in MEMORY.items()}
    [repository] = site.home.glob("repositories/*.git")
    branches = git(repository, "for-each-ref", "--format=%(refname)", "refs/heads").split()
    pages = [git(repository, "grep", "--no-color", "", branch).splitlines() for branch in branches]
    return found | {"git": [sorted(re.sub(r"\d+", "N", line) for line in lines) for lines in pages]}


def owe_a_night(site):
    site.sql(f"UPDATE memoryapp_store SET next_night_at = '{datetime.now(UTC) - timedelta(minutes=1):%F %T}'")


def rest(site):
    """Waits until the services have nothing left to do."""
    owed = f"SELECT 1 FROM memoryapp_store WHERE next_night_at < '{datetime.now(UTC):%F %T}'"
    jobs = "SELECT 1 FROM memoryapp_job WHERE state IN ('queued', 'running')"
    site.until(lambda: not site.sql(f"{owed} UNION {jobs} UNION SELECT 1 FROM memoryapp_erasure WHERE state != 'done'"))


class Commands:
    """A command that was killed is run again."""

    def __init__(self, site, material):
        self.site = site
        self.commands = {
            "ingest": ["ingest", material / "inbox", material / "watched"],
            "dream": ["dream"],
            "approval": ["approve", "--all"],
            "rollback": ["rollback", 2],
            "erasure": ["erase", *(f"--text={name}" for name in ERASED), "--yes"],
        }

    def do(self, phase):
        while (done := self.site.run(*self.commands[phase])).status == -signal.SIGKILL:
            pass
        assert done.status == 0, done.said() + done.said("out")


class Services:
    """A person at the console, who tries again when it does not answer. The rest is up to the worker and beat."""

    def __init__(self, site, material):
        self.site, self.material = site, material
        site.sql("UPDATE memoryapp_store SET minimum_turns = 1000")  # so that the night only reads the folder
        site.serve("web", "worker", "beat")
        site.sign_in()

    def do(self, phase):
        getattr(self, phase)()
        rest(self.site)

    def ingest(self):
        files = [("files", (path.name, path.read_bytes())) for path in sorted((self.material / "inbox").iterdir())]
        self.site.post("sources/upload/", files=files)
        owe_a_night(self.site)

    def dream(self):
        self.site.post("dream/")

    def approval(self):
        ids = [pk for [pk] in self.site.sql("SELECT id FROM reviewapp_change WHERE state = 'pending'")]
        self.site.post("review/bulk/", {"ids": ids, "confirmed": 1})

    def rollback(self):
        # The preview was of this version, so asking again is refused if the first time went through.
        [[seen]] = self.site.sql("SELECT version FROM memoryapp_store")
        self.site.post("versions/2/rollback/", {"seen": seen}, refusable=True)

    def erasure(self):
        """The console and the worker race to finish an erasure, so each is given one of its own."""
        with self._worker_held():
            self.site.post("settings/erase/", {"phrases": ERASED[0], "store": "default", "confirm": 1})
        rest(self.site)
        assert self.site.run("shell", "-c", ACCEPT).status == 0

    @contextmanager
    def _worker_held(self):
        worker = self.site.service("worker")
        worker.signal(signal.SIGSTOP)
        try:
            yield
        finally:
            worker.signal(signal.SIGCONT)

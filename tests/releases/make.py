"""Writes this release's archive for test_upgrades: python -m tests.releases.make

Run it once, as the last step of a release. An archive that has been released is never made again.
"""

import json
import shutil
import tarfile
import tempfile
import tomllib
from pathlib import Path

from tests.support.helpers import ROOT, Desk

KEPT = ("dreamdesk.sqlite3", "repositories", "expected.json")
ERASED = "Tomasz"
SHOWN = (
    "entries --all",
    "changes",
    "sources",
    "receipts",
    "blocks",
    "holds",
    "cases",
    "policy",
    "profile",
    "incognito",
)


def fill(desk):
    """Uses something of everything that is stored, and returns the text that was rejected."""

    def having(words, command):
        return next(each for each in desk.json(command) if words in each["text"])

    desk.json("ingest", shutil.copytree(ROOT / "reviewapp" / "project" / "demo", desk.folder / "demo"))
    desk.json("dream")
    rejected, left = having("Nobody deploys", "changes"), having("pnpm", "changes")
    desk.json("reject", rejected["id"])
    desk.json("approve", *(change["id"] for change in desk.json("changes") if change != left))
    for command in (
        ("add", "Invoices are numbered per shop.", "--pin", "--page", "invoices"),
        ("rollback", 2),
        ("erase", "--text", ERASED, "--yes"),
        ("exclude", having("Product photos", "entries")["evidence"][0]["source"], "--yes"),
        ("forget", having("MDN", "entries")["id"]),
        ("holds", "--place", "--source", having("integer pence", "entries")["evidence"][0]["source"]),
        ("case", "How is money stored?", "--expect", "pence"),
        ("member", "ada", "--role", "auditor"),
        ("policy", "--withhold"),
        ("profile", "shop", "--projects", "storefront"),
        ("token",),
        ("incognito", "--project", "private"),
        ("recall", "money"),
    ):
        desk.json(*command)
    return rejected["text"]


def main():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    with tempfile.TemporaryDirectory() as folder:
        desk = Desk(Path(folder), embedded=True)
        desk.env |= {"DREAMDESK_EMBEDDING_MODEL": "off", "DREAMDESK_MODEL_PROVIDER": "builtin", "DREAMDESK_ZONE": "UTC"}
        desk.home.mkdir()
        (desk.home / "secret.key").write_text("only for tests " * 5)
        expected = {"rejected": fill(desk), "erased": ERASED}
        desk.sql(f"UPDATE memoryapp_source SET path = replace(path, '{folder}', '')")
        expected["outputs"] = {command: desk.json(*command.split()) for command in SHOWN}
        (desk.home / "expected.json").write_text(json.dumps(expected, indent=1))
        desk.json("backup", backup := desk.folder / "backup.zip")
        desk.sql("VACUUM")
        desk.sql("PRAGMA wal_checkpoint(TRUNCATE)")
        with tarfile.open(Path(__file__).with_name(f"{version}.tar.xz"), "w:xz") as archive:
            for path in (backup, *(desk.home / name for name in KEPT)):
                archive.add(path, path.name)


if __name__ == "__main__":
    main()

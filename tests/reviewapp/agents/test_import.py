import pytest

from memoryapp.models import Turn
from memoryapp.readers.formats import memory_folder
from tests.support.helpers import OTHER_RULE, RULE, write

CLAUDE_MD = """# CLAUDE.md

<!-- for people only -->
@docs/more.md

## Commands

From the root:

```bash
make test \\
  ARGS=-q
```

```sh
# Check the style
make lint
make fix   # and mend it
```

To release:

1. Tag the commit.
2. Run `make release`.

| Service | Port |
| --- | ---: |
| billing | 4410 |

## Conventions (all code)

- Use tabs,
  never spaces.
- [x] Branch names
  - start with a ticket
  - are lower case

Never edit:

* generated files
* the lock file
"""
WIKI_PAGE = """---
name: Exports
description: What is known of exports
---
- 2026-02-03: Exports are written in UTF-8. See [[encodings]].
- The nightly export starts at 02:00 (2026-02-05).
- [[Billing]]: reads them daily (2026-02-06)
- ~~Exports are zipped.~~
- SUPERSEDED: Exports are in Latin-1.

## 2026-02-07

The bucket moved to Frankfurt.

See also: [[encodings]], [[buckets]]

## Superseded

- The bucket is in Dublin.
"""


def test_a_claude_md_gives_claims_that_stand_alone():
    assert [(turn.tool, turn.text) for turn in memory_folder.read(CLAUDE_MD, "CLAUDE.md").turns] == [
        ("Commands", "From the root: `make test ARGS=-q`"),
        ("Commands", "From the root: `make lint # Check the style`"),
        ("Commands", "From the root: `make fix # and mend it`"),
        ("Commands", "To release: 1. Tag the commit. 2. Run `make release`."),
        ("Commands", "Service: billing; Port: 4410"),
        ("Conventions (all code)", "Use tabs, never spaces."),
        ("Conventions (all code)", "Branch names: start with a ticket; are lower case"),
        ("Conventions (all code)", "Never edit: generated files"),
        ("Conventions (all code)", "Never edit: the lock file"),
    ]


def test_a_wiki_page_gives_its_current_entries_with_their_dates():
    page = memory_folder.read(WIKI_PAGE, "knowledge/x.md")
    assert page.title == "Exports"
    assert [(str(turn.at.date()), turn.text) for turn in page.turns] == [
        ("2026-02-03", "Exports are written in UTF-8. See [[encodings]]."),
        ("2026-02-05", "The nightly export starts at 02:00."),
        ("2026-02-06", "[[Billing]]: reads them daily"),
        ("2026-02-07", "The bucket moved to Frankfurt."),
    ]


@pytest.mark.parametrize("text", ["This is one more sentence. " * 60, "这是另一个句子。" * 200, "word " * 400])
def test_a_long_paragraph_is_parted_and_loses_nothing(text):
    pieces = [turn.text for turn in memory_folder.read(text, "a.md").turns]
    assert max(map(len, pieces)) <= 500
    assert "".join("".join(pieces).split()) == "".join(text.split())
    assert {piece[-1] for piece in pieces} == {text.strip()[-1]}


def test_a_folder_becomes_changes_to_review(cli, store, dream_over, tmp_path):
    folder = tmp_path / "shop"
    (folder / ".git").mkdir(parents=True)
    write(folder / "CLAUDE.md", CLAUDE_MD)
    write(folder / "memory" / "exports.md", WIKI_PAGE)
    write(folder / "memory" / "_index.md", "# Index\n\n- [[exports]]: about exports\n- [Old](old.md) — gone\n")
    write(folder / "memory" / "old.md", "MOVED TO [[exports]]\n")
    write(folder / "memory" / "diary.md", "#incognito\n\n- My diagnosis.\n")
    write(folder / "main.py", "print(1)")
    done = cli("import-memory", folder)
    assert (done.status, done.err.count("Skipped")) == (0, 2)
    assert "2 new, 1 incognito. 13 claims to propose." in done.out
    assert cli("entries", "--json").json == []
    changes = dream_over()
    assert sorted(change.text for change in changes) == sorted(Turn.objects.values_list("text", flat=True))
    assert {change.project for change in changes} == {"shop"}


def test_importing_again_brings_only_what_is_new_and_nothing_rejected(cli, dream_over, tmp_path):
    first, second = (write(tmp_path / name / "CLAUDE.md", f"- {RULE}\n") for name in ("one", "two"))
    cli("import-memory", first)
    cli("reject", dream_over()[0].pk)
    write(first, f"- {OTHER_RULE}\n- {RULE}\n")
    assert [each["state"] for each in cli("import-memory", first, second, "--json").json["sources"]] == ["grown", "new"]
    assert [change.text for change in dream_over()] == [OTHER_RULE]


def test_a_bad_file_is_named_and_the_others_go_in(cli, known, tmp_path):
    cli("export", tmp_path / "ours")
    (tmp_path / "photo.md").write_bytes(bytes(range(32)) * 9)
    secret = "ghp_" + "aB3dE5fG7h" * 3 + "123456"
    paths = [tmp_path / name for name in ("missing.md", "photo.md", "ours/notes/preferences.md")]
    done = cli("import-memory", *paths, write(tmp_path / "good.md", f"The bot logs in with {secret}."), "--json")
    assert (done.status, [error["path"] for error in done.json["errors"]]) == (1, [*map(str, paths)])
    assert Turn.objects.get(source__format="memory_import").text.startswith("The bot logs in with [REDACTED")

import pytest

from memoryapp.core.errors import BadFile
from memoryapp.readers.formats import memory_folder
from tests.memoryapp.readers.samples import SPECSTORY, read_one, said

BODY = "The kiln is shared."
both_readers = pytest.mark.parametrize(
    "read", [read_one, lambda text: memory_folder.read(text, "a.md")], ids=["notes", "import"]
)


@both_readers
@pytest.mark.parametrize(
    "front",
    [
        "---\n# my diary\nincognito: true\n---",
        "---\n\nincognito: true\n---",
        '---\n"incognito": true\n---',
        "---\ndate created: 2026-03-14\nIncognito: yes # really\n...",
        "---\nincognito:\u00a0true\n---",
        "---\n---\nincognito: true\n---",
        "---\n{incognito: true}\n---",
        "---\nincognito:\n  - true\n---",
        "---\nmetadata:\n  incognito: true\n---",
        "---\ntitle: Kiln: day 2\nglobs: *.py\nincognito:true\n---",
        "---\ntitle: Kiln\n#incognito\n---",
        "--- # my diary\nincognito: true\n--- # the end",
        "%YAML 1.2\n---\nincognito: true\n---",
        "--- {incognito: true}\n---",
        "--- #incognito\ntitle: Kiln\n---",
        "<!-- a template -->\n---\nincognito: true\n---",
        '+++\n# my diary\ntitle = "Kiln"\nincognito = true\n+++',
    ],
)
def test_the_flag_is_found_however_the_fields_are_written(front, read):
    assert read(f"{front}\n{BODY}").incognito


@both_readers
@pytest.mark.parametrize(
    "front",
    [
        "---\ntags: [a,\n\tincognito: true\n---",
        "---\nincognito: true\n",
        "---\nincognito = true\n---",
        "---\nincognito: true\nincognito: false\n---",
        "+++\ntitle = Kiln\nincognito = true\n+++",
    ],
)
def test_fields_that_cannot_be_read_do_not_let_an_incognito_note_in(front, read):
    with pytest.raises(BadFile, match="front matter names incognito"):
        read(f"{front}\n{BODY}")


@both_readers
@pytest.mark.parametrize(
    ("front", "title"),
    [
        (
            "---\n# incognito: true\ntitle: >\n  Firing\n  log\nproject: 'no' # its name\ndate: 2026-03-14\n---",
            "Firing log",
        ),
        ("---\nincognito: false # for now\ntitle: Kiln: day 2\nproject: no\ndate: 2026-03-14\n---", "Kiln: day 2"),
        ('+++\nincognito = false\ntitle = "Incognito: why"\nproject = "no"\ndate = 2026-03-14\n+++', "Incognito: why"),
        ("---\ntitle: !!python/object/apply:os.getpid 1.10\nproject: [no]\ndate: 2026-03-14\n---", "1.10"),
    ],
)
def test_fields_are_read_as_written(front, title, read):
    note = read(f"{front}\n{BODY}")
    assert (note.title, note.project, note.started_at.day, note.incognito) == (title, "no", 14, False)
    assert said(note, "document") == [BODY]


def test_prose_between_two_rules_is_kept():
    assert said(read_one(f"---\nBook it first.\n\n---\n{BODY}"), "document") == ["Book it first.", BODY]


def test_the_flag_counts_above_a_session_too():
    transcript = read_one(f"---\nincognito: true\n---\n{SPECSTORY}")
    assert (transcript.format, transcript.incognito) == ("specstory", True)

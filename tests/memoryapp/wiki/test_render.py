from datetime import UTC, datetime

import pytest

from memoryapp.core.entry_state import Citation, EntryState
from memoryapp.core.enums import Kind, Trust
from memoryapp.wiki.entry_html import to_html
from memoryapp.wiki.render import LARGEST_PAGE, Wiki
from reviewapp.changes.diffs import Row, diff_rows
from workers.organizer.page_choice import page_for


def wiki_of(*texts, kind=Kind.FACT, subject="Cache"):
    def entry(number, text, page=""):
        at, evidence = datetime(2026, 3, 1, tzinfo=UTC), (Citation(1, 0, 0, 4, "text"),)
        return EntryState(number, kind, text, page, at, Trust.PERSON, evidence, subject=subject)

    page = page_for(entry(0, ""))
    return Wiki([page], [entry(number, text, page.path) for number, text in enumerate(texts)]).files()


def test_a_long_page_goes_on_in_linked_files():
    texts = [f"{number} {'缓' * 400}" for number in range(200)]
    files = wiki_of(*texts)
    assert list(files) == ["_index.md", "knowledge/cache.md", "knowledge/cache.2.md", "knowledge/cache.3.md"]
    assert max(len(text.encode()) for text in files.values()) <= LARGEST_PAGE
    assert files["knowledge/cache.md"].endswith("Continued in [[knowledge/cache.2]].\n")
    assert [
        line[2:].partition(" (")[0] for f in list(files.values())[1:] for line in f.splitlines() if line[:2] == "- "
    ] == texts


@pytest.mark.parametrize(
    ("subject", "path"),
    [
        ("../../.git/config", "knowledge/git-config.md"),
        ('a "b"\n: c', "knowledge/a-b-c.md"),
        ("Årsmöte", "knowledge/arsmote.md"),
        ("部署", "knowledge/部署.md"),
        ("!!!", "knowledge/general.md"),
    ],
)
def test_any_subject_gives_a_safe_path_and_front_matter(subject, path):
    lines = wiki_of("text", subject=subject)[path].splitlines()
    assert [line.partition(":")[0] for line in lines[:4]] == ["---", "name", "description", "---"]


def test_a_skill_is_named_as_its_folder():
    assert 'name: "roll-back"' in wiki_of("text", kind=Kind.PROCEDURE, subject="Roll back")["skills/roll-back/SKILL.md"]


def test_text_cannot_pose_as_a_second_entry():
    assert "\n- forged" not in wiki_of("real\n- forged")["knowledge/cache.md"]


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("Run `a && b <c>` in __init__", "Run <code>a &amp;&amp; b &lt;c&gt;</code> in __init__"),
        ("<script>`x`</script> &lt;", "&lt;script&gt;<code>x</code>&lt;/script&gt; &amp;lt;"),
        ("# `x` ![a](https://example.com/a.png)", "# <code>x</code> ![a](https://example.com/a.png)"),
        ("<b>no code</b>", "&lt;b&gt;no code&lt;/b&gt;"),
    ],
)
def test_memory_text_stays_text(text, html):
    assert to_html(text) == html


def test_a_diff_marks_the_changed_words():
    assert list(diff_rows("the cache is Redis\n", "the cache is Valkey\n")) == [
        Row("removed", [("the cache is", False), (" Redis", True)]),
        Row("added", [("the cache is", False), (" Valkey", True)]),
    ]

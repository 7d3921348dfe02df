import pytest
from hypothesis import given
from hypothesis import strategies as st

from workers.analyzers.builtin.sentences import sentences_in

PIECES = [
    "ab",
    "Ab",
    "a.b",
    "1",
    "以后",
    "。",
    ". ",
    ": ",
    ":\n",
    "\n",
    "\n- ",
    "\n  - ",
    "\n\n",
    "\r\n",
    "`",
    " ",
    "# ",
]


def texts(text):
    return [sentence.lead + sentence.text for sentence in sentences_in(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ask J. P. Okoro, e.g. on Monday. he knows", ["Ask J. P. Okoro, e.g. on Monday.", "he knows"]),
        ("The docs are in ../site. Run ./build.sh there.", ["The docs are in ../site.", "Run ./build.sh there."]),
        ("周五不上线。周一可以。", ["周五不上线。", "周一可以。"]),
        (
            "We do not fire the kiln\nunless two people are\r\nin the studio.",
            ["We do not fire the kiln unless two people are in the studio."],
        ),
        ("Fire it\nif the shelf is dry;\nnot otherwise.", ["Fire it if the shelf is dry; not otherwise."]),
        ("Invoices go to\nMirabel.\nThanks", ["Invoices go to Mirabel.", "Thanks"]),
        ("[#studio Mon 08:15:02] I start at nine.", ["I start at nine."]),
        ("- 2026-05-02: No lead glazes.", ["No lead glazes."]),
    ],
)
def test_sentences_are_whole(text, expected):
    assert texts(text) == expected


@pytest.mark.parametrize(
    "pasted",
    [
        "```\n# never call twice\n```",
        "<file>\nAlways flush first.\n</file>",
        "> We decided to cancel.",
        "2026-03-01 10:22:31 always flush before closing",
        "  41→ never pass None here",
        "118:  always check the lock",
        "kiln.py:12: must not be empty",
        "TypeError: never iterable",
        "    always = compute(never)",
        "let always = never(1);",
        "return never;",
        "./kilnctl fire --always",
        "name      always      never",
    ],
)
def test_what_was_pasted_is_no_sentence(pasted):
    assert texts(f"Look.\n\n{pasted}\n\nWhy?") == ["Look.", "Why?"]


def test_list_items_keep_every_line_that_leads_to_them():
    found = texts("Hello. Never:\n\n- skip review\n- touch these:\n  - the ledger\n- guess\n\nThanks.")
    assert found[2:] == [
        "Never: skip review",
        "Never: touch these:",
        "Never: touch these: the ledger",
        "Never: guess",
        "Thanks.",
    ]


@pytest.mark.parametrize("bullet", ["-", "–", "a)"])
@pytest.mark.parametrize("above", ["**Never**", "Never\n=====", "Never do this", "Never do the following.\n"])
def test_a_ban_leads_its_list_without_a_colon(above, bullet):
    for item in texts(f"{above}\n{bullet} skip review\n{bullet} guess")[-2:]:
        assert item.startswith("Never")


def test_a_finished_sentence_leads_no_list():
    assert texts("I do not know.\n- Ask Ana.") == ["I do not know.", "Ask Ana."]


def test_heading_leads_its_list():
    assert texts("## Banned\n\n1. lead glazes") == ["Banned: lead glazes"]
    assert texts("# What not to use\n- lead glazes") == ["What not to use: lead glazes"]
    assert texts("# Studio handbook\n- Sweep up.") == ["Sweep up."]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_each_sentence_stands_where_it_says(text):
    for sentence in sentences_in(text):
        assert text[sentence.start : sentence.end].split() == sentence.text.split()
        assert all(lead in " ".join(text.split()) for lead in map(" ".join, map(str.split, sentence.leads)))

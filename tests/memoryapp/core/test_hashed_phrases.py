import json
import unicodedata
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memoryapp.core.hashed_phrases import MASK, Finder, letters
from memoryapp.privacy.blocklist import TURNED_DOWN, block, blocked_in, finder, fingerprint, masker, unblock
from tests.support.helpers import RULE


def shown(phrase, text):
    return Finder.of("key", [phrase])(text).replace(MASK, "#")


@pytest.mark.parametrize(
    "form",
    [
        "Åsa Weiß",
        "ÅSA   WEISS",
        "åsa\nweiß",
        unicodedata.normalize("NFD", "Åsa Weiß"),
        "Ａsa Ｗeiss",
        "asa-weiss",
        "asa_weiss",
        "AsaWeiss",
        "Å\u200bsa\u00a0Wei\u00adß",
        json.dumps("Åsa\nWeiß")[1:-1],
        quote("Åsa Weiß"),
    ],
)
def test_words_are_found_in_any_form(form):
    assert shown("Åsa Weiß", f"Ask {form}, please.") == f"Ask {'#' * len(form)}, please."


@pytest.mark.parametrize(
    ("phrase", "text", "expected"),
    [
        ("Ann", "Ann is planning for Anna.", "### is planning for Anna."),
        ("Anna Berg", "Anna Bergström met Anna Berg's son", "Anna Bergström met #########'s son"),
        ("Anna", "Annas bok, getAnna2()", "####s bok, get####2()"),
        ("Bea", "It may be a bug, said BEA. Ask b.ea@x.org", "It may be a bug, said ###. Ask ####@x.org"),
        ("ismail", "This is mail for İsmail", "This is mail for ######"),
        ("LiWu", "Ask Li Wu", "Ask #####"),
        ("Abe", "commit 12abe34", "commit 12abe34"),
        ("Nina", r"C:\Users\nina and \nNina", r"C:\Users\#### and \n####"),
        ("王小明", "请问王小明的电话，王 小明", "请问###的电话，####"),
        ("김민수", "김민수는 " + unicodedata.normalize("NFD", "김민수"), "###는 ########"),
        ("+46 70 123 45 67", "tel:+46701234567.", "tel:+###########."),
        ("José", unicodedata.normalize("NFD", "José"), "#####"),
        ("𠮷田", json.dumps("𠮷田さん"), '"' + "#" * 18 + r'\u3055\u3093"'),
        ("Anna Berg", "\x1eAnna\x1eBerg", "\x1e#########"),
        ("Anna Berg", f"Anna {MASK} Berg", "Anna # Berg"),
        ("...", "Well...", "Well..."),
    ],
)
def test_a_match_begins_and_ends_with_a_word(phrase, text, expected):
    assert shown(phrase, text) == expected


def test_words_do_not_join_across_texts():
    assert Finder.of("key", ["Anna Berg"]).spans_in(["Anna", "Berg", "", "to Anna Berg"]) == {3: [(3, 12)]}


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.text(), st.text(min_size=1).filter(lambda text: letters(text) and MASK not in text), st.text())
def test_masking_keeps_the_length_and_leaves_nothing_to_find(before, phrase, after):
    find, text = Finder.of("key", [phrase]), f"{before} {phrase} {after}"
    assert len(find(text)) == len(text)
    assert not letters(find(text)[len(before) + 1 :][: len(phrase)]).strip(MASK)


def test_a_rejection_blocks_the_claim_and_an_erasure_all_that_holds_the_words(store):
    block(store, RULE, "rejected", 1)
    block(store, "Anna Berg", "erased", 1)
    is_blocked = blocked_in(store)
    assert all(map(is_blocked, [RULE.upper(), "Ask anna berg first.", f"Ask {MASK * 9} first."]))
    assert not is_blocked(f"On Fridays: {RULE}")
    assert masker(store)(f"Anna Berg: {RULE}") == f"{MASK * 9}: {RULE}"
    assert finder(store).spans(f"Anna Berg: {RULE}") == [(0, 9), (11, 10 + len(RULE))]
    unblock(store, TURNED_DOWN, [1])
    assert not blocked_in(store)(RULE)
    assert blocked_in(store)("Anna Berg")


def test_a_block_of_the_first_release_still_holds(store):
    store.blocks.create(digest=fingerprint(store, RULE), token_count=7, cause="rejected", cause_id=1)
    assert blocked_in(store)(RULE)
    assert finder(store).spans(f"So: {RULE.upper()}") == [(4, 3 + len(RULE))]

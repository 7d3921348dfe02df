"""Texts that differ in a sign or a symbol are different texts, wherever compared. Examples are model-written."""

from dataclasses import replace

import pytest

from memoryapp.access.permissions import OPERATOR
from memoryapp.core.entry_state import Page
from memoryapp.core.enums import Kind
from memoryapp.core.errors import DreamdeskError
from memoryapp.core.symbols import exact_tokens
from memoryapp.editing.by_hand import Edit, add_entries, edit_entries
from memoryapp.editing.commit import commit_version
from memoryapp.entries.page_names import Directory
from memoryapp.erasure.forget import forget
from memoryapp.privacy.blocklist import Cause, block_all, blocked_in, finder
from memoryapp.rows.revisions import list_entries
from reviewapp.review.decisions import approve_all, reject
from tests.support.scripting import memory, ops
from workers.claims.literals import first_unsupported

OTHER_VALUES = [
    ("The limit is -5.", "The limit is 5."),
    ("The freezer is kept at 18 degrees.", "The freezer is kept at −18 degrees."),
    ("The timeout is 1.5 seconds.", "The timeout is 15 seconds."),
    ("The nozzle is .4 wide.", "The nozzle is 4 wide."),
    ("A seat costs €40 a month.", "A seat costs ¥40 a month."),
    ("The late fee is 3% of each invoice.", "The late fee is $3 of each invoice."),
    ("Page someone when the load is ≥ 80.", "Page someone when the load is ≤ 80."),
    ("The office is in UTC+3 all year.", "The office is in UTC-3 all year."),
    ("The donor has blood type B+ on file.", "The donor has blood type B- on file."),
    ("The upload cap is 5 MB.", "The upload cap is 5 Mb."),
    ("The heater draws 20mW.", "The heater draws 20MW."),
    ("The backend is written in C#.", "The backend is written in C++."),
]
OTHER_COMMANDS = [
    ("Run `make && deploy` at night.", "Run `make || deploy` at night."),
    ("Logs are written to /var/log.", "Logs are written to var/log."),
    ("The bucket is called app_data.", "The bucket is called app-data."),
    ("Pin it with `left-pad@^1.2`.", "Pin it with `left-pad@~1.2`."),
    ("Settings are read from .env first.", "Settings are read from env first."),
]
SAME = [
    ("Always run `make test` first.", "always run make test first"),
    ("Send an e-mail, then wait.", "Send an e mail — then wait!"),
    ("* **Never** push on Fridays 👍", "“Never push on Fridays…”"),
    ("The limit is -5.", "The limit is −5"),
    ("Pack 5 Apples and 2 KB.", "Pack 5 apples and 2 kB."),
]


def add(store, text, **options):
    return add_entries(store, [text], actor=OPERATOR, **options)


def test_only_symbols_that_bear_meaning_count():
    assert [pair for pair in OTHER_VALUES + OTHER_COMMANDS if exact_tokens(pair[0]) == exact_tokens(pair[1])] == []
    assert [pair for pair in SAME if exact_tokens(pair[0]) != exact_tokens(pair[1])] == []


def test_a_hand_written_entry_is_a_repeat_only_if_it_says_the_same(store):
    for first, second in OTHER_VALUES + OTHER_COMMANDS:
        assert len(add_entries(store, [first, second, first[:-1]], actor=OPERATOR, page=first)) == 2
    assert add(store, "The limit is −5", page="The limit is -5.") == []


def test_a_rejection_blocks_its_own_value_alone(store):
    for number, (first, second) in enumerate(OTHER_VALUES + OTHER_COMMANDS + SAME):
        store.blocks.all().delete()
        block_all(store, [first], Cause.REJECTED, number)
        assert (blocked_in(store)(first), blocked_in(store)(second)) == (True, (first, second) in SAME), first


def test_forgetting_one_value_lets_another_in(store):
    for first, second in (*OTHER_VALUES, ("The limit is 7", "The limit is 7.5")):
        store.blocks.all().delete()
        block_all(store, [first], Cause.FORGOTTEN, 1)
        is_blocked = blocked_in(store)
        assert [is_blocked(text) for text in (first, f"As I said: {first} Mind that.")] == [True, True], first
        assert [is_blocked(text) for text in (second, f"As I said: {second} Mind that.")] == [False, False], first


@pytest.mark.parametrize(
    ("forgotten", "again"),
    [
        ("My number is +31 6-1234-5678.", "my number is 31.6.1234.5678"),
        ("My salary is $4,200 a month.", "My salary is 4200 a month."),
        ("My salary is 4200 a month.", "My salary is $4,200 a month."),
        ("-300 is my balance", "Sadly -300 is my balance, still"),
        ("300 is my balance", "Sadly -300 is my balance, still"),  # as where a quote begins after the sign
        ("I owe the bank 12.50 €.", '{"note": "I owe\\nthe bank 12.50 \\u20ac"}'),
    ],
)
def test_forgotten_words_stay_out_however_they_are_laid_out(store, forgotten, again):
    block_all(store, [forgotten], Cause.FORGOTTEN, 1)
    assert finder(store).spans(again)


def test_an_erased_or_older_block_keeps_every_variant_out(store):
    block_all(store, ["The limit is -5."], Cause.REJECTED, 1)
    block_all(store, ["The timeout is 1.5 seconds."], Cause.FORGOTTEN, 1)
    store.blocks.update(symbols="")
    block_all(store, ["A seat costs €40."], Cause.ERASED, 1)
    texts = ("The limit is -5.", "The limit is 5.", "So the timeout is 15 seconds.", "A seat costs $40.")
    assert all(map(blocked_in(store), texts))


def test_the_right_value_can_be_added_after_the_wrong_one_is_forgotten(store):
    [wrong] = add(store, "The limit is -5.")
    forget(store, [wrong.id], actor=OPERATOR)
    assert add(store, "The limit is 5.")
    with pytest.raises(DreamdeskError, match="forgotten"):
        add(store, "the limit is -5")


def test_a_dream_proposes_a_value_that_differs_in_a_symbol(store, night):
    pairs = OTHER_VALUES + OTHER_COMMANDS[1:3]
    night(*(f"fact: {first}" for first, _ in pairs))
    approve_all(store, actor=OPERATOR)
    changes = night(*(f"fact: {second}" for _, second in pairs))
    assert {change.text: change.op for change in changes} == {second: "supersede" for _, second in pairs}


def test_a_new_currency_is_no_repeat_in_other_words(store, night):
    night("fact: The hosting budget is €900.")
    approve_all(store, actor=OPERATOR)
    assert ops(night("fact: The hosting budget is now £900.")) == ["supersede"]
    approve_all(store, actor=OPERATOR)
    assert ops(night("fact: The hosting budget is £900!")) == ["reinforce"]
    assert memory(store)["The hosting budget is €900."] == "superseded"


def test_a_rejected_value_does_not_keep_another_from_review(store, night):
    [wrong] = night("fact: The limit is -5.")
    reject(store, [wrong.pk], actor=OPERATOR)
    assert night("fact: the limit is -5") == []
    assert [(change.op, change.resembles) for change in night("fact: The limit is 5.")] == [("add", None)]


def test_a_claim_must_copy_the_sign_of_its_quote():
    assert first_unsupported(["The offset is 5."], "set the offset to -5 please") == "5"
    assert first_unsupported(["It costs $650."], "it costs £650") == "650"
    assert first_unsupported(["It costs £650, at most 5 times."], "it costs 650 pounds, <= 5 times") == ""


NAMES = ["C++", "C#", "C", ".NET", "NET"]


@pytest.mark.parametrize("kind", [Kind.FACT, Kind.PROCEDURE])
def test_pages_whose_names_differ_in_symbols_are_different_pages(store, kind):
    paths = [add(store, f"Something about {name}.", page=name, kind=kind)[0].page for name in NAMES]
    assert [Directory.of(store)[path].name for path in paths] == NAMES
    assert [add(store, f"More about {name}.", page=name.lower(), kind=kind)[0].page for name in NAMES] == paths


def test_a_dream_keeps_such_pages_apart(store, night):
    said = ["Headers are checked by a linter.", "Nullable types are on.", "Strings are never freed twice."]
    changes = night(*(f"fact {name}: {text}" for name, text in zip(NAMES, said, strict=False)))
    assert {change.text: change.page_name for change in changes} == dict(zip(said, NAMES, strict=False))
    approve_all(store, actor=OPERATOR)
    [loose] = night("fact: Records in C# replace the old data classes.")  # and no merge is proposed
    assert loose.page_name == "C#"


def test_a_stored_page_keeps_its_path_and_gets_no_other_pages_entries(store, night):
    [written] = add(store, "Templates are kept short.")
    stored = replace(written, page="knowledge/c.md")
    commit_version(store, actor=OPERATOR, entries=[stored], new_pages=[Page(stored.page, "C++", "About C++")])
    by_dream = night("fact C: Strings are never freed twice.", "fact C++: Headers are checked by a linter.")
    approve_all(store, actor=OPERATOR)
    assert [change.page == stored.page for change in by_dream] == [False, True]
    [moved] = edit_entries(store, {stored.id: Edit(page="C")}, actor=OPERATOR)
    assert moved.page == by_dream[0].page
    assert add(store, "Exceptions are off.", page="c++")[0].page == stored.page
    assert add(store, "Async all the way.", page="C#")[0].page == "knowledge/csharp.md"
    assert len({entry.page for entry in list_entries(store)}) == 3

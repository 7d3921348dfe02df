import csv
import io
import json

import pytest

from memoryapp.access.permissions import OPERATOR
from memoryapp.accounts.stores import ensure_store
from memoryapp.core.errors import BadFile
from reviewapp.cases.files import export_cases, import_cases
from reviewapp.cases.saving import cases_of
from tests.reviewapp.cases.support import save

AWKWARD = ["=1+1", "-v", "@home", "'quoted'", "007", "1e5", "2026-03-01", "3/4", "TRUE", "Mar 3", 'a "b", c; d', "端口"]


def contents(store):
    return [(case.question, case.expect, case.forbid, case.project) for case in cases_of(store)]


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_cases_come_back_as_they_left(store, cli, tmp_path, format):
    for text in AWKWARD:
        save(store, text, expect=[text, r"\d+\\"], forbid=[" spaced ", "two\nlines", "a\u2028b"], project=text)
    path, other = tmp_path / f"cases.{format}", ensure_store("other")
    assert cli("cases", "--export", path).status == 0
    assert cli("cases", "--import", path, "--store", "other", "--json").json["new"] == len(AWKWARD)
    assert contents(other) == contents(store)
    assert cli("cases", "--import", path).out == f"Imported 0 cases. {len(AWKWARD)} were there already.\n"


def test_a_spreadsheet_is_told_to_keep_cells_as_text(store):
    for text in AWKWARD:
        save(store, text, expect="x")
    _, *rows = csv.reader(io.StringIO(export_cases(store, "csv", actor=OPERATOR)))
    assert [row[0] for row in rows] == [f"'{text}" for text in AWKWARD[:-2]] + AWKWARD[-2:]


@pytest.mark.parametrize(
    "data",
    [
        "Question\tMust come back\r\nVar är porten?\t0080\r\n".encode("utf-16"),
        "sep=;\nOur cases\n\n;Expect;Question;;\n;0080;Var är porten?;;\n;;;;\n".encode(),
        "Cases, March\nquestion;expect;notes, if any\nVar är porten?;0080;\n".encode(),
        'Our "cases\n"question"|"expect"\nVar är porten?|0080\n'.encode(),
        b'question, expect, forbid\n"Var \xc3\xa4r porten?", "0080"',
        json.dumps([{"question": "Var är porten?", "expect": "0080", "project": None}], indent=2).encode(),
        '\ufeff\n{"Question": "Var är porten?", "expect": ["0080"]}\r\n\r\n'.encode(),
    ],
)
def test_files_are_read_as_people_save_them(store, data):
    import_cases(store, data, actor=OPERATOR)
    assert contents(store) == [("Var är porten?", ["0080"], [], "")]


@pytest.mark.parametrize(
    ("data", "pattern"),
    [
        (b'expect,question\n{"port": 80},Which port?\n', '{"port": 80}'),
        (b'{"question": "Which port?", "expect": "a|question|expect|b"}\n', "a|question|expect|b"),
    ],
)
def test_a_pattern_does_not_make_a_file_pass_for_the_other_format(store, data, pattern):
    import_cases(store, data, actor=OPERATOR)
    assert contents(store) == [("Which port?", [pattern], [], "")]


def test_an_encoding_is_never_guessed(store):
    with pytest.raises(BadFile, match="line 2: not valid UTF-8; save the file as UTF-8"):
        import_cases(store, "question,expect\nVar är porten?,0080\n".encode("cp1252"), actor=OPERATOR)


def test_a_column_that_is_not_read_is_named(store):
    done = import_cases(store, b"question,expect,frobid\nWhich port?,8080,9090\n", actor=OPERATOR)
    assert str(done) == "Imported 1 case. Not read: frobid."


@pytest.mark.parametrize(
    ("data", "causes"),
    [
        (
            b'question,expect\nGood?,"a\nb"\nBad?,(a\n,b\nPort, or not?,c\nOpen?,"d\n',
            [
                "Line 4: “(a” is not a",
                "Line 5: The question is empty",
                "Line 6: It has a cell",
                "Line 7: It is not CSV",
            ],
        ),
        (
            b'{"question": "Good?", "expect": "a"}\n{"question": "Bad?", "expect": "\\d"}\n{"question": ["a"]}\n7\n',
            ["Line 2: It is not JSON", "Line 3: Its question must be text", "Line 4: It is not an object"],
        ),
        (b'# ours\n{"question": "Good?", "expect": "a"}\n', ["Line 1: It is not JSON"]),
        (b"Which port?,8080\n", ["No row names the columns"]),
        (b"question,expect,expect\na,b,c\n", ["Two columns are named expect"]),
        (b"question,expect\n", ["holds no case"]),
        (b"", ["is empty"]),
        (b"%PDF-1.7", ["is not text"]),
    ],
)
def test_a_bad_file_changes_nothing_and_each_bad_row_is_named(store, data, causes):
    with pytest.raises(BadFile, match=r"^Nothing was imported") as raised:
        import_cases(store, data, actor=OPERATOR)
    assert [cause for cause in causes if cause not in str(raised.value)] == []
    assert contents(store) == []

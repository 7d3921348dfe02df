"""Cases as CSV and JSON Lines. A file is imported whole or not at all."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import Actor, Right, require
from memoryapp.core.errors import BadFile, DreamdeskError
from memoryapp.core.text import count
from memoryapp.models import Store
from memoryapp.privacy.typed_text import clean
from memoryapp.readers.contract import UnknownFormat
from memoryapp.readers.decoding import read_text
from reviewapp.cases.saving import MOST_CASES, TEXTS, Draft, cases_of, checker, save_checked
from reviewapp.models.cases import Case

LARGEST_FILE = 10 * 2**20
MOST_NAMED = 10
DELIMITERS = ",;\t|"
HEADER_WITHIN = 20  # lines
LONGEST_SAMPLE = 1000  # the sniffer is slow on a long line
CHECKS = ("expect", "forbid")
ALIASES = {"must come back": "expect", "expected": "expect", "must not come back": "forbid", "forbidden": "forbid"}
# A spreadsheet would run a formula, and rewrite a number, a date or TRUE. An apostrophe keeps a cell as text.
NOT_TEXT = re.compile(
    r"'|\s*[=+@-]|[\t\r]|\W*\d[\W\d]*(?:[et][\W\d]+z?|[ap]m)?$|(?:true|false)$"
    r"|[\W\d]*(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W*\d[\W\d]*$|\d+\W[a-z]{3,9}$",
    re.IGNORECASE,
)

Rows = Iterator[tuple[str, Mapping[str, Any] | str]]  # each place, with its fields or what is wrong there


@dataclass(frozen=True)
class Imported:
    ids: list[int]
    new: int
    ignored: list[str]  # columns

    def __str__(self) -> str:
        known = len(self.ids) - self.new
        return (
            f"Imported {count(self.new, 'case')}."
            + f" {known} {'was' if known == 1 else 'were'} there already." * bool(known)
            + f" Not read: {', '.join(self.ignored)}." * bool(self.ignored)
        )


def export_cases(store: Store, format: str, *, actor: Actor) -> str:
    require(actor, store, Right.INSPECT)
    record_event(store, "cases.exported", actor=actor, format=format)
    rows = [{name: getattr(case, name) for name in TEXTS} for case in cases_of(store)]
    if format == "jsonl":
        return "".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in rows)
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerows([TEXTS, *(map(_cell, row.values()) for row in rows)])
    return f"\ufeff{text.getvalue()}"  # without the mark, Excel takes it for another encoding


def import_cases(store: Store, data: bytes, *, actor: Actor) -> Imported:
    """Imports a CSV or JSON Lines file. Cases that are there already are left as they are."""
    require(actor, store, Right.DECIDE)
    check = checker(store)
    cases, problems, ignored = list[Case](), list[str](), set[str]()
    for place, row in rows_of(data):
        if len(cases) + len(problems) >= MOST_CASES:
            raise BadFile(f"Nothing was imported. The file has more than {MOST_CASES} cases, which a store can hold.")
        try:
            if isinstance(row, str):
                raise BadFile(row)
            ignored.update(row.keys() - set(TEXTS))
            cases.append(check(draft_of(row)))
        except DreamdeskError as error:
            problems.append(f"{place}: {error}")
            if len(problems) > MOST_NAMED:
                problems[-1] = "There are more."
                break
    if problems or not cases:
        raise BadFile("\n".join(["Nothing was imported.", *(problems or ["The file holds no case."])]))
    saved, new = save_checked(store, cases, actor)
    return Imported(
        list(dict.fromkeys(case.pk for case in saved)),
        new,
        sorted(clean(store, name)[:40] for name in ignored)[:MOST_NAMED],
    )


def rows_of(data: bytes, checks: Sequence[str] = CHECKS) -> Rows:
    """Reads a file in either format. A CSV header is the row that names a question and one of the `checks`."""
    text = _text_of(data)
    if text.lstrip("[ \t\n").startswith("{"):
        return _json_rows(text)
    if header := _after_header(text, checks):
        return _csv_rows(*header)
    if any(isinstance(row, dict) for _, row in islice(_json_rows(text), HEADER_WITHIN)):  # below a stray line
        return _json_rows(text)
    cause = f"No row names the columns. It needs question, and {' or '.join(checks)}; project is optional."
    raise BadFile(f"Nothing was imported. {cause if text.strip() else 'The file is empty.'}")


def lines_of(text: str) -> list[str]:
    """Splits a cell or a form's field into patterns, one a line."""
    return [line.strip() for line in re.split(r"[\r\n]+", text) if line.strip()]


def _cell(value: str | list[str]) -> str:
    text = value if isinstance(value, str) else "\n".join(value)
    return f"'{text}" if NOT_TEXT.match(text) else text


def _text_of(data: bytes) -> str:
    if len(data) > LARGEST_FILE:
        raise BadFile(f"Nothing was imported. The file is larger than {LARGEST_FILE // 2**20} MB.")
    try:
        return read_text(io.BytesIO(data))
    except UnknownFormat:
        raise BadFile("Nothing was imported. The file is not text: save it as CSV or JSON Lines, in UTF-8.") from None
    except BadFile as error:
        raise BadFile(f"Nothing was imported. At {error}.") from None


def _column(name: str) -> str:
    name = " ".join(name.replace("_", " ").casefold().split())
    return ALIASES.get(name, name)


def _json_rows(text: str) -> Rows:
    """Reads one object a line, or several lines an object, or one array of them."""
    decoder, gap, at = json.JSONDecoder(parse_int=str, parse_float=str), re.compile(r"\s*"), 0
    while (at := gap.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        place = f"Line {text.count(chr(10), 0, at) + 1}"
        try:
            value, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            cause = error.msg if isinstance(error, json.JSONDecodeError) else "Nested too deeply"
            yield place, f"It is not JSON ({cause}). A backslash in a pattern is written twice."
            at = following + 1 if (following := text.find("\n{", at)) >= 0 else len(text)
            continue
        items = {f"Item {n}": item for n, item in enumerate(value, 1)} if isinstance(value, list) else {place: value}
        for place, item in items.items():
            is_object = isinstance(item, dict)
            yield place, {_column(key): field for key, field in item.items()} if is_object else "It is not an object."


def _csv_rows(rows: Any, columns: list[str]) -> Rows:
    while True:
        place = f"Line {rows.line_num + 1}"
        try:
            cells = next(rows)
        except StopIteration:
            return
        except csv.Error as error:
            yield place, f"It is not CSV ({error}). Check its quotation marks."
            continue
        if any(cell.strip() for at, cell in enumerate(cells) if at >= len(columns) or not columns[at]):
            yield place, "It has a cell under no column's name. Put quotation marks around a cell with a separator."
        elif any(map(str.strip, cells)) and list(map(_column, cells)) != columns:
            yield place, {name: _uncell(cell) for name, cell in zip(columns, cells, strict=False) if name}


def _uncell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and NOT_TEXT.match(cell[1:]) else cell


def _after_header(text: str, checks: Sequence[str]) -> tuple[Any, list[str]] | None:
    """Returns a reader that stands after the header, which may be below a title, and the columns that it names."""
    for skipped, line in enumerate(islice(io.StringIO(text), HEADER_WITHIN)):
        sniffer = csv.Sniffer()
        sniffer.preferred = sorted(DELIMITERS, key=line.count, reverse=True)  # a column's name may hold another
        try:
            delimiter = sniffer.sniff(line[:LONGEST_SAMPLE], DELIMITERS).delimiter
            # Blank lines stand for the title, so that the reader counts lines as the file does.
            lines = chain([""] * skipped, islice(io.StringIO(text), skipped, None))
            rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
            columns = list(map(_column, next(islice(rows, skipped, None))))
        except csv.Error:
            continue
        if "question" in columns and set(checks) & set(columns):
            if twice := [name for name in (*TEXTS, *checks) if columns.count(name) > 1]:
                raise BadFile(f"Nothing was imported. Two columns are named {twice[0]}; join or rename them.")
            return rows, columns
    return None


def draft_of(row: Mapping[str, Any]) -> Draft:
    def texts(name: str, *, many: bool = False) -> list[str]:
        value = "" if row.get(name) is None else row[name]
        if isinstance(value, str):
            return lines_of(value) if many else [value]
        if many and isinstance(value, list) and all(isinstance(item, str) for item in value):
            return value
        raise BadFile(f"Its {name} must be text{', or a list of texts' * many}.")

    return Draft(texts("question")[0], texts("expect", many=True), texts("forbid", many=True), texts("project")[0])

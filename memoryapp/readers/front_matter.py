"""The YAML or TOML fields at the top of a Markdown file."""

import json
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date

import yaml

from memoryapp.core.errors import BadFile
from memoryapp.core.transcripts import INCOGNITO_LINE
from memoryapp.readers.values import Record, as_record, as_text, is_set

OPENING = re.compile(
    r"\s*+(?:<!--(?:(?!-->).)*+-->\s*+)?(?:%[A-Z]+ [^\n]*+\s++(?:#[^\n]*+\s++)*+)*+"  # YAML's directives
    r"(---|\+\+\+)-*[ \t]*(yaml|toml)?(?:\n(?:---[ \t]*\n)*|[ \t]*(?=[#{!&]))",  # the block may start on this line
    re.DOTALL,
)
LINE_END = r"(?:[ \t]*|[ \t]+#.*)$"
CLOSINGS = {"---": re.compile(rf"^(?:-{{3,}}|\.\.\.){LINE_END}", re.M), "+++": re.compile(rf"^\+\+\+{LINE_END}", re.M)}
LONGEST = 100_000  # characters; more is a section between two rules
FLAG = re.compile(r"""incognito["']?\s*[:=：]""", re.IGNORECASE)
FLAG_LINE = re.compile(rf"""^[ \t"'-]*{FLAG.pattern}""", re.IGNORECASE | re.MULTILINE)
TABLES = ("metadata", "extra", "params")  # where Claude Code, Zola and Hugo put further fields
PLAIN_FIELD = re.compile(r"^([\w-][\w -]{0,60}):(?!//)[^\S\n]*(\S.*)$", re.MULTILINE)


@dataclass
class FrontMatter:
    body: str  # the text after it
    fields: dict[str, str] = field(default_factory=dict)  # by lower-case name
    is_incognito: bool = False


def parse(text: str) -> FrontMatter:
    """Splits off the front matter. Raises BadFile if it cannot be read, and `incognito` may be one of its fields."""
    opening = OPENING.match(text, 0, LONGEST)
    if not opening:
        return FrontMatter(text)
    closing = CLOSINGS[opening[1]].search(text, opening.end(), LONGEST)
    block = text[opening.end() : closing.start() if closing else LONGEST]
    is_toml = opening[1] == "+++" or opening[2] == "toml"
    valid = (_toml if is_toml else _yaml)(block) if closing else {}
    record = valid or (_yaml(PLAIN_FIELD.sub(_quoted, block)) if closing and not is_toml else {})
    pairs = list(_pairs(record))
    flags = [value for name, value in pairs if name in ("incognito", "is_incognito")]
    if not any(map(is_set, flags)) and len((FLAG_LINE if valid else FLAG).findall(block)) > len(flags):
        raise BadFile(
            f"the front matter names incognito but cannot be read as {'TOML' if is_toml else 'YAML'};"
            f" give each field once, on a line of its own, and close it with {opening[1]}"
        )
    if not (closing and record):
        return FrontMatter(text)
    fields = {name: _as_text(value) for name, value in reversed(pairs)}
    is_tagged = INCOGNITO_LINE.search(f"{opening[0]}\n{block}") is not None  # to either library, that is a comment
    return FrontMatter(text[closing.end() + 1 :], fields, is_tagged or any(map(is_set, flags)))


def _yaml(block: str) -> Record:
    try:
        # The base loader builds only strings, lists and dicts: no objects, and "1.10" stays as it was written.
        return as_record(yaml.load(block, yaml.BaseLoader))
    except (yaml.YAMLError, ValueError, RecursionError):
        return {}


def _toml(block: str) -> Record:
    try:
        return tomllib.loads(block)
    except (ValueError, RecursionError):
        return {}


def _quoted(line: re.Match[str]) -> str:
    """Quotes a value that editors and agents leave bare, as in `title: Kiln: day 2` or `globs: *.py`."""
    return line[0] if _yaml(line[0]) else f"{line[1]}: {json.dumps(line[2].strip())}"


def _pairs(record: Record) -> Iterator[tuple[str, object]]:
    for table in (record, *(as_record(record.get(name)) for name in TABLES)):
        yield from ((name.strip().lower(), value) for name, value in table.items())


def _as_text(value: object) -> str:
    if isinstance(value, list) and len(value) == 1:  # Obsidian writes a property as a list
        value = value[0]
    return value.isoformat() if isinstance(value, date) else as_text(value)

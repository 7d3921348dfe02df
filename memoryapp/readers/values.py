"""Lenient access to parsed JSON: a field of the wrong type reads as a missing one."""

import json
from typing import TypeAlias

from memoryapp.readers import limits

Record: TypeAlias = dict[str, object]

FALSE_WORDS = {"", "false", "f", "no", "n", "off", "0", "0.0", "none", "null"}


def dig(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def first(record: Record, *keys: str) -> object:
    """Returns the first of several spellings of a field that has a value."""
    for key in keys:
        if (value := record.get(key)) is not None and value != "":
            return value
    return None


def as_record(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else []


def as_records(value: object) -> list[Record]:
    return [item for item in as_list(value) if isinstance(item, dict)]


def as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    return str(value) if type(value) in (int, float) else ""


def as_word(value: object) -> str:
    return as_text(value).strip().lower()


def is_set(flag: object) -> bool:
    """Reads a flag. Whatever is not plainly false counts, so that a misspelt privacy flag still protects."""
    return bool(flag) and str(flag).strip().lower() not in FALSE_WORDS


def check_depth(value: object) -> None:
    level = [value] if isinstance(value, dict | list) else []
    depth = 0
    while level:
        depth += 1
        limits.check(depth, limits.JSON_DEPTH, "levels of nesting")
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if type(child) is dict or type(child) is list
        ]


def unpack(value: object) -> object:
    """Returns the object inside a string of JSON; anything else as it is."""
    if not (isinstance(value, str) and value.lstrip().startswith("{")):
        return value
    try:
        inner: object = json.loads(value, strict=False)
    except (ValueError, RecursionError):
        return value
    check_depth(inner)
    return inner


def readable(value: object) -> str:
    """Lays data out as `key: value` lines with strings verbatim, so that a quote from them is what was written.

    Keys are sorted, so that a later export that orders them otherwise gives the same turns.
    """
    if isinstance(value, dict):
        return "\n".join(_field(key, value[key]) for key in sorted(value) if value[key] is not None)
    if isinstance(value, list):
        return "\n".join("- " + readable(item) for item in value)
    return str(value).lower() if isinstance(value, bool) else as_text(value)


def _field(key: str, value: object) -> str:
    text = readable(value)
    return f"{key}:\n{text}" if "\n" in text or (text and isinstance(value, dict | list)) else f"{key}: {text}"

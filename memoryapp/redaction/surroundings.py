"""What the text around a value says that it is."""

import re

from memoryapp.core.sentences import BETWEEN_SENTENCES_OR_CELLS
from memoryapp.redaction.rules import PASSWORD
from memoryapp.redaction.values import FLAGS

BEFORE, AFTER = 100, 60  # characters that count as near
_START = r"(?:(?<![a-z])|(?-i:(?<=[a-z])(?=[A-Z]))|(?<=\\n))"  # of a word, also in camelCase or after an escape
CREDENTIAL = re.compile(
    rf"""{PASSWORD} | (?:{_START}|(?<=api))
    (?:pass\b | log(?:ged)?.?in | sign.in | (?:token|secret|key)s?(?![a-z]|.?id)
        | cred(?:s|ential) | auth(?:ent|\b))""",
    FLAGS,
)
_ACCESS = re.compile(
    rf"""{CREDENTIAL.pattern} | {_START}(?:user|admin|root|account|access|unlock|wi-?fi|ssh|sudo|vpn|router|server|db
    |database|api|vault|prompt|code|pin|encrypt|decrypt|protected|leak|rotate|reset|enter|type|try|use|get[ ]in)""",
    FLAGS,
)
_IDENTIFIER_LABEL = re.compile(
    rf"""{_START}(?:(?<!session.)(?<!session)(?<!secret.)(?<!secret)[cu]?ids?|[gu]uid|hash|sha-?\d*|md5|h1|digest|checksum
    |integrity|etag|fingerprint|signature|commit|revision|nonce|cursor|number|name|slug|ref(?:erence)?|address|thread
    |trace|build|order|invoice|file|folder|directory|branch|bucket|version|boundary|pub(?:lic|lishable)?.?key|ssh-\w+|base64,)
    (?:[ ](?:of|for)(?:[ ][\w-]+){{1,3}})? (?:[ ](?:is|was))? (?!\()(?:[\s"'`:=\#*(\[\\]|W/){{0,8}}-*\Z""",
    FLAGS,
)
_LEAD = re.compile(r"""[^\s"'`(<\[]*+\Z""")
_PATH = re.compile(r"(?:.*://[^/]*/.*|[~.]*/.*|[^:=]*/.*/)(?<![:=])|.*\w\\{1,2}")
_PARAMETER = re.compile(r"[?&]([\w.-]+)=[^&=]*\Z")
_GRANTS_ACCESS = re.compile(r"hook|token|secret|key|reset|invite|code|auth|pass|pw|sig|cred|session|appid", FLAGS)
_FILE_OR_FOLDER = re.compile(r"/\w|\.[a-z]{1,5}\b")


def is_labelled_identifier(text: str, start: int) -> bool:
    """Tells whether the words just before a value call it an id, a digest or a name."""
    return bool(_IDENTIFIER_LABEL.search(text, max(0, start - AFTER), start))


def is_in_address(text: str, start: int, end: int) -> bool:
    """Tells whether a value is part of a path or a URL, other than one that grants access."""
    found = _LEAD.search(text, max(0, start - 2 * BEFORE), start)
    lead = found[0] if found else ""
    if parameter := _PARAMETER.search(lead):
        return not _GRANTS_ACCESS.search(parameter[1])
    if "://" in lead and _GRANTS_ACCESS.search(lead.partition("://")[2].replace("/code", "")):
        return False
    return bool(_PATH.fullmatch(lead) or _FILE_OR_FOLDER.match(text, end))


def speaks_of_credentials(text: str, start: int, end: int) -> bool:
    return bool(CREDENTIAL.search(sentence_around(text, start, end)))


def speaks_of_access(text: str, start: int, end: int) -> bool:
    """Tells whether a value's sentence names a credential, an account, a server or something to type."""
    return bool(_ACCESS.search(sentence_around(text, start, end)))


def sentence_around(text: str, start: int, end: int) -> str:
    """Returns the near part of a value's sentence or table cell, without the value."""
    before = BETWEEN_SENTENCES_OR_CELLS.split(text[max(0, start - BEFORE) : start + 1])[-1][:-1]
    after = BETWEEN_SENTENCES_OR_CELLS.split(text[end - 1 : end + AFTER])[0][1:]
    return f"{before} {after}"

"""What a value looks like. Each test asks for more than the one before, for use where the context says less."""

import re

LONGEST_JUDGED = 300
FLAGS = re.IGNORECASE | re.VERBOSE
_PLACEHOLDER = re.compile(
    r"""\$(?:[{(].* | env:.* | \d | (?-i:[A-Z_][A-Z\d_]*|[a-z_][A-Za-z_]*\d?)(?:[/:.].*)?) | %(?:\w+%|\(.*|[a-z])
    | <[a-z_ -]+(?:>.*)? | <.*> | \{\{.* | \#?\{[\w.\[\]()]*\}? | \[[a-z_ -]+\]* | x+ | \W+ | \\[nrt].*
    | .*(?:\[REDACTED|\*{3}|x{5}|\.{3}|…|•{3}).* | (?:your|example|dummy|fake|insert|replace)[a-z_ -]*
    | (?-i:[A-Z]+(?:_[A-Z]+\d?)+) | (?:~|\.{1,2}|(?-i:/[a-z]+|/Users))/[\w./ -]* | /tmp | [a-z]+://.* | --?[a-z-]+""",
    FLAGS,
)
_LABEL = re.compile(r"(?:[a-z_ .-]*(?:[_ .-]|(?-i:(?=[A-Z]))))?(?:pass(?:word|wd)?|pwd?|token)(?:[ ][a-z ]+)?:?", FLAGS)
_CODE = re.compile(
    r"""[&*@!:(\[{]*+ (?: (?=.+[_.])[a-z_.]+ | (?<=[&*@:{])[a-z_]+(?:![rs])? | [a-z_]\w*+(?:(?:\??\.|::|->)[a-z_]++)+
    | (?=[a-z\d]++[_.][a-z][a-z\d])[\w.]++[(\[].* | [a-z_]\w*+(?:::\w++)* !?[(\[<] [\w.,'"()\[\]<>{}=:$]* )""",
    FLAGS,
)
_ORDINARY = re.compile(
    r"""none|null|nil|undefined|true|false|yes|not?|off|str|string|bytes|text|int|bool(?:ean)?|any|varchar|secretstr
    |the|and|for|that|this|here|there|below|above|what|which|where|now|still|also|same|see|use|set|unset|reset|sent
    |wrong|(?:in)?correct|(?:in)?valid|right|fine|okay|good|bad|weak|strong|long|short|empty|blank|old|new|stale|gone
    |lost|(?:un)?known|hidden|shown|given|broken|stolen|forgotten|kept|(?:in|un)?(?:secure|safe)|private|secret|random
    |unique|simple|easy|hard|default|value|input|prompt|todo|tbd|n/a|error|plain(?:text)?|enough|better|elsewhere
    |falsch|(?:ba?|s)crypt|argon2\w*|(?:scram-)?sha-?\d+(?::.*)?|md5|base64|utf-?8|oauth2?|1password|v?\d+(?:\.\d+)+
    |\d+-[a-z]+|[a-z-]{2,}(?:ed|ing|ly|[ai]ble|ive|ent|ant|ory|ary|al|ous|less|ion|ic)""",
    FLAGS,
)
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_SYLLABLES = re.compile(r"(?:[^aeiouy\dq]{0,3}+[aeiouy]{1,2}+)++[^aeiouy\dq]{0,3}", FLAGS)


def is_given(value: str) -> bool:
    return not _PLACEHOLDER.fullmatch(value)


def is_literal(value: str) -> bool:
    return is_given(value) and not _LABEL.fullmatch(value)


def is_plausible(value: str) -> bool:
    """A plain word will do, unless it is code or the kind of word that is said about a password."""
    code = _CODE.fullmatch(value) and not is_random(value)
    return len(value) > 2 and is_literal(value) and not code and not _ORDINARY.fullmatch(value)


def is_unusual(value: str) -> bool:
    mixed = re.search(r"[^\W\d]", value) and re.search(r"\d|[!@#$%^&*+?~]\w", value)
    return len(value) > 5 and bool(mixed or is_random(value)) and is_plausible(value)


def is_unusual_word(value: str) -> bool:
    return is_unusual(value) and not re.search(r"[a-z]{3}[/=]|\.[a-z]{2,}(?:$|[./:])|^v\d+\.|\dT\d\d:", value)


def is_unusual_secret(value: str) -> bool:
    """Orchestrators also say "secret" of a name, such as `tls-cert-2`."""
    return is_unusual_word(value) and not re.fullmatch(r"[a-z\d]+(?:[_-][a-z\d]+)+|.* .*", value)


def is_token(value: str) -> bool:
    return len(value) > 9 and " " not in value and is_unusual(value)


def is_random(value: str) -> bool:
    """Tells `k3Xq9ZtB7wLm` from `getS3BucketUrl`, `python3-dev` and a digest."""
    if (
        len(value) < 10
        or (value.isalpha() and value.islower())
        or re.fullmatch(r"(?i)(?:0x)?[\da-f-]+|[\dTZ:.+-]+", value)
    ):
        return False
    pieces = _PIECE.findall(value)
    size = sum(map(len, pieces))
    wordy = sum(len(piece) for piece in pieces if len(piece) > 2 and _SYLLABLES.fullmatch(piece))
    joins = len(pieces) - len(re.findall(r"[A-Za-z\d]+", value))
    if not re.search(r"\d", value):
        return joins > 4 and wordy < 0.3 * size
    if value.islower() or value.isupper():
        return size > 13 and value.isalnum() and joins > 1 and wordy < 0.5 * size
    return joins > 1 + size / 12 and wordy < size * (0.8 if joins > size / 4 else 0.6)
